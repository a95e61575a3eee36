#pragma once

#include "os/stand_ins/call.h"

namespace clew::stand_in {

/// The arguments of a function that takes or gives floating-point numbers, in order. They are bit patterns.
class FloatCall {
public:
  explicit FloatCall(const Call& call);

  /// They precede any integers.
  Value next_float(unsigned width);
  Value next_integer(unsigned width);
  /// Whether a `float` is passed as the `double` of the same value.
  bool holds_doubles() const;
  /// What the stand-in returns for that result.
  Value give(Value bits) const;

private:
  const Call& call_;
  const Arch& arch_;
  bool uses_registers_;
  unsigned words_ = 0, floats_ = 0;
};

/// The program's rounding mode, as a `float_mode`.
uint8_t rounding_mode(const Call& call);
/// Ends the path under any other mode, for a stand-in that does not follow it.
void require_nearest(const Call& call);

/// One of the `Float` operations that takes a mode. The result has `width` bits, or else those of `a`.
Value float_operation(Op op, Value a, Value b, uint8_t mode = float_mode::nearest);
Value float_operation(Op op, Value a, unsigned width = 0, uint8_t mode = float_mode::nearest);
/// Gives a `float_order`.
Value compare_floats(Value a, Value b);
inline Value is_nan(Value a) { return eq(compare_floats(a, a), float_order::unordered); }

} // namespace clew::stand_in
