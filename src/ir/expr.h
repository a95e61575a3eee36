// Notation for building IR.
#pragma once

#include "ir/builder.h"

namespace clew::ir {

inline Expr apply(Op op, Expr a, Expr b = {}, Expr c = {}) {
  return a.builder->apply(operation(op, a.width), a, b, c);
}

#define CLEW_BINARY(name, op)                                                                                \
  inline Expr name(Expr a, Expr b) { return apply(Op::op, a, b); }                                           \
  inline Expr name(Expr a, uint64_t b) { return apply(Op::op, a, a.like(b)); }
CLEW_BINARY(operator+, Add)
CLEW_BINARY(operator-, Sub)
CLEW_BINARY(operator*, Mul)
CLEW_BINARY(operator&, And)
CLEW_BINARY(operator|, Or)
CLEW_BINARY(operator^, Xor)
CLEW_BINARY(operator<<, Shl)
CLEW_BINARY(operator>>, LShr)
CLEW_BINARY(ashr, AShr)
CLEW_BINARY(eq, Eq)
CLEW_BINARY(ne, Ne)
CLEW_BINARY(ult, Ult)
CLEW_BINARY(ule, Ule)
CLEW_BINARY(slt, Slt)
CLEW_BINARY(sle, Sle)
#undef CLEW_BINARY

inline Expr operator~(Expr a) { return apply(Op::Not, a); }
inline Expr operator-(Expr a) { return a.like(0) - a; }

inline Expr ite(Expr condition, Expr then, Expr otherwise) {
  return condition.builder->apply(operation(Op::Ite, 1, then.width), condition, then, otherwise);
}

inline Expr concat(Expr high, Expr low) {
  return high.builder->apply(operation(Op::Concat, high.width, high.width + low.width), high, low);
}

template <class... Rest>
Expr concat(Expr high, Expr next, Expr third, Rest... rest) {
  return concat(high, concat(next, third, rest...));
}

/// `whole` with `part` in place of its bits from `low_bit` on.
inline Expr insert(Expr whole, unsigned low_bit, Expr part) {
  const unsigned end = low_bit + part.width;
  if (low_bit != 0) part = concat(part, whole.low(low_bit));
  return end == whole.width ? part : concat(whole.bits(end, whole.width - end), part);
}

} // namespace clew::ir
