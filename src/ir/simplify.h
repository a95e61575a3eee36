#pragma once

#include "ir/builder.h"

namespace clew::ir {

/// A simpler way to say the operation, or an `Expr` without a builder. If the operation is commutative
/// and has a constant operand, that is `b`.
Expr simplify(Operation operation, Expr a, Expr b, Expr c);

} // namespace clew::ir
