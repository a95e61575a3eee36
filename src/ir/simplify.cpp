// The identities that undo what spelling out an instruction adds. Deeper algebra is left to the terms.
#include "ir/simplify.h"

#include "base/bits.h"
#include "ir/expr.h"

namespace clew::ir {
namespace {

/// How a value was made. It is a copy, since building moves the instructions.
struct Origin {
  explicit Origin(Expr value) : builder(value.builder), made((*builder)[value.ref]) {}

  bool is(Code code) const { return made.code == code; }
  Expr a() const { return builder->at(made.a); }
  Expr b() const { return builder->at(made.b); }
  /// The constant second operand, if the value was made by `code` and has one.
  std::optional<uint64_t> constant_of(Code code) const { return is(code) ? b().known() : std::nullopt; }

  Builder* builder;
  Instruction made;
};

Expr extract_of_extension(const Origin& of, unsigned low_bit, unsigned width) {
  const Expr inner = of.a();
  if (low_bit + width <= inner.width) return inner.bits(low_bit, width);
  if (low_bit >= inner.width)
    return of.is(Code::ZeroExtend) ? of.builder->constant(0, width) : inner.sign().sign_extend(width);
  const Expr kept = inner.bits(low_bit, inner.width - low_bit);
  return of.is(Code::ZeroExtend) ? kept.zero_extend(width) : kept.sign_extend(width);
}

Expr extract_of_concat(const Origin& of, unsigned low_bit, unsigned width) {
  const Expr high = of.a(), low = of.b();
  if (low_bit >= low.width) return high.bits(low_bit - low.width, width);
  if (low_bit + width <= low.width) return low.bits(low_bit, width);
  return low_bit == 0 ? concat(high.low(width - low.width), low) : Expr{};
}

Expr simplify_extract(Expr a, unsigned low_bit, unsigned width) {
  const Origin of(a);
  if (of.is(Code::Extract)) return of.a().bits(of.made.detail + low_bit, width);
  if (of.is(Code::ZeroExtend) || of.is(Code::SignExtend)) return extract_of_extension(of, low_bit, width);
  if (of.is(Code::Concat)) return extract_of_concat(of, low_bit, width);
  if (const auto amount = of.constant_of(Code::LShr); amount && *amount + low_bit + width <= a.width)
    return of.a().bits(*amount + low_bit, width);
  return {};
}

Expr simplify_extension(Op op, Expr a, unsigned width) {
  const Origin of(a);
  if (of.is(Code::ZeroExtend)) return of.a().zero_extend(width);
  if (of.is(Code::SignExtend) && op == Op::SignExtend) return of.a().sign_extend(width);
  return {};
}

Expr simplify_concat(Expr high, Expr low) {
  const unsigned width = high.width + low.width;
  if (high.known() == 0) return low.zero_extend(width);
  const Origin upper(high), lower(low);
  if (upper.is(Code::ZeroExtend)) return concat(upper.a(), low).zero_extend(width);
  if (upper.is(Code::Extract) && lower.is(Code::Extract) && upper.made.a == lower.made.a &&
      upper.made.detail == lower.made.detail + low.width)
    return lower.a().bits(lower.made.detail, width);
  return {};
}

Expr simplify_not(Expr a) {
  const Origin of(a);
  switch (of.made.code) {
  case Code::Not: return of.a();
  case Code::Eq: return ne(of.a(), of.b());
  case Code::Ne: return eq(of.a(), of.b());
  case Code::Ult: return ule(of.b(), of.a());
  case Code::Ule: return ult(of.b(), of.a());
  case Code::Slt: return sle(of.b(), of.a());
  case Code::Sle: return slt(of.b(), of.a());
  default: return {};
  }
}

Expr simplify_ite(Expr condition, Expr then, Expr otherwise) {
  if (const auto holds = condition.known()) return *holds != 0 ? then : otherwise;
  if (then.ref == otherwise.ref) return then;
  if (then.known() == 1 && otherwise.known() == 0) return condition.zero_extend(then.width);
  return {};
}

Expr equality_with_constant(Op op, Expr a, uint64_t number) {
  if (a.width == 1) return (number == 1) == (op == Op::Eq) ? a : ~a;
  const Origin of(a);
  if (!of.is(Code::ZeroExtend)) return {};
  if (number > low_mask(of.a().width)) return a.builder->constant(op == Op::Ne ? 1 : 0, 1);
  return apply(op, of.a(), of.a().like(number));
}

Expr and_with_constant(Expr a, uint64_t mask) {
  if (mask == 0) return a.like(0);
  const Origin of(a);
  uint64_t possible = low_mask(of.is(Code::ZeroExtend) ? of.a().width : a.width);
  if (const auto amount = of.constant_of(Code::LShr)) possible >>= *amount;
  if (const auto amount = of.constant_of(Code::Shl)) possible &= possible << *amount;
  if ((mask & possible) == possible) return a;
  // Some architectures shift and take fields by rotating and masking.
  if (const auto amount = of.constant_of(Code::RotateLeft); amount && *amount < a.width) {
    if ((mask & low_mask(*amount)) == 0) return of.a() << *amount & mask;
    if (mask >> *amount == 0) return of.a() >> (a.width - *amount) & mask;
  }
  if (const auto inner = of.constant_of(Code::And)) return of.a() & (*inner & mask);
  return {};
}

Expr with_constant(Op op, Expr a, uint64_t number) {
  const bool all_ones = number == low_mask(a.width);
  switch (op) {
  case Op::Add:
    if (const auto inner = Origin(a).constant_of(Code::Add)) return Origin(a).a() + (*inner + number);
    return number == 0 ? a : Expr{};
  case Op::Sub: return a + (0 - number);
  case Op::Mul: return number == 0 ? a.like(0) : number == 1 ? a : Expr{};
  case Op::And: return and_with_constant(a, number);
  case Op::Or: return number == 0 ? a : all_ones ? a.like(number) : Expr{};
  case Op::Xor:
    if (const Origin of(a); number == 1 && of.is(Code::ZeroExtend) && of.a().width == 1)
      return (~of.a()).zero_extend(a.width);
    return number == 0 ? a : all_ones ? ~a : Expr{};
  case Op::Shl:
  case Op::LShr: return number == 0 ? a : number >= a.width ? a.like(0) : Expr{};
  case Op::AShr:
  case Op::RotateLeft: return number == 0 ? a : Expr{};
  case Op::Eq:
  case Op::Ne: return equality_with_constant(op, a, number);
  default: return {};
  }
}

Expr with_itself(Op op, Expr a) {
  switch (op) {
  case Op::And:
  case Op::Or: return a;
  case Op::Sub:
  case Op::Xor: return a.like(0);
  case Op::Eq:
  case Op::Ule:
  case Op::Sle: return a.builder->constant(1, 1);
  case Op::Ne:
  case Op::Ult:
  case Op::Slt: return a.builder->constant(0, 1);
  default: return {};
  }
}

/// For `left | right`.
Expr rotation_of(Expr left, Expr right) {
  const Origin up(left), down(right);
  const auto by = up.constant_of(Code::Shl), back = down.constant_of(Code::LShr);
  return by && back && *by + *back == left.width && up.made.a == down.made.a
             ? apply(Op::RotateLeft, up.a(), up.b())
             : Expr{};
}

Expr simplify_binary(Op op, Expr a, Expr b) {
  if (const auto number = b.known()) return with_constant(op, a, *number);
  if (a.ref == b.ref) return with_itself(op, a);
  if (op == Op::Or) return Origin(a).is(Code::Shl) ? rotation_of(a, b) : rotation_of(b, a);
  if ((op == Op::Shl || op == Op::LShr) && a.known() == 0) return a;
  if (const Origin of(a); op == Op::Xor && of.is(Code::Xor) && of.made.b == b.ref) return of.a();
  return {};
}

} // namespace

Expr simplify(Operation operation, Expr a, Expr b, Expr c) {
  switch (operation.op) {
  case Op::Extract: return simplify_extract(a, operation.low_bit, operation.width);
  case Op::ZeroExtend:
  case Op::SignExtend: return simplify_extension(operation.op, a, operation.width);
  case Op::Concat: return simplify_concat(a, b);
  case Op::Not: return simplify_not(a);
  case Op::ByteSwap: return Origin(a).is(Code::ByteSwap) ? Origin(a).a() : Expr{};
  case Op::Ite: return simplify_ite(a, b, c);
  default: return info(operation.op).arity == 2 ? simplify_binary(operation.op, a, b) : Expr{};
  }
}

} // namespace clew::ir
