#pragma once

#include "search/strategy.h"

namespace clew {

/// Gives most of the work to real paths that have the unit ahead of them. Paths that have left it, that try
/// another way through the environment, or that have injections each get a fixed share, so none starves.
std::unique_ptr<Strategy> make_selective_strategy(uint64_t seed);

} // namespace clew
