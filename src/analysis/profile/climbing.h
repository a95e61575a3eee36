#pragma once

#include "analysis/profile/costs.h"
#include "search/strategy.h"

namespace clew::profiling {

/// Follows each path to its end, and then mostly takes a fork of the costliest path so far. A fork keeps most
/// of its parent's input, so this climbs towards the worst case where paths are too many to follow them all.
std::unique_ptr<Strategy> make_climbing_strategy(Metric metric, uint64_t seed);

} // namespace clew::profiling
