// Every architecture's floating point, built from the operations of op/float_ops.h, which are SSE's.
#pragma once

#include "ir/expr.h"

#include <initializer_list>

namespace clew::lift {

class Guest;

/// The first four are `float_mode`'s.
enum class Rounding : uint8_t { Nearest, Down, Up, TowardZero, TiesAway };

/// Which NaN an operation gives.
enum class NanRule : uint8_t {
  Sse,
  First,           ///< the first that is an operand, made quiet
  SignallingFirst, ///< the same, but a signalling one comes before any quiet one
  Default,         ///< always the same
  Legacy,          ///< likewise, on MIPS, where the highest bit of the fraction means signalling
};

/// What becomes of a float that no integer holds.
enum class MisfitRule : uint8_t {
  Least,
  Greatest,
  ClampNanToLeast,
  ClampNanToZero,
  ClampNanToGreatest,
};

// These work on the bits of binary32 or binary64.
constexpr unsigned fraction_bits(unsigned width) { return width == 32 ? 23 : 52; }
ir::Expr magnitude(ir::Expr value);
ir::Expr negated(ir::Expr value);
ir::Expr with_sign(ir::Expr value, ir::Expr sign);
ir::Expr infinity_like(ir::Expr value);
ir::Expr power_of_two_like(ir::Expr value, int exponent);
ir::Expr is_nan(ir::Expr value);
ir::Expr is_subnormal(ir::Expr value);

/// How two floats compare.
struct FloatOrder {
  ir::Expr order; ///< a `float_order`

  ir::Expr less() const { return eq(order, float_order::less); }
  ir::Expr equal() const { return eq(order, float_order::equal); }
  ir::Expr greater() const { return eq(order, float_order::greater); }
  ir::Expr unordered() const { return eq(order, float_order::unordered); }
};

struct Floats {
  Guest& guest;
  uint8_t mode; ///< a `float_mode`
  NanRule nans;
  MisfitRule misfits;

  Rounding rounding() const { return static_cast<Rounding>(mode & float_mode::rounding); }
  /// Arithmetic cannot round ties away from zero, and gives up.
  Floats rounded(Rounding how) const;

  /// `op` is FloatAdd, FloatSub, FloatMul or FloatDiv.
  ir::Expr compute(Op op, ir::Expr a, ir::Expr b) const;
  ir::Expr square_root(ir::Expr a) const;
  /// a * b + c, rounded once. A NaN comes from the first of `by_precedence` that the rule picks.
  ir::Expr multiply_add(ir::Expr a, ir::Expr b, ir::Expr c,
                        std::initializer_list<ir::Expr> by_precedence) const;
  /// The greater or the lesser, where -0 is below +0. With `prefers_numbers`, one wins against a quiet NaN.
  ir::Expr extreme(bool greater, ir::Expr a, ir::Expr b, bool prefers_numbers) const;
  FloatOrder compare(ir::Expr a, ir::Expr b) const;
  ir::Expr round(ir::Expr a, Rounding how) const;
  ir::Expr resize(ir::Expr a, unsigned width) const;
  ir::Expr to_integer(ir::Expr a, unsigned width, bool is_signed, Rounding how) const;
  ir::Expr of_integer(ir::Expr integer, bool is_signed, unsigned width) const;

  ir::Expr default_nan(unsigned width) const;
  ir::Expr is_signalling(ir::Expr a) const;

private:
  ir::Expr convert(Op op, ir::Expr a, unsigned width, Rounding how) const;
  template <class Under>
  ir::Expr round_noting_loss(const Under& under) const;
  ir::Expr chosen_nan(std::initializer_list<ir::Expr> operands) const;
  ir::Expr with_nan(ir::Expr result, std::initializer_list<ir::Expr> operands) const;
  ir::Expr flushed(ir::Expr a) const;
};

/// From the two bits of MIPS, PowerPC and s390x.
constexpr uint8_t mode_of_ieee_order(unsigned bits) {
  constexpr uint8_t modes[] = {float_mode::nearest, float_mode::toward_zero, float_mode::up,
                               float_mode::down};
  return modes[bits & 3];
}

} // namespace clew::lift
