#include "lift/floats.h"

#include "base/bits.h"
#include "lift/guest.h"

namespace clew::lift {

using ir::Expr;

namespace {

uint64_t quiet_bit(unsigned width) { return uint64_t{1} << (fraction_bits(width) - 1); }
uint64_t infinity(unsigned width) { return low_mask(width - 1) & ~low_mask(fraction_bits(width)); }

} // namespace

Expr magnitude(Expr value) { return value & low_mask(value.width - 1); }
Expr negated(Expr value) { return value ^ sign_bit(value.width); }
Expr with_sign(Expr value, Expr sign) { return concat(sign, value.low(value.width - 1)); }
Expr infinity_like(Expr value) { return value.like(infinity(value.width)); }
Expr is_nan(Expr value) { return ult(infinity_like(value), magnitude(value)); }
Expr is_subnormal(Expr value) { return ult(magnitude(value) - 1, low_mask(fraction_bits(value.width))); }

Expr power_of_two_like(Expr value, int exponent) {
  const int bias = value.width == 32 ? 127 : 1023;
  return value.like(static_cast<uint64_t>(bias + exponent) << fraction_bits(value.width));
}

Floats Floats::rounded(Rounding how) const {
  if (how == Rounding::TiesAway) guest.give_up(Guest::Trouble::Unsupported);
  const auto bits = static_cast<uint8_t>((mode & ~float_mode::rounding) |
                                         (static_cast<uint8_t>(how) & float_mode::rounding));
  return {guest, bits, nans, misfits};
}

Expr Floats::default_nan(unsigned width) const {
  return guest.builder.constant(infinity(width) | (quiet_bit(width) - (nans == NanRule::Legacy ? 1 : 0)),
                                width);
}

Expr Floats::is_signalling(Expr a) const {
  const Expr highest = a.bit(fraction_bits(a.width) - 1);
  return is_nan(a) & (nans == NanRule::Legacy ? highest : ~highest);
}

Expr Floats::chosen_nan(std::initializer_list<Expr> operands) const {
  const unsigned width = operands.begin()->width;
  const Expr by_default = default_nan(width);
  if (nans >= NanRule::Default) return by_default;
  Expr chosen = by_default;
  for (auto next = std::rbegin(operands); next != std::rend(operands); ++next)
    chosen = ite(is_nan(*next), *next, chosen);
  for (auto next = std::rbegin(operands); next != std::rend(operands) && nans != NanRule::First; ++next)
    chosen = ite(is_signalling(*next), *next, chosen);
  return chosen | quiet_bit(width);
}

Expr Floats::with_nan(Expr result, std::initializer_list<Expr> operands) const {
  return nans == NanRule::Sse ? result : ite(is_nan(result), chosen_nan(operands), result);
}

Expr Floats::flushed(Expr a) const {
  return (mode & float_mode::flush_operands) != 0 ? ite(is_subnormal(a), a & sign_bit(a.width), a) : a;
}

Expr Floats::convert(Op op, Expr a, unsigned width, Rounding how) const {
  return guest.builder.apply(operation(op, a.width, width), a, guest.builder.constant(rounded(how).mode, 8));
}

/// A C library's `fma` rounds toward zero, and then takes its last bit from the flag for an inexact result.
template <class Under>
Expr Floats::round_noting_loss(const Under& under) const {
  if (rounding() == Rounding::TowardZero) {
    const Floats plain{guest, float_mode::nearest, nans, misfits};
    guest.raise_inexact(plain.compare(under(Rounding::Down), under(Rounding::Up)).less());
  }
  return under(rounding());
}

Expr Floats::compute(Op op, Expr a, Expr b) const {
  const auto under = [&](Rounding how) {
    return apply(op, a, b, guest.builder.constant(rounded(how).mode, 8));
  };
  return with_nan(round_noting_loss(under), {a, b});
}

Expr Floats::square_root(Expr a) const {
  return with_nan(round_noting_loss([&](Rounding how) { return convert(Op::FloatSqrt, a, a.width, how); }),
                  {a});
}

Expr Floats::multiply_add(Expr a, Expr b, Expr c, std::initializer_list<Expr> by_precedence) const {
  if (rounding() != Rounding::Nearest) return guest.give_up(Guest::Trouble::Unsupported, a.width);
  Expr result = apply(Op::FloatMulAdd, flushed(a), flushed(b), flushed(c));
  if ((mode & float_mode::flush_results) != 0)
    result = ite(is_subnormal(result), result & sign_bit(a.width), result);
  return with_nan(result, by_precedence);
}

Expr Floats::extreme(bool greater, Expr a, Expr b, bool prefers_numbers) const {
  const Expr x = flushed(a), y = flushed(b);
  // Two negative floats are in the opposite order of their bits.
  const Expr is_less = slt(x, y) ^ (x.sign() & y.sign());
  const Expr number = greater ? ite(is_less, y, x) : ite(is_less, x, y);
  const Expr result = ite(is_nan(a) | is_nan(b), chosen_nan({a, b}), number);
  if (!prefers_numbers) return result;
  const auto yields = [&](Expr nan, Expr other) {
    return is_nan(nan) & ~is_signalling(nan) & ~is_nan(other);
  };
  return ite(yields(a, b), y, ite(yields(b, a), x, result));
}

FloatOrder Floats::compare(Expr a, Expr b) const {
  // Comparing rounds nothing, and the plain mode is the fastest.
  const Expr how = guest.builder.constant(mode & ~float_mode::rounding, 8);
  return {guest.builder.apply(operation(Op::FloatCompare, a.width, 8), a, b, how)};
}

Expr Floats::round(Expr a, Rounding how) const {
  if (how != Rounding::TiesAway) return with_nan(convert(Op::FloatRound, a, a.width, how), {a});
  const Floats exact{guest, float_mode::nearest, NanRule::Sse, misfits};
  const Expr whole = convert(Op::FloatRound, a, a.width, Rounding::TowardZero);
  const Expr rest = magnitude(exact.compute(Op::FloatSub, a, whole));
  const Expr further = exact.compute(Op::FloatAdd, whole, with_sign(power_of_two_like(a, 0), a.sign()));
  return with_nan(ite(ult(rest, power_of_two_like(a, -1)), whole, further), {a});
}

Expr Floats::resize(Expr a, unsigned width) const {
  const Expr result = convert(Op::FloatResize, a, width, rounding());
  return nans >= NanRule::Default ? ite(is_nan(a), default_nan(width), result) : result;
}

Expr Floats::to_integer(Expr a, unsigned width, bool is_signed, Rounding how) const {
  if (how == Rounding::TiesAway) return to_integer(round(a, how), width, is_signed, Rounding::TowardZero);
  const Expr plain = convert(Op::FloatToSigned, a, is_signed ? width : 64, how);
  if (misfits == MisfitRule::Least) return plain;

  const Expr least = guest.builder.constant(is_signed ? sign_bit(width) : 0, width), greatest = ~least;
  if (misfits == MisfitRule::Greatest) {
    const Expr is_least = eq(round(a, how), negated(power_of_two_like(a, static_cast<int>(width) - 1)));
    return ite(eq(plain, least) & ~is_least, greatest, plain);
  }
  Expr clamped;
  if (is_signed) {
    clamped = ite(eq(plain, least) & ~a.sign(), greatest, plain);
  } else {
    const Expr high = a.zero_extend(64) << (63 - fraction_bits(a.width)) | sign_bit(64);
    const Expr wide = ite(ult(a, power_of_two_like(a, 63)), plain,
                          ite(ult(a, power_of_two_like(a, 64)), high, ~high.like(0)));
    clamped = ite(a.sign(), least, ite(ule(wide, low_mask(width)), wide.low(width), greatest));
  }
  const Expr of_nan = misfits == MisfitRule::ClampNanToLeast  ? least
                      : misfits == MisfitRule::ClampNanToZero ? least.like(0)
                                                              : greatest;
  return ite(is_nan(a), of_nan, clamped);
}

Expr Floats::of_integer(Expr integer, bool is_signed, unsigned width) const {
  if (is_signed || integer.width < 64)
    return convert(Op::FloatOfSigned, is_signed ? integer : integer.zero_extend(64), width, rounding());
  // A number with the top bit is halved, with its lowest bit kept for rounding, and doubled afterwards.
  const Expr fitting = ite(integer.sign(), integer >> 1 | (integer & 1), integer);
  return convert(Op::FloatOfSigned, fitting, width, rounding()) +
         (integer.sign().zero_extend(width) << fraction_bits(width));
}

} // namespace clew::lift
