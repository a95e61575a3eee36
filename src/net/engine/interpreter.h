// Runs SEFL on sets of packets.
#pragma once

#include "net/engine/tables.h"

namespace clew::net {

/// Something that a trace may cite. Trails share their beginnings.
struct Decision {
  uint32_t previous = 0; ///< 0 for none
  Source source;
  const Classes* table = nullptr; ///< the line then depends on the packet
};

/// Packets within a box, or where they ended.
struct State {
  enum class Status : uint8_t { Running, Leaving, Jumped, Ended };
  Status status = Status::Running;
  Fate fate = Fate::Left; ///< `Left` is by `port`, which may have links
  bool may_return = true; ///< by the port that it came in by
  PortId port = no_port;
  uint32_t reason = 0; ///< a name; while `Leaving`, that of the scope
  StoreId store = 0;
  uint32_t trail = 0;
  Bdd set = Bdd::All;
};
/// Whether packets that came by `port` may not end so.
inline bool goes_back(PortId port, const State& end) {
  return end.port == port && !end.may_return && end.status == State::Status::Ended;
}

using States = std::vector<State>;

class Interpreter {
public:
  Interpreter(Space& space, const Network& network, Mode mode);

  /// All that becomes of packets that arrive at a port, up to the box's output ports. Those that would leave
  /// by the same port are included.
  States cross(PortId port, StoreId store, Bdd set);
  /// Runs code that belongs to no box.
  States run_outside(const Code& code, StoreId store, Bdd set);

  /// Without the TTLs, and what counts hops and visits.
  StoreId ageless(StoreId store);
  /// The same as a store of another network in the same space. `boxes` has ours for each of its own, if any.
  std::optional<StoreId> adopt(const Interpreter& other, StoreId store,
                               const std::vector<std::optional<BoxId>>& boxes);

  Space& space;
  const Network& network;
  Mode mode;
  Interner<Slot> stores;
  std::vector<Decision> decisions{1};

private:
  void run(const Instruction* code, State state, States& out);
  void run_steps(std::span<const Code> steps, State state, States& out);
  void run_table(const Instruction& code, State state, States& out);
  void run_for(const Instruction& code, State state, States& out);
  void run_recall(const Instruction& code, State state, States& out);
  void run_output(State state, unsigned depth, States& out);
  /// For the instructions that only change the store. Returns what went wrong, if anything.
  std::string change(const Instruction& code, const std::vector<Word>& operands, Slots& slots);
  /// The keys, then the values. Ends the packets for which one cannot be read, and takes them from `state`.
  std::vector<Word> operands_of(const Instruction& code, State& state, States& out);
  void begin_visit(BoxId box, StoreId store);
  void end_visit(States& states);
  void end(State state, Fate fate, uint32_t reason, States& out) const;
  void decide(State& state, Source source, const Classes* table);
  void merge(States& states, size_t first);

  Tables tables_;
  std::vector<Bdd> cuts_;
  Visit visit_;
  Interner<Word> entries_;
  std::map<std::tuple<const Instruction*, uint32_t, uint32_t, unsigned>, Code> bodies_;
  std::unordered_map<StoreId, StoreId> ageless_;
};

} // namespace clew::net
