// The questions that scripts ask about a path. Each answer is exact, or else `Undecided` is thrown.
#pragma once

#include "solver/solver.h"
#include "term/bit_vector.h"

#include <stdexcept>

namespace clew {

/// The solver was stopped, or cannot decide an operation.
struct Undecided : std::runtime_error {
  Undecided() : std::runtime_error("the solver could not decide the query") {}
};

/// Adds `condition` to `path` if both can hold.
bool try_assume(Solver& solver, PathCondition& path, Value condition);

/// What `value` comes to under the model.
BitVector evaluate(const Model& model, const BitVector& value);

/// Different numbers that `value` can be on `path`: `limit` of them, or all if there are fewer.
std::vector<BitVector> solutions(Solver& solver, PathCondition path, const BitVector& value, size_t limit);

enum class Extreme : uint8_t { Least, Greatest };
BitVector extreme(Solver& solver, PathCondition path, const BitVector& value, Extreme which, bool is_signed);

} // namespace clew
