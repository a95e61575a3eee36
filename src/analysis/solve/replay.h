#pragma once

#include "analysis/engine.h"
#include "analysis/solve/solve.h"

namespace clew {

/// Runs concrete inputs until they reach a goal or end, or for about `instructions`. If it reaches one,
/// `outcome` says so only `with_aftermath`.
Replay replay_on(Engine& engine, const Launch& launch, const Goals& goals, uint64_t instructions,
                 bool with_aftermath);

} // namespace clew
