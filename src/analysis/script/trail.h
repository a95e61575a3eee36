// What a script's state has besides what every state has.
#pragma once

#include "cpu/machine.h"

namespace clew::script {

using States = std::vector<std::unique_ptr<State>>;

enum class JumpKind : uint8_t {
  Boring,
  Call,
  Return,
  SystemCall,
  Exit,
  NoHook,     ///< a hook has run, and the code under it is next
  FakeReturn, ///< a call has been skipped
};

JumpKind kind_of(ir::Jump jump);

/// Blocks that ran unseen, most of them compiled. They are run again if anyone asks for them.
struct Sprint {
  std::shared_ptr<State> start;
  PathCondition path; ///< at the end, so that it leads the same way
  uint64_t instructions = 0;
};

/// A block, hook or library call that a path has run. Paths share what they have in common.
struct Step {
  ~Step();

  std::shared_ptr<Step> previous;
  uint64_t address = 0;
  Value target;
  Value guard = Value::truth(true);
  uint64_t return_address = 0, stack_pointer = 0; ///< of a call
  uint64_t instructions = 0;
  uint64_t depth = 0;             ///< 0 until it is asked for
  std::unique_ptr<Sprint> sprint; ///< if set, only `previous` and `guard` count besides
  JumpKind kind = JumpKind::Boring;
  bool is_foreign = false; ///< whether its terms are still a worker's
};

/// The state's component.
struct Trail {
  std::shared_ptr<Step> last;
  std::shared_ptr<void> notes; ///< the script's own
  Arrival arrival;
  /// What a search has taken on trust. The path and its model know nothing of it.
  Value postponed = Value::truth(true);
  bool is_hard = false;             ///< whether a condition of its has needed a SAT search
  uint64_t first_stack_pointer = 0; ///< of the process
  uint32_t regions = 0;             ///< that undefined pointers have been given
  uint8_t unusual_turns = 0;        ///< deferred forks that it has come by, but for those of numbers
  bool is_strict = false;           ///< whether unmapped and protected memory faults
  bool fills_zeros = false;         ///< whether memory that is provided holds zeros
  bool makes_files = false;         ///< whether a file that is opened exists
  bool has_other_number = false;    ///< whether its last deferred fork is for a value that was made concrete
  bool is_swift = false;            ///< whether a sprint may count as one of a number of steps
  bool is_inspected = false;        ///< whether the script itself steps it
  bool is_judged = false;           ///< whether the script's predicates have seen its output
  bool is_sprinting = false;        ///< whether nothing has happened since `last`, which is a sprint
  bool has_stand_ins = false;

  auto fields() { return std::tie(); }
  void relocate(Relocator& relocator) { relocator.move(postponed); }
  /// The history stays that of this one.
  bool merge(const Trail& other, Value guard);
};

inline const Trail& trail_of(const State& state) { return *state.components.find<Trail>(); }
inline Trail& edit_trail(State& state) { return state.components.edit<Trail>(); }
/// Makes what was postponed part of what is to be checked next.
void stop_postponing(State& state);
/// Whether it waits in a merging lane before a branch.
bool is_halted(const State& state);
JumpKind last_jump(const State& state);

/// The state's component: what it has written to standard output and error.
struct Output {
  /// Plain text, and then the first `count` of `bytes`.
  struct Piece {
    std::string text;
    std::vector<Value> bytes;
    Value count{0, 32};
    bool operator==(const Piece&) const = default;
    auto fields() { return std::tie(text, bytes, count); }
  };
  std::vector<Piece> standard, error;

  void append(int stream, std::span<const Value> bytes, Value count);
  bool is_concrete() const;
  std::string text(int stream, const Model& model) const;

  auto fields() { return std::tie(standard, error); }
  bool merge(const Output& other, Value guard);
};

} // namespace clew::script
