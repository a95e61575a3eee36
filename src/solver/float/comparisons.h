#pragma once

#include "solver/constraint.h"

#include <optional>

namespace clew {

/// A step of `peeled`. A test of the flags that a floating-point comparison sets becomes a set of orders,
/// and the order of x and a number becomes a set of x's bit patterns.
std::optional<Constraint> undo_float_comparison(const Constraint& constraint);

} // namespace clew
