#pragma once

#include "term/value.h"

#include <optional>
#include <tuple>

namespace clew {

/// A state with this component pauses before a branch that would fork, so that a search can compare it with
/// others there. It also forks for each place where it would index symbolic data by a symbolic address, since
/// paths that stand at one place of an input can be compared.
struct Halt {
  /// Of the branch before which it stands; a number if it does not. The next run takes that branch.
  Value condition;
  /// A jump whose instruction has had its other effects, as in a delay slot, and so cannot start afresh.
  struct Jump {
    Value condition;
    uint64_t taken = 0, onward = 0;
    auto fields() { return std::tie(condition, taken, onward); }
  };
  std::optional<Jump> jump;
  /// Whether it has stored through a symbolic address.
  bool has_scattered = false;
  /// Whether a loop was summarised, so that the real run is longer than the count of instructions says.
  bool has_skipped_rounds = false;
  /// Whether it has been judged by what its path pins, so that a merged state may have missed a goal.
  bool needs_own_path = false;
  auto fields() { return std::tie(condition, jump, has_scattered, has_skipped_rounds, needs_own_path); }
};

} // namespace clew
