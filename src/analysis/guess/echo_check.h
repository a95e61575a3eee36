#pragma once

#include "analysis/engine.h"
#include "analysis/solve/solve.h"

namespace clew::guessing {

/// Whether a run on the concrete `answer` meets a goal by more than an echo of its input, which a replay
/// cannot tell.
bool is_more_than_echo(Engine& engine, const Launch& answer, const Goals& goals, uint64_t instructions);

} // namespace clew::guessing
