// Memory that is to hold given bytes.
#pragma once

#include "cpu/machine.h"
#include "search/strategy.h"

namespace clew {

/// The condition that the watched memory holds `wanted`.
Value holds_target(Machine& machine, std::string_view wanted);

/// Limits the path to where the changes of `watch` have stored what is wanted there, and reports that as a
/// gap.
void prune_for_target(Machine& machine, const MemoryWatch& watch, std::string_view wanted);

/// For a search that prunes so: favours the paths that have stored most of the target.
std::unique_ptr<Strategy> make_target_strategy(uint64_t seed);

} // namespace clew
