// Interval arithmetic. Where no operand changes its sign, each exact operation is monotone in each operand,
// and so is rounding. The results at the corners of such a box therefore bound all others.
#pragma once

#include "solver/float/rank.h"

#include <array>

namespace clew {

/// A floating-point operation that is not opaque, in a known mode, on ranges of operands. An integer operand
/// is a range of signed numbers.
struct RangeOperation {
  Operation operation;
  uint64_t mode; ///< the last operand, without the exponents of x87
  std::array<FloatRange, 3> operands;
  bool is_square = false; ///< a product of something with itself

  /// For an operation that gives a floating-point number.
  FloatRange range(FloatFormat format) const;
  /// For a comparison, or a conversion to an integer.
  NumberSet integers() const;
};

} // namespace clew
