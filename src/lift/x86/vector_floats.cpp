#include "lift/x86/vector_floats.h"

#include "base/bits.h"
#include "lift/x86/vector_operands.h"

namespace clew::lift::x86 {
namespace {

using ir::Expr;

Expr negate_unless_nan(Expr value) { return ite(is_nan(value), value, negated(value)); }
Expr flushed(Expr value) { return ite(is_subnormal(value), value & sign_bit(value.width), value); }

/// The guest's mode, with the rounding that an immediate names unless its bit 2 is set.
Expr stated_mode(Instruction& in) {
  const uint8_t immediate = in.next_byte();
  const Expr mode = in.guest.float_mode();
  return (immediate & 4) != 0 ? mode
                              : (mode & ~uint64_t{float_mode::rounding}) | (immediate & float_mode::rounding);
}

/// The operands of an instruction on floating-point lanes.
struct FloatOperands {
  FloatOperands(const Instruction& in, unsigned lane_width, bool is_scalar)
      : lane_count(is_scalar ? 1 : vector_width(in) / lane_width),
        first(first_source(in, is_scalar ? 128 : vector_width(in))),
        last(last_source(in, lane_count * lane_width)) {}

  /// A scalar result takes its other lanes from `rest`.
  template <class Lane>
  void put_result(const Instruction& in, const Wide& rest, Lane&& lane) const {
    put_vector(in, in.reg(), lane_count == 1 ? rest.with_low(lane(0)) : Wide::of(lane_count, lane));
  }

