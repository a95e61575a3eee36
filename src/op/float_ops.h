// The floating-point rows of the table in op/op.h.
#pragma once

//  name, operands, shape, commutative
#define CLEW_FLOAT_OPS(X)
