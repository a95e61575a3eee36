#pragma once

#include "search/lane.h"

namespace clew {

struct LoopSummary {
  /// They leave the loop at once, and after any number of further rounds.
  States states;
  /// Whether they stand for every input on which the loop ends. Those whose counter wraps round may be
  /// missing.
  bool is_complete;
};

/// For a state that has halted at the only symbolic branch of a loop. Nothing unless all that the loop keeps
/// from round to round are numbers that grow by fixed steps.
std::optional<LoopSummary> summarise_loop(const State& halted, Machine& machine);

} // namespace clew
