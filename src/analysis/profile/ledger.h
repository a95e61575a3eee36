#pragma once

#include "analysis/engine.h"
#include "analysis/profile/pieces.h"
#include "analysis/profile/profile.h"

namespace clew::profiling {

/// Books the costs of one run to instructions and calls.
class Ledger {
public:
  Ledger(const Engine& engine, const ProfileOptions& wanted)
      : engine_(engine), with_details_(wanted.with_details), with_calls_(wanted.with_calls) {}

  /// The next number means this piece.
  void define(Machine& machine, const Piece& piece);
  Costs& costs(uint32_t piece, unsigned instruction) {
    return entries_[places_[pieces_[piece].first + instruction]].costs;
  }
  /// Adds what is the same in every run of the piece.
  void add_runs(uint32_t number, const Piece& piece, uint64_t runs);
  Costs total() const;

  bool follows_calls() const { return with_calls_; }
  /// The piece is about to run, after the run has cost `total`.
  void enter(uint32_t piece, uint32_t thread, const Costs& total);
  /// The thread runs code that does not count.
  void leave_calls(uint32_t thread, const Costs& total);

  HotCode hot_code(Metric metric, const Costs& total, const std::string& program);

private:
  struct Entry {
    Location location;
    const ir::Block* block;
    uint16_t offset;
    Costs costs;
    std::optional<uint32_t> function;
    bool is_inside = false; ///< whether its function is known to start before it
  };
  struct Stretch {
    uint32_t first, count; ///< in `places_`
    uint64_t address, end;
    ir::Jump jump;
  };
  struct Frame {
    uint32_t site, callee; ///< an entry and a function
    uint64_t return_address;
    bool is_jump; ///< whether it shares its return with the frame below
    Costs before;
  };
  struct Stack {
    std::vector<Frame> frames;
    std::vector<uint32_t> activations; ///< by function: its frames
    std::optional<uint32_t> last;      ///< piece
  };

  Location locate(Machine& machine, uint64_t address);
  std::string name_function(Entry& entry);
  uint32_t function_of(uint32_t entry);
  bool lands(Stack& stack, uint32_t entry, const Costs& total);
  void unwind(Stack& stack, size_t depth, const Costs& total);
  void add_text(HotCode::Line& line, const Entry& entry) const;

  const Engine& engine_;
  bool with_details_, with_calls_;
  std::vector<Module> modules_;
  size_t mapping_count_ = 0;   ///< when those were listed
  std::vector<Entry> entries_; ///< one for each instruction
  std::unordered_map<uint64_t, uint32_t> entry_at_;
  std::vector<uint32_t> places_; ///< the entries of all pieces
  std::vector<Stretch> pieces_;
  std::map<const Image*, std::vector<uint64_t>> function_starts_;
  std::vector<HotCode::Function> functions_;
  std::map<std::pair<std::string, std::string>, uint32_t> function_named_;
  std::vector<Stack> stacks_;                         ///< by thread
  std::unordered_map<uint64_t, HotCode::Call> calls_; ///< by site and callee
};

} // namespace clew::profiling
