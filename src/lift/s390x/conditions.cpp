#include "lift/s390x/conditions.h"

#include "arch/s390x.h"
#include "base/bits.h"

namespace clew::lift::s390x {
namespace {

using ir::Expr;
using namespace s390x_slot;

/// For each code, whether it is the one.
using Codes = std::array<Expr, 4>;

Codes of_comparison(Op less, Expr a, Expr b) {
  return {eq(a, b), apply(less, a, b), apply(less, b, a), eq(a, b).like(0)};
}
Codes of_sign(Expr result) { return of_comparison(Op::Slt, result, result.like(0)); }
Codes unless(Expr is_special, const Codes& codes) {
  return {codes[0] & ~is_special, codes[1] & ~is_special, codes[2] & ~is_special, is_special};
}
Codes of_bits(Expr high, Expr low) { return {~high & ~low, ~high & low, high & ~low, high & low}; }

Codes of_float(Expr value) {
  const Expr is_zero = eq(magnitude(value), 0);
  return unless(is_nan(value), {is_zero, ~is_zero & value.sign(), ~is_zero & ~value.sign()});
}

/// `rounding` is one of VEX's.
Codes of_conversion(Guest& guest, Expr value, Expr rounding, unsigned width, bool is_signed) {
  const Floats floats = guest.floats();
  Expr whole = floats.round(value, Rounding::Nearest);
  for (const Rounding how : {Rounding::Down, Rounding::Up, Rounding::TowardZero, Rounding::TiesAway})
    whole = ite(eq(rounding, static_cast<uint8_t>(how)), floats.round(value, how), whole);
  const Expr limit = power_of_two_like(value, static_cast<int>(width) - (is_signed ? 1 : 0));
  return unless(
      ite(whole.sign(), ult(is_signed ? limit : limit.like(0), magnitude(whole)), ule(limit, whole)),
      of_float(value));
}

Codes of_class(Guest& guest, Expr value, Expr mask) {
  const auto bit = [&](unsigned if_positive) {
    return ite(value.sign(), mask.bit(if_positive - 1), mask.bit(if_positive));
  };
  const Expr number =
      ite(eq(magnitude(value), 0), bit(11),
          ite(is_subnormal(value), bit(7), ite(eq(magnitude(value), infinity_like(value)), bit(5), bit(9))));
  return of_bits(number.like(0),
                 ite(is_nan(value), ite(guest.floats().is_signalling(value), bit(1), bit(3)), number));
}

/// `leftmost` says whether a mixed result tells which its leftmost bit is.
Codes of_test(Expr value, Expr mask, bool leftmost) {
  const Expr tested = value & mask, is_none = eq(tested, 0), is_all = ~is_none & eq(tested, mask),
             is_mixed = ~is_none & ~is_all;
  const Expr is_high = leftmost ? ult(tested ^ mask, tested) : is_none.like(0);
  return {is_none, is_mixed & ~is_high, is_mixed & is_high, is_all};
}

Codes of_insertion(Expr value, Expr mask) {
  Expr is_negative = mask.bit(0).like(0), is_zero = ~is_negative;
  for (unsigned byte = 0; byte < 4; ++byte) {
    is_negative = ite(mask.bit(byte), value.bit(8 * byte + 7), is_negative);
    is_zero = is_zero & (~mask.bit(byte) | eq(value.bits(8 * byte, 8), 0));
  }
  return {is_zero, is_negative, ~is_zero & ~is_negative, is_zero.like(0)};
}

Codes of_arithmetic(Setter setter, Expr a, Expr b, Expr carry) {
  using enum Setter;
  switch (setter) {
  case Add32:
  case Add64: return unless(((a ^ (a + b)) & (b ^ (a + b))).sign(), of_sign(a + b));
  case Subtract32:
  case Subtract64: return unless(((a ^ b) & (a ^ (a - b))).sign(), of_sign(a - b));
  case LogicalAdd32:
  case LogicalAdd64: return of_bits(ult(a + b, a), ne(a + b, 0));
  case LogicalSubtract32:
  case LogicalSubtract64: return of_bits(ule(b, a), ne(a, b));
  // VEX keeps the carry or borrow in the second operand too.
  case AddWithCarry32:
  case AddWithCarry64: {
    const Expr sum = a + (b ^ carry) + carry;
    return of_bits(ite(carry.bit(0), ule(sum, a), ult(sum, a)), ne(sum, 0));
  }
  default: return of_bits(ite(carry.bit(0), ult(b ^ carry, a), ule(b, a)), ne(a - (b ^ carry) - carry, 0));
  }
}

Codes codes_of(Guest& guest, Setter setter, Expr a, Expr b, Expr carry) {
  using enum Setter;
  const Expr single = a.bits(32, 32);
  const auto number = static_cast<unsigned>(setter);
  const auto shifted = [](Expr value, Expr by) {
    return unless(ne(ashr(value << by, by), value), of_sign(value));
  };
  const auto product = [](Expr x, Expr y) {
    return unless(ne(apply(Op::SMulHigh, x, y), ashr(x * y, x.width - 1)), of_sign(x * y));
  };
  switch (setter) {
  case Set: return {eq(a, 0), eq(a, 1), eq(a, 2), eq(a, 3)};
  case Bitwise: return of_bits(eq(a, a).like(0), ne(a, 0));
  case TestBit: return {eq(a, 0), eq(a, a).like(0), eq(a, a).like(0), ne(a, 0)};
  case SignedCompare: return of_comparison(Op::Slt, a, b);
  case UnsignedCompare: return of_comparison(Op::Ult, a, b);
  case LoadAndTest: return of_sign(a);
  case Add32 ... SubtractWithBorrow64: {
    const unsigned width = number % 2 == 1 ? 32 : 64;
    return of_arithmetic(setter, a.low(width), b.low(width), carry.low(width));
  }
  case LoadPositive32:
  case LoadPositive64: {
    const Expr value = a.low(setter == LoadPositive32 ? 32 : 64);
    return unless(eq(value, sign_bit(value.width)), of_bits(ne(value, 0), eq(a, a).like(0)));
  }
  case TestByte: return of_test(a.low(8), b.low(8), false);
  case TestHalfWord: return of_test(a.low(16), b.low(16), true);
  case ShiftLeft32: return shifted(a.low(32), b.low(32));
  case ShiftLeft64: return shifted(a, b);
  case InsertCharacters: return of_insertion(a, b);
  case Multiply32: return product(a.low(32), b.low(32));
  case Multiply64: return product(a, b);
  case Float32: return of_float(single);
  case Float64: return of_float(a);
  case FloatClass32: return of_class(guest, single, b);
  case FloatClass64: return of_class(guest, a, b);
  case FloatToInt32From32:
  case FloatToUnsigned32From32: return of_conversion(guest, single, b, 32, setter < Set);
  case FloatToInt64From32:
  case FloatToUnsigned64From32: return of_conversion(guest, single, b, 64, setter < Set);
  case FloatToInt32From64:
  case FloatToUnsigned32From64: return of_conversion(guest, a, b, 32, setter < Set);
  case FloatToInt64From64:
  case FloatToUnsigned64From64: return of_conversion(guest, a, b, 64, setter < Set);
  default: return of_sign(guest.give_up(Guest::Trouble::Unsupported));
  }
}

} // namespace

Expr condition_after(Guest& guest, unsigned mask, Setter setter, Expr a, Expr b, Expr carry) {
  const Codes codes = codes_of(guest, setter, a, b, carry);
  // Of the codes that can occur, it takes those in the mask or those outside it, whichever are fewer.
  std::array<unsigned, 2> counts{};
  std::array<Expr, 2> any = {codes[0].like(0), codes[0].like(0)};
  for (unsigned code = 0; code < 4; ++code) {
    const unsigned side = mask >> (3 - code) & 1;
    counts[side] += codes[code].known() != 0;
    any[side] = any[side] | codes[code];
  }
  return counts[1] <= counts[0] ? any[1] : ~any[0];
}

Expr condition(Guest& guest, unsigned mask) {
  ir::Builder& builder = guest.builder;
  if (mask == 0 || mask == 15) return builder.constant(mask, 1);
  const auto setter = static_cast<Setter>(guest.assumed(builder.assume_flag(cc_op)) ^ setter_key);
  return builder.from_flags(
      condition_after(guest, mask, setter, builder.get(cc_dep1), builder.get(cc_dep2), builder.get(cc_ndep)));
}

Expr condition_code(Guest& guest) { return concat(condition(guest, 0b0011), condition(guest, 0b0101)); }

void set_condition(Guest& guest, Setter setter, Expr a, Expr b) {
  guest.builder.put(cc_op, static_cast<uint64_t>(setter) ^ setter_key);
  guest.builder.put(cc_dep1, a.zero_extend(64));
  guest.builder.put(cc_dep2, b.builder ? b.zero_extend(64) : guest.word(0));
  guest.builder.put(cc_ndep, 0);
}

} // namespace clew::lift::s390x
