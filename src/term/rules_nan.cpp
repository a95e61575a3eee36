// Other architectures than x86 give other NaNs, so their lifters wrap each result r as `isnan(r) ? n : r`.
// These rewrites drop that choice wherever it does not matter which NaN a number is.
#include "term/floats.h"

namespace clew {
namespace {

using enum Op;

Value is_nan(Value x) {
  const FloatFormat format = binary_format(x.width());
  const Value infinity(low_mask(format.exponent_bits) << (format.precision - 1), x.width());
  return ult(infinity, x & low_mask(x.width() - 1));
}

bool implies(Part condition, Value fact) {
  return condition == fact || (condition.is(And) && (condition[0] == fact || condition[1] == fact));
}

bool is_always_nan(Part x, unsigned depth) {
  if (x.is_concrete()) return is_nan(x).is(1);
  if (depth == 0) return false;
  if (x.is(Or)) return is_always_nan(x[0], depth - 1);
  return x.is(Ite) && is_always_nan(x[2], depth - 1) &&
         (implies(x[0], is_nan(x[1])) || is_always_nan(x[1], 0));
}

bool is_arithmetic(Part x) {
  return x.is_symbolic() && is_float(x.term()) && !is_extended(x.operation().op) &&
         result_format(x.operation());
}

bool tests_for_nan(Part condition, Part result) {
  return condition.is(Ult) && is_arithmetic(result) &&
         (condition == is_nan(result) || (result.is(FloatResize) && condition == is_nan(result[0])));
}

/// A value that differs from `x` only where both are NaN.
Value with_any_nan(Part x, unsigned depth) {
  constexpr unsigned most_candidates = 8;
  const unsigned width = x.width();
  if (x.is(Ite) && tests_for_nan(x[0], x[2]) && is_always_nan(x[1], most_candidates)) return x[2];
  if (depth == 0) return x;
  if (x.is(FloatResize)) return apply(x.operation(), with_any_nan(x[0], depth - 1), x[1]);
  if (x.is(Xor) && x[1].is(sign_bit(width))) return with_any_nan(x[0], depth - 1) ^ sign_bit(width);
  const bool is_magnitude = x.is(ZeroExtend) && x[0].is(Extract) && x[0].low_bit() == 0 &&
                            x[0].width() + 1 == width && x[0][0].width() == width;
  return is_magnitude ? with_any_nan(x[0][0], depth - 1) & low_mask(width - 1) : Value(x);
}

/// The operation on such values, if one of them is simpler.
Rewritten on_any_nans(Operation operation, Part a, Part b, Part c, unsigned depth) {
  const std::array<Value, 3> before{a, b, c};
  std::array<Value, 3> after = before;
  for (unsigned i = 0; i < float_operand_count(operation.op); ++i)
    after[i] = with_any_nan(Part(before[i]), depth);
  return after == before ? declined : Rewritten(apply(operation, after[0], after[1], after[2]));
}

constexpr unsigned deepest_sign_change = 3;

} // namespace

std::vector<Rule> nan_rules() {
  return {
      {"compare-any-nan",
       {FloatCompare, FloatToSigned},
       [](const Application& s) { return on_any_nans(s.operation, s.a, s.b, s.c, deepest_sign_change); }},
      // A result that only counts if it is no NaN leaves a chain of plain operations.
      {"compute-with-any-nan",
       {Ite},
       [](const Application& s) -> Rewritten {
         if (!tests_for_nan(s.a, s.c)) return declined;
         const auto operand = [&](unsigned i) { return i < s.c.term()->arity ? s.c[i] : Part(); };
         const Rewritten plain =
             on_any_nans(s.c.operation(), s.c[0], s.c[1], operand(2), deepest_sign_change);
         return plain ? Rewritten(ite(is_nan(*plain), s.b, *plain)) : declined;
       }},
  };
}

} // namespace clew
