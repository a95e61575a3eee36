// Rewrites that strip exact conversions. Rounding and NaN leave floats almost no other algebra.
#include "op/evaluate.h"
#include "term/floats.h"

#include <bit>

namespace clew {
namespace {

using enum Op;

const Value nearest(float_mode::nearest, 8);

bool keeps_denormals(Value mode) { return mode.is_concrete() && mode.number() <= float_mode::rounding; }
bool is_widened(Part x) { return x.is(FloatResize) && x.width() == 64 && keeps_denormals(x[1]); }
Value resized_float(Value x, unsigned width, Value mode = nearest) {
  return apply(operation(FloatResize, x.width(), width), x, mode);
}
Value compared(Value x, Value y) { return apply(operation(FloatCompare, x.width(), 8), x, y, nearest); }

/// A conversion changes a signalling NaN, which arithmetic never gives.
bool is_quiet(Part x) {
  return x.is_symbolic() && is_float(x.term()) && !x.is(FloatMin) && !x.is(FloatMax) &&
         result_format(x.operation()) == binary_format(x.width());
}

/// The integer that `x` is the exact conversion of.
Rewritten exact_integer(Part x) {
  if (!x.is(FloatOfSigned)) return declined;
  const unsigned bits = x[0].is_non_negative() ? std::bit_width(x[0].facts().max) : x[0].width() - 1;
  return bits <= binary_format(x.width()).precision ? Rewritten(x[0]) : declined;
}

/// The binary32 value that is equal to `x`.
Rewritten as_single(Part x) {
  if (is_widened(x)) return x[0];
  if (x.is_symbolic()) return declined;
  const Value single = resized_float(x, 32);
  return resized_float(single, 64) == x ? Rewritten(single) : declined;
}

/// What `conversion` has made the 80-bit number of.
Rewritten source_of(ExtendedValue x, Op conversion) {
  const Part made(x.significand);
  return made.is(conversion) && extended_result(made) == x ? Rewritten(made[0]) : declined;
}

/// A binary64 value that compares as `x` does.
Rewritten as_double(ExtendedValue x) {
  if (const Rewritten source = source_of(x, ExtendedOfFloat))
    return source->width() == 64 ? *source : resized_float(*source, 64);
  if (const Rewritten source = source_of(x, ExtendedOfSigned); source && source->width() <= 32)
    return apply(operation(FloatOfSigned, source->width(), 64), *source, nearest);
  if (x.significand.is_symbolic() || x.exponent.is_symbolic()) return declined;
  const Value narrow = apply(operation(ExtendedToFloat, 64), x.significand, resize(x.exponent, 64));
  const auto part = [&](unsigned width) { return apply(operation(ExtendedOfFloat, 64, width), narrow); };
  return ExtendedValue{part(64), resize(part(32), 16)} == x ? Rewritten(narrow) : declined;
}

Value order_of(Value is_less, Value is_equal) {
  return resize(is_less, 8) | resize(is_equal, 8) << std::countr_zero(float_order::equal);
}

/// Converting keeps the order, so the integers fall into three runs around the number.
Rewritten compare_integer_with_number(const Application& s) {
  const bool is_left = s.b.is_concrete();
  const Part converted = is_left ? s.a : s.b, number = is_left ? s.b : s.a;
  if (!converted.is_by_number(FloatOfSigned) || number.is_symbolic() || s.c.is_symbolic()) return declined;
  const Value integer = converted[0];
  const unsigned width = integer.width();
  const auto order_at = [&](uint64_t rank) {
    const uint64_t bits = evaluate(converted.operation(), rank ^ sign_bit(width), converted[1].number());
    return evaluate(s.operation, bits, number.number(), s.c.number());
  };
  if (order_at(0) == float_order::unordered) return s.number(float_order::unordered);
  const auto in_first_run = [&](auto&& holds) {
    if (!holds(order_at(0))) return Value::truth(false);
    uint64_t last = 0;
    for (uint64_t bit = sign_bit(width); bit != 0; bit >>= 1)
      if (holds(order_at(last | bit))) last |= bit;
    return sle(integer, last ^ sign_bit(width));
  };
  const Value below = in_first_run([](uint64_t order) { return order == float_order::less; });
  const Value not_above = in_first_run([](uint64_t order) { return order != float_order::greater; });
  return order_of(is_left ? below : ~not_above, not_above & ~below);
}

Rewritten leave_extended(const Application& s) {
  const ExtendedValue x = extended_operand(s.a, s.b, 0);
  const Value mode = resize(extract(s.b, x87_rounding_bit, 2), 8);
  const bool to_float = s.op() == ExtendedToFloat;
  if (const Rewritten integer = source_of(x, ExtendedOfSigned)) {
    if (to_float) return apply(operation(FloatOfSigned, integer->width(), s.width()), *integer, mode);
    return integer->width() <= s.width() ? Rewritten(resize_signed(*integer, s.width())) : declined;
  }
  const Rewritten source = source_of(x, ExtendedOfFloat);
  if (!source || s.width() < 32) return declined;
  if (!to_float) return apply(operation(FloatToSigned, source->width(), s.width()), *source, mode);
  if (source->width() != s.width()) return resized_float(*source, s.width(), mode);
  return is_quiet(Part(*source)) ? source : declined;
}

} // namespace

std::vector<Rule> float_rules() {
  return {
      // float(extend(i)) = float(i)
      {"convert-unextended",
       {FloatOfSigned},
       [](const Application& s) -> Rewritten {
         if (!s.a.is(SignExtend)) return declined;
         return apply(operation(FloatOfSigned, s.a[0].width(), s.width()), s.a[0], s.b);
       }},
      // int(float(i)) = i, if the float has room for it
      {"integer-there-and-back",
       {FloatToSigned, FloatRound, FloatResize},
       [](const Application& s) -> Rewritten {
         const Rewritten integer = exact_integer(s.a);
         if (!integer) return declined;
         if (s.op() == FloatRound) return s.a;
         if (s.op() == FloatResize)
           return apply(operation(FloatOfSigned, integer->width(), s.width()), *integer, s.b);
         return integer->width() <= s.width() ? Rewritten(resize_signed(*integer, s.width())) : declined;
       }},
      // float(double(x)) = x
      {"widen-there-and-back",
       {FloatResize},
       [](const Application& s) -> Rewritten {
         return is_widened(s.a) && keeps_denormals(s.b) && is_quiet(s.a[0]) ? Rewritten(s.a[0]) : declined;
       }},
      // double(x) < double(y) is x < y
      {"compare-unwidened",
       {FloatCompare},
       [](const Application& s) -> Rewritten {
         if (s.a.width() != 64 || !keeps_denormals(s.c)) return declined;
         const Rewritten a = as_single(s.a), b = as_single(s.b);
         return a && b ? Rewritten(compared(*a, *b)) : declined;
       }},
      // float(i) < float(j) is i < j, if both are exact
      {"compare-integers",
       {FloatCompare},
       [](const Application& s) -> Rewritten {
         const Rewritten a = exact_integer(s.a), b = exact_integer(s.b);
         if (!a || !b) return declined;
         const unsigned width = std::max(a->width(), b->width());
         const Value i = resize_signed(*a, width), j = resize_signed(*b, width);
         const Value is_less = slt(i, j);
         return order_of(is_less, eq(i, j));
       }},
      {"compare-integer-with-number", {FloatCompare}, compare_integer_with_number},
      // x87 code compares doubles in 80 bits.
      {"compare-unextended",
       {ExtendedCompare},
       [](const Application& s) -> Rewritten {
         const Rewritten a = as_double(extended_operand(s.a, s.c, 0));
         const Rewritten b = a ? as_double(extended_operand(s.b, s.c, 1)) : declined;
         return b ? Rewritten(compared(*a, *b)) : declined;
       }},
      // It converts by way of 80 bits, too.
      {"leave-extended", {ExtendedToFloat, ExtendedToSigned}, leave_extended},
      // Loading again what was loaded and stored gives the same.
      {"load-again",
       {ExtendedOfFloat},
       [](const Application& s) -> Rewritten {
         if (is_widened(s.a)) return apply(operation(ExtendedOfFloat, 32, s.width()), s.a[0]);
         if (!s.a.is(ExtendedToFloat)) return declined;
         const Rewritten source = source_of(extended_operand(s.a[0], s.a[1], 0), ExtendedOfFloat);
         return source && source->width() == s.a.width() ? Rewritten(apply(s.operation, *source)) : declined;
       }},
  };
}

} // namespace clew
