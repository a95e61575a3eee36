#pragma once

#include "solver/solver.h"

namespace clew {

/// Decoders pack a field from each of several input bytes into one of output. If `byte` looks like that
/// around the path's model, this is a condition on each variable alone for it to be `number`, which costs the
/// solver far less than one on all of them. It is a guess, so it must never decide a verdict.
std::optional<Value> equal_by_fields(Solver& solver, const PathCondition& path, Value byte, uint8_t number);

} // namespace clew
