// The solver's effort is counted in conflicts of the SAT solver.
#pragma once

#include <cstdint>

namespace clew {

/// What a query gets at its first turn. Each postponement of its path allows four times as much.
constexpr uint64_t first_conflicts = 2000;
/// About as many operations of `enumerate`, and as many new gates, as fit in the time of one conflict.
constexpr uint64_t operations_a_conflict = 10'000, gates_a_conflict = 25;

} // namespace clew
