#pragma once

#include "solver/solver.h"

namespace clew {

struct Fields {
  Value condition;           ///< a conjunction, of one part for each variable
  std::vector<Term> sources; ///< the variables that have a field
};

/// Decoders pack a field from each of several input bytes into one of output. If `byte` looks like that
/// around the path's model, this is the condition for it to be `number`, in a form that costs the solver
/// far less. It is a guess, so it must never decide a verdict.
std::optional<Fields> equal_by_fields(Solver& solver, const PathCondition& path, Value byte, uint8_t number);

} // namespace clew