  unsigned lane_count;
  Wide first, last;
};

/// A half moved into a single's place is too small by 2^112, even if it is denormal.
Expr single_of_half(Expr half) {
  constexpr uint32_t two_to_the_112 = (127 + 112) << 23;
  const Expr moved = concat(half.sign(), concat(half.low(15), half.like(0).low(13)).zero_extend(31));
  const Expr scaled = ite(eq(half.bits(10, 5), 31), moved | infinity_like(moved), moved);
  return apply(Op::FloatMul, scaled, scaled.like(two_to_the_112),
               half.builder->constant(float_mode::nearest, 8));
}

/// Adding a power of two that is 2^13 times as large rounds away the bits that a half has no room for.
Expr half_of_single(Expr single, Expr mode) {
  constexpr uint32_t just_below_65536 = 0x477fffff, least_exponent = 127 - 14, half_infinity = 0x7c00;
  const Expr size = magnitude(single), sign = single & sign_bit(32);
  const Expr limited = ite(ult(size, just_below_65536), size, size.like(just_below_65536));
  const Expr exponent = ite(ult(limited >> 23, least_exponent), size.like(least_exponent), limited >> 23);
  const Expr power = sign | (exponent + 13) << 23;
  const Expr finite =
      apply(Op::FloatAdd, sign | limited, power, mode) - power + ((exponent - least_exponent) << 10);
  const Expr special = ite(eq(size, infinity_like(size)), size.like(0), size >> 13 | 0x200) | half_infinity;
  return concat(single.sign(), ite(ult(size, infinity_like(size)), finite, special).low(15));
}

} // namespace

/// VEX gets the unordered case of some predicates wrong.
void compare_floats(Instruction& in) {
  in.read_operands(1);
  const unsigned predicate = in.next_byte() % 16, relation = predicate % 4;
  const unsigned width = in.has_size_prefix || in.has_repeat_unless_prefix ? 64 : 32;
  const FloatOperands operands(in, width, in.has_repeat_prefix || in.has_repeat_unless_prefix);
  // Bit 2 of the predicate negates the relation, and bit 3 does so for unordered operands alone.
  const bool if_equal = relation % 2 == 0, if_less = relation == 1 || relation == 2;
  const bool if_unordered = (relation == 3) != (predicate >= 8), negates = (predicate & 4) != 0;
  const Expr mode = in.guest.float_mode();
  operands.put_result(in, operands.first, [&](unsigned i) {
    const Expr order = in.builder.apply(operation(Op::FloatCompare, width, 8), operands.first.lane(i, width),
                                        operands.last.lane(i, width), mode);
    const Expr holds = (eq(order, float_order::equal) & if_equal) | (eq(order, float_order::less) & if_less) |
                       (eq(order, float_order::unordered) & if_unordered);
    return (holds ^ negates).sign_extend(width);
  });
}

/// VEX negates the sum in place of the product, which spoils the sign of zeros and NaNs.
void multiply_and_add(Instruction& in) {
  in.read_operands();
  const uint64_t mode = in.guest.assumed(in.guest.float_mode().known());
  if ((mode & float_mode::rounding) != float_mode::nearest) in.guest.give_up(Guest::Trouble::Unsupported);
  const unsigned width = in.operand_width() == 64 ? 64 : 32, kind = in.opcode & 15,
                 order = in.opcode >> 4 & 15;
  const bool alternates = kind < 8;
  const FloatOperands operands(in, width, !alternates && kind % 2 == 1);
  const Wide target = get_vector(in, in.reg(), operands.first.width());
  operands.put_result(in, target, [&](unsigned i) {
    const auto lane = [&](const Wide& of) {
      return (mode & float_mode::flush_operands) != 0 ? flushed(of.lane(i, width)) : of.lane(i, width);
    };
    const Expr first = lane(target), second = lane(operands.first), third = lane(operands.last);
    const auto [a, b, c] = order == 9    ? std::array{first, third, second}
                           : order == 10 ? std::array{second, first, third}
                                         : std::array{second, third, first};
    const bool subtracts = alternates ? i % 2 == kind % 2 : (kind & 2) != 0;
    const Expr result = apply(Op::FloatMulAdd, kind >= 12 ? negate_unless_nan(a) : a, b,
                              subtracts ? negate_unless_nan(c) : c);
    if ((mode & float_mode::flush_results) == 0) return result;
    // Whether this result is flushed depends on bits that the rounding has lost.
    in.guest.trap_if(eq(magnitude(result), uint64_t{1} << fraction_bits(width)), ir::Jump::Unsupported);
    return flushed(result);
  });
}

void round_floats(Instruction& in) {
  in.read_operands(1);
  const unsigned width = (in.opcode & 1) != 0 ? 64 : 32;
  const FloatOperands operands(in, width, (in.opcode & 2) != 0);
  const Expr mode = stated_mode(in);
  operands.put_result(in, operands.first,
                      [&](unsigned i) { return apply(Op::FloatRound, operands.last.lane(i, width), mode); });
}

void dot_product(Instruction& in) {
  in.read_operands(1);
  const unsigned width = (in.opcode & 1) != 0 ? 64 : 32, control = in.next_byte();
  const FloatOperands operands(in, width, false);
  const Expr mode = in.guest.float_mode(), zero = in.builder.constant(0, width);
  const auto product = [&](unsigned i) {
    const Expr a = operands.first.lane(i, width), b = operands.last.lane(i, width);
    return (control >> (4 + i) & 1) != 0 ? apply(Op::FloatMul, a, b, mode) : zero;
  };
  const auto pair = [&](unsigned i) { return apply(Op::FloatAdd, product(i), product(i + 1), mode); };
  const Expr sum = width == 64 ? pair(0) : apply(Op::FloatAdd, pair(0), pair(2), mode);
  operands.put_result(in, operands.first, [&](unsigned i) { return (control >> i & 1) != 0 ? sum : zero; });
}

void convert_from_half(Instruction& in) {
  in.read_operands();
  in.guest.outdate_float_flags();
  const Wide halves = last_source(in, vector_width(in) / 2);
  put_vector(in, in.reg(),
             Wide::of(halves.width() / 16, [&](unsigned i) { return single_of_half(halves.lane(i, 16)); }));
}

void convert_to_half(Instruction& in) {
  in.read_operands(1);
  const Expr mode = stated_mode(in);
  const Wide singles = get_vector(in, in.reg(), vector_width(in));
  const Wide halves =
      Wide::of(singles.width() / 32, [&](unsigned i) { return half_of_single(singles.lane(i, 32), mode); });
  if (!in.has_memory_operand()) return put_vector(in, in.operand_register(), halves);
  for (unsigned i = 0; i < halves.part_count(); ++i)
    in.builder.store(in.memory_address() + 8 * i, halves.part(i));
}

} // namespace clew::lift::x86
