#include "solver/float/unpacked.h"

#include <algorithm>
#include <bit>

namespace clew {
namespace {

constexpr unsigned spare_exponent_bits = 3;

Wire ones(Wire any, unsigned width) { return ~any.number(0, width); }

Wire shifted_left(Wire bits, unsigned by) { return left_aligned(bits.low(bits.width - by), bits.width); }

Wire sticky_shift_by(Wire bits, unsigned by) {
  if (by + 1 >= bits.width) return ne(bits, 0).zero_extend(bits.width);
  return concat(bits.high(bits.width - by - 1), ne(bits.low(by + 1), 0)).zero_extend(bits.width);
}

Wire rounds_away(Wire sign, const Mode& mode) {
  return ite(sign, eq(mode.rounding, float_mode::down), eq(mode.rounding, float_mode::up));
}

} // namespace

Wire packed_of_binary(Wire bits, const Mode& mode) {
  const FloatFormat format = binary_format(bits.width);
  const Wire upper = bits.high(1 + format.exponent_bits), fraction = bits.low(format.precision - 1);
  const Wire is_normal = ne(upper.low(format.exponent_bits), 0);
  return concat(upper, is_normal, ite(mode.flushes_operands & ~is_normal, fraction.like(0), fraction));
}

Wire binary_of_packed(Wire packed, FloatFormat format) {
  return concat(packed.high(1 + format.exponent_bits), packed.low(format.precision - 1));
}

Unpacked unpack(Wire packed, FloatFormat format) {
  const Wire biased = packed.bits(format.precision, format.exponent_bits);
  const Wire significand = packed.low(format.precision);
  const Wire is_least = eq(biased, 0), is_most = eq(~biased, 0);
  const Wire is_malformed = ~is_least & ~significand.top();
  const Wire is_nan = is_malformed | (is_most & ne(significand.low(format.precision - 1), 0));
  const Wire level = biased | is_least.zero_extend(biased.width);
  return {.is_nan = is_nan,
          .is_infinite = is_most & ~is_nan,
          .is_zero = is_least & eq(significand, 0),
          .is_malformed = is_malformed,
          .sign = packed.top(),
          .exponent = level.zero_extend(level.width + spare_exponent_bits) - format.bias(),
          .significand = significand};
}

Unpacked unpack_integer(Wire sign, Wire magnitude) {
  const Wire never = sign.like(0);
  const Wire exponent = sign.number(magnitude.width - 1, binary32.exponent_bits);
  return normalised({never, never, eq(magnitude, 0), never, sign, exponent, magnitude});
}

Wire left_aligned(Wire bits, unsigned width) {
  return width <= bits.width ? bits.high(width) : concat(bits, bits.number(0, width - bits.width));
}

Wire sticky_shift(Wire bits, Wire amount) {
  const unsigned stages = std::bit_width(bits.width - 1);
  Wire result = bits;
  for (unsigned stage = 0; stage < stages; ++stage)
    result = ite(amount.bit(stage), sticky_shift_by(result, 1U << stage), result);
  return ite(ne(amount.high(amount.width - stages), 0), sticky_shift_by(bits, bits.width), result);
}

Unpacked normalised(Unpacked x, unsigned most) {
  Wire places = x.sign.like(0);
  for (unsigned by = std::bit_floor(std::min(most, x.significand.width - 1)); by > 0; by /= 2) {
    const Wire shifts = eq(x.significand.high(by), 0);
    x.significand = ite(shifts, shifted_left(x.significand, by), x.significand);
    places = concat(places, shifts);
  }
  x.exponent = x.exponent - places.zero_extend(x.exponent.width);
  return x;
}

Wire round_magnitude(Wire bits, unsigned width, Wire sign, const Mode& mode) {
  bits = left_aligned(bits, std::max(bits.width, width + 2));
  const Wire kept = bits.high(width), lost = bits.low(bits.width - width);
  const Wire half = lost.top(), rest = ne(lost.low(lost.width - 1), 0);
  const Wire grows = ite(eq(mode.rounding, float_mode::nearest), half & (rest | kept.bit(0)),
                         rounds_away(sign, mode) & (half | rest));
  return kept.zero_extend(width + 1) + grows.zero_extend(width + 1);
}

Wire round(const Unpacked& x, FloatFormat format, const Mode& mode) {
  const unsigned precision = format.precision, exponent_bits = format.exponent_bits;
  const Wire biased =
      x.exponent.sign_extend(std::max(x.exponent.width, exponent_bits + spare_exponent_bits)) + format.bias();
  const unsigned excess = x.significand.width - std::min(x.significand.width, precision + 1);
  const Wire guarded = concat(left_aligned(x.significand, precision + 1),
                              excess == 0 ? x.sign.like(0) : ne(x.significand.low(excess), 0));

  const Wire is_small = slt(biased, 1);
  const Wire aligned = ite(is_small, sticky_shift(guarded, biased.like(1) - biased), guarded);
  const Wire rounded = round_magnitude(aligned, precision, x.sign, mode);
  const Wire carry = rounded.top(), leading = carry | rounded.bit(precision - 1);
  const Wire level =
      ite(is_small, leading.zero_extend(biased.width), biased + carry.zero_extend(biased.width));
  const Wire magnitude = concat(level.low(exponent_bits), leading, rounded.low(precision - 1));

  // x86 calls a result tiny if it would be even with no limit on the exponent.
  const Wire is_tiny = is_small & ~(eq(biased, 0) & round_magnitude(guarded, precision, x.sign, mode).top());
  const Wire overflows = ~slt(level, low_mask(exponent_bits));
  const Wire infinity = left_aligned(ones(carry, exponent_bits + 1), magnitude.width);
  const Wire largest =
      concat(carry.number(low_mask(exponent_bits) - 1, exponent_bits), ones(carry, precision));
  const Wire huge =
      ite(eq(mode.rounding, float_mode::nearest) | rounds_away(x.sign, mode), infinity, largest);
  const Wire finite =
      ite(x.is_zero | (mode.flushes_results & is_tiny), magnitude.like(0), ite(overflows, huge, magnitude));
  return concat(x.sign, ite(x.is_infinite, infinity, finite));
}

Wire quiet_nan(const Unpacked& x, FloatFormat format) {
  const Wire payload = left_aligned(x.significand, format.precision).low(format.precision - 2);
  return ite(x.is_malformed, default_nan(*payload.netlist, format),
             concat(x.sign, ones(payload, format.exponent_bits + 2), payload));
}

Wire default_nan(Netlist& netlist, FloatFormat format) {
  return left_aligned(~netlist.number(0, format.exponent_bits + 3),
                      1 + format.exponent_bits + format.precision);
}

} // namespace clew
