#pragma once

#include "analysis/script/program.h"
#include "analysis/script/trail.h"
#include "analysis/script/undefined.h"
#include "cpu/steward.h"

namespace clew::script {

/// Where a step ends if no jump comes first. The defaults are VEX's.
struct BlockLimit {
  uint64_t bytes = 400;
  uint64_t instructions = 99;
};

struct Successors {
  /// Among them are those that have ended, and those whose jump can go anywhere and is still pending.
  States states;
  /// Deferred forks, which are there only so that nothing is lost. They may be impossible.
  States unusual;
  States impossible; ///< kept only on request
  bool keeps_impossible = false;
};

/// Where steps end besides.
struct Stops {
  std::shared_ptr<const Procedures> procedures;
  std::vector<uint64_t> extra; ///< sorted
  bool at_output = false;      ///< only a sprint minds that
};

/// Runs a script's states, on one thread: a block, or a call of a stand-in, a step.
class Stepper final : public Steward, Observer {
public:
  /// Without `terms` it is a worker's, and has a store of its own.
  Stepper(Program& program, const StopFlag& stop, TermStore* terms);

  Machine& machine() { return machine_; }
  Program& program() { return program_; }

  /// A hook of the script is passed over. If the
  /// stop flag is raised, a step may be cut short and its successors unchecked.
  void step(std::unique_ptr<State> state, BlockLimit limit, Successors& out);
  /// Runs up to a fork or a stop, compiled where that pays. `watch_stops` must have been called.
  void sprint(std::unique_ptr<State> state, Successors& out);
  /// Ends a step that a script has made, from `address`.
  void finish(std::unique_ptr<State> state, uint64_t address, JumpKind kind, Successors& out);
  void watch_stops();

  const Procedure* procedure_at(uint64_t pc) const;
  /// The script's hook that the state is to run next, if any.
  const Procedure* hook_for(const State& state) const;
  bool is_stop(uint64_t pc) const;
  /// What the hook of a watched address does.
  void at_watched();

  void provide(uint64_t address, uint64_t size, Access access) override;
  Value settle(Value address, unsigned size, Access access) override;
  bool is_undefined(Value byte) const override { return script::is_undefined(byte); }
  bool provide_file(const std::string& path) override;
  size_t admit(const ir::Block& block) override;

  /// Checks all that the state has on trust. False if it is impossible; it stays unchecked if that is
  /// stopped.
  bool verify(State& state);

  Stops stops;
  /// Whether hard conditions are taken on trust. The last of many checks is often far easier than those
  /// before it, since it leaves one solution.
  bool may_postpone = false;
  /// How many states have turned out to be impossible after that.
  unsigned disappointments = 0;

private:
  enum class Mode : uint8_t { Idle, Stepping, Sprinting };
  /// A state on its way to the end of the step.
  struct Run {
    std::unique_ptr<State> state;
    bool is_over = false;
    JumpKind kind = JumpKind::Boring;
    uint64_t return_address = 0;
    Value guard = Value::truth(true);
  };

  void on_new_code(Machine& machine, Arrival arrival) override;
  void on_output(Machine& machine, int stream, std::span<const Value> bytes, Value count) override;

  template <class Attempt>
  void on_trust(std::unique_ptr<State> state, Successors& out, Attempt&& attempt);
  void begin(const State& state, BlockLimit limit);
  void complete(Run run, Successors& out);
  bool run_to_end(Run& run, Successors& out);
  bool is_feasible(Run& run);
  bool check(State& state, uint64_t conflicts);
  bool resolve_jump(Run& run);
  void serve(Run& run, const Procedure& procedure);
  void run_piece(Run& run);
  void take_forks(Run& run, Successors& out);
  void record(Run& run);
  bool is_in_stand_in(uint64_t pc) const;
  uint64_t next_stop(uint64_t pc) const;

  Program& program_;
  Machine machine_;
  UndefinedMemory undefined_;
  Mode mode_ = Mode::Idle;
  /// A worker's, whose states must be freed by the thread that owns their terms.
  std::vector<std::shared_ptr<Step>> sprints_;

  // Of the current step:
  uint64_t address_ = 0, end_ = 0, first_instruction_ = 0, last_instruction_ = 0;
  bool is_routine_ = false;
  bool has_chosen_ = false; ///< an address
  std::shared_ptr<State> sprint_start_;
  std::vector<Run> waiting_;
  const ir::Block* block_ = nullptr; ///< the last that was admitted
  bool is_cut_ = false;              ///< whether only a part of it was
};

} // namespace clew::script
