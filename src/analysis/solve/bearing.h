#pragma once

#include "analysis/engine.h"
#include "analysis/solve/solve.h"
#include "search/bearing.h"

namespace clew {

/// Nothing unless every goal is a text, or a place in the program itself.
std::optional<Bearing> bearing_of(const Goals& goals, const Engine& engine, const State& state);

} // namespace clew
