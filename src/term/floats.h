// What rewrites and the solver need to know about the floating-point operations.
#pragma once

#include "term/rule.h"

namespace clew {

struct FloatFormat {
  unsigned exponent_bits;
  unsigned precision; ///< with the leading one, whether or not that is stored

  constexpr unsigned bias() const { return low_mask(exponent_bits - 1); }
  bool operator==(const FloatFormat&) const = default;
};

inline constexpr FloatFormat binary32{8, 24}, binary64{11, 53}, extended{15, 64};

constexpr FloatFormat binary_format(unsigned width) { return width == 32 ? binary32 : binary64; }

constexpr bool is_float(Op op) { return info(op).shape == Shape::Float; }
constexpr bool is_extended(Op op) { return op >= Op::ExtendedAdd; }
inline bool is_float(Term term) { return term->kind == NodeKind::Apply && is_float(term->operation.op); }
inline bool is_float_comparison(Term term) {
  return term->is(Op::FloatCompare) || term->is(Op::ExtendedCompare);
}

/// Whether only the host's CPU can tell the result, as for a sine or an estimate.
bool is_opaque(Op op);
/// How many of the first operands are floating-point numbers.
unsigned float_operand_count(Op op);
/// Nothing for an integer.
std::optional<FloatFormat> operand_format(Operation operation);
std::optional<FloatFormat> result_format(Operation operation);

inline constexpr uint8_t float_orders[] = {float_order::greater, float_order::less, float_order::equal,
                                           float_order::unordered};

/// Where the last operand of an Extended operation has the fields of the control word.
inline constexpr unsigned x87_precision_bit = 40, x87_rounding_bit = 42;

/// An 80-bit number.
struct ExtendedValue {
  Value significand;
  Value exponent; ///< with the sign

  bool operator==(const ExtendedValue&) const = default;
};

/// `last` is the last operand of the operation that has `significand` as its operand number `which`.
inline ExtendedValue extended_operand(Value significand, Value last, unsigned which) {
  return {significand, extract(last, 16 * which, 16)};
}

/// The whole result of the Extended operation that gives `significand`, if there is one.
std::optional<ExtendedValue> extended_result(Value significand);

} // namespace clew
