#pragma once

#include "support/random_floats.h"
#include "term/floats.h"
#include "term/model.h"
#include "term/store.h"

namespace clew::test {

/// Makes seeded random floating-point terms of the shapes that lifted code has, over 16 bytes.
class RandomFloatTerms {
public:
  RandomFloatTerms(TermStore& store, uint64_t seed) : random(seed), store_(store) {}

  Model model() {
    Model made;
    for (unsigned word = 0; word < 2; ++word) {
      const uint64_t low = random_float(random, 32);
      const uint64_t bits =
          random.one_in(2) ? random_float(random, 64) : random_float(random, 32) << 32 | low;
      for (unsigned i = 0; i < 8; ++i) made.set(8 * word + i, bits >> 8 * i & 0xff);
    }
    return made;
  }

  Value number(unsigned width, unsigned depth) {
    using enum Op;
    if (depth == 0) return input(width);
    const unsigned below = random.below(depth);
    switch (random.below(12)) {
    case 0: return operate(FloatResize, width, number(96 - width, below));
    case 1: return operate(FloatOfSigned, width, integer(below));
    case 2: return operate(random.one_in(2) ? FloatSqrt : FloatRound, width, number(width, below));
    case 3:
      return random.one_in(2) ? number(width, below) ^ sign_bit(width)
                              : number(width, below) & low_mask(width - 1);
    case 4:
    case 5: return leave_x87(ExtendedToFloat, width, wide(depth - 1));
    default: break;
    }
    const Value first = number(width, depth - 1), second = random.one_in(6) ? first : operand(width, below);
    if (random.one_in(8)) return ite(condition(below), first, second);
    if (random.one_in(8)) return apply(operation(FloatMulAdd, width), first, second, operand(width, below));
    const Op op = pick(random, {FloatAdd, FloatSub, FloatMul, FloatDiv, FloatMin, FloatMax});
    const Value result =
        random.one_in(2) ? operate(op, width, first, second) : operate(op, width, second, first);
    return random.one_in(2) ? result : with_other_nan(result, first, second);
  }

  /// As the lifters of other architectures choose it, or now and then with something that need be no NaN.
  Value with_other_nan(Value result, Value first, Value second) {
    const unsigned width = result.width();
    const Value infinity(width == 32 ? 0x7f800000 : 0x7ff0000000000000, width),
        quiet_bit = (infinity & -infinity) >> 1;
    const auto is_nan = [&](Value x) { return ult(infinity, x & low_mask(width - 1)); };
    const Value last = random.one_in(8) ? second : ite(is_nan(second), second, infinity | quiet_bit);
    return ite(is_nan(result), ite(is_nan(first), first, last) | quiet_bit, result);
  }

  Value integer(unsigned depth) {
    const unsigned width = 32 << random.below(2);
    if (depth == 0) return resize_signed(input(8 << random.below(3)), width);
    if (random.one_in(3)) return leave_x87(Op::ExtendedToSigned, width, wide(depth - 1));
    return operate(Op::FloatToSigned, width, number(32 << random.below(2), depth - 1));
  }

  Value order(unsigned depth) {
    if (random.one_in(3)) {
      const ExtendedValue a = wide(depth), b = wide_operand(depth);
      return apply(operation(Op::ExtendedCompare, 64, 8), a.significand, b.significand, last(a, b));
    }
    const unsigned width = 32 << random.below(2);
    const Value a = number(width, depth), b = random.one_in(8) ? a : operand(width, depth);
    return random.one_in(2) ? operate(Op::FloatCompare, 8, a, b) : operate(Op::FloatCompare, 8, b, a);
  }

  Value condition(unsigned depth) { return eq(order(depth) & pick(random, {0x01, 0x04, 0x40, 0x41}), 0); }

  Random random;

private:
  Value input(unsigned width) {
    const unsigned bytes = width / 8, first = random.below(16 / bytes) * bytes;
    Value word = store_.variable(first, 8);
    for (unsigned i = 1; i < bytes; ++i) word = concat(store_.variable(first + i, 8), word);
    return word;
  }

  Value operand(unsigned width, unsigned depth) {
    return random.one_in(2) ? Value(random_float(random, width), width) : number(width, depth);
  }

  Value operate(Op op, unsigned width, Value a, Value b = {}) {
    const Value mode(random.one_in(4) ? random.below(16) : 0, 8);
    return apply(operation(op, a.width(), width), a, info(op).arity == 3 ? b : mode, mode);
  }

  Value last(ExtendedValue a, ExtendedValue b) {
    const Value control(random.one_in(4) ? random.below(16) << 8 | 0x7f : 0x37f, 16);
    return resize(concat(control, concat(b.exponent, a.exponent)), 64);
  }

  static ExtendedValue both_parts(Op op, Value a, Value b = {}, Value c = {}) {
    return {apply(operation(op, a.width(), 64), a, b, c),
            resize(apply(operation(op, a.width(), 32), a, b, c), 16)};
  }

  Value leave_x87(Op op, unsigned width, ExtendedValue x) {
    return apply(operation(op, 64, width), x.significand, last(x, x));
  }

  ExtendedValue wide_operand(unsigned depth) {
    return random.one_in(2) ? both_parts(Op::ExtendedOfFloat, Value(random_float(random, 64), 64))
                            : wide(depth);
  }

  ExtendedValue wide(unsigned depth) {
    using enum Op;
    if (depth == 0 || random.one_in(3))
      return random.one_in(4) ? both_parts(ExtendedOfSigned, integer(depth))
                              : both_parts(ExtendedOfFloat, number(32 << random.below(2), depth));
    const ExtendedValue a = wide(depth - 1);
    if (random.one_in(5))
      return {a.significand, random.one_in(2) ? a.exponent ^ 0x8000 : a.exponent & 0x7fff};
    if (random.one_in(4))
      return both_parts(pick(random, {ExtendedSqrt, ExtendedRound, ExtendedSine}), a.significand, last(a, a));
    const ExtendedValue b = random.one_in(6) ? a : wide_operand(depth - 1);
    if (random.one_in(5)) {
      const Value takes_first = condition(0);
      return {ite(takes_first, a.significand, b.significand),
              random.one_in(4) ? a.exponent : ite(takes_first, a.exponent, b.exponent)};
    }
    const Op op = pick(random, {ExtendedAdd, ExtendedSub, ExtendedMul, ExtendedDiv});
    return both_parts(op, a.significand, b.significand, last(a, b));
  }

  TermStore& store_;
};

} // namespace clew::test
