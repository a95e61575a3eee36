// The floating-point rows of the table in op/op.h.
#pragma once

#include <cstdint>

// The Float operations work on binary32 or binary64, by their widths, and treat NaN as SSE does. Their
// last operand is an 8-bit `float_mode`; only FloatMulAdd has none, and rounds to nearest. FloatCompare
// gives an 8-bit `float_order`. FloatToSigned gives the least integer for a value that does not fit.
// FloatReciprocal and FloatReciprocalSqrt are the host's estimates, on binary32.
//
// The Extended operations work on x87's 80 bits. Their operands are the 64-bit significands, then one
// 64-bit word with the first's sign and exponent in bits 0 to 15, the second's in bits 16 to 31, and the
// x87 control word in bits 32 to 47. A result of 64 bits is the significand; one of 32 bits is the sign
// and exponent below the condition codes of the status word. A conversion into this format has one
// operand; one out of it, and ExtendedCompare, give what their Float relatives give.
//
//  name, operands, shape, commutative
#define CLEW_FLOAT_OPS(X)                                                                                    \
  X(FloatAdd, 3, Float, false)                                                                               \
  X(FloatSub, 3, Float, false)                                                                               \
  X(FloatMul, 3, Float, false)                                                                               \
  X(FloatDiv, 3, Float, false)                                                                               \
  X(FloatMin, 3, Float, false)                                                                               \
  X(FloatMax, 3, Float, false)                                                                               \
  X(FloatCompare, 3, Float, false)                                                                           \
  X(FloatMulAdd, 3, Float, false)                                                                            \
  X(FloatSqrt, 2, Float, false)                                                                              \
  X(FloatRound, 2, Float, false)                                                                             \
  X(FloatReciprocal, 2, Float, false)                                                                        \
  X(FloatReciprocalSqrt, 2, Float, false)                                                                    \
  X(FloatResize, 2, Float, false)                                                                            \
  X(FloatToSigned, 2, Float, false)                                                                          \
  X(FloatOfSigned, 2, Float, false)                                                                          \
  X(ExtendedAdd, 3, Float, false)                                                                            \
  X(ExtendedSub, 3, Float, false)                                                                            \
  X(ExtendedMul, 3, Float, false)                                                                            \
  X(ExtendedDiv, 3, Float, false)                                                                            \
  X(ExtendedCompare, 3, Float, false)                                                                        \
  X(ExtendedRemainder, 3, Float, false)                                                                      \
  X(ExtendedNearestRemainder, 3, Float, false)                                                               \
  X(ExtendedScale, 3, Float, false)                                                                          \
  X(ExtendedArcTangent, 3, Float, false)                                                                     \
  X(ExtendedLog, 3, Float, false)                                                                            \
  X(ExtendedLogOfNext, 3, Float, false)                                                                      \
  X(ExtendedSqrt, 2, Float, false)                                                                           \
  X(ExtendedRound, 2, Float, false)                                                                          \
  X(ExtendedPowerLessOne, 2, Float, false)                                                                   \
  X(ExtendedSine, 2, Float, false)                                                                           \
  X(ExtendedCosine, 2, Float, false)                                                                         \
  X(ExtendedTangent, 2, Float, false)                                                                        \
  X(ExtendedExponent, 2, Float, false)                                                                       \
  X(ExtendedSignificand, 2, Float, false)                                                                    \
  X(ExtendedToFloat, 2, Float, false)                                                                        \
  X(ExtendedToSigned, 2, Float, false)                                                                       \
  X(ExtendedOfFloat, 1, Float, false)                                                                        \
  X(ExtendedOfSigned, 1, Float, false)

namespace clew::float_mode {
inline constexpr uint8_t nearest = 0, down = 1, up = 2, toward_zero = 3;
inline constexpr uint8_t rounding = 3; ///< the bits that hold one of those
inline constexpr uint8_t flush_results = 4, flush_operands = 8;
} // namespace clew::float_mode

/// These are the bits that a comparison sets in x86's flags.
namespace clew::float_order {
inline constexpr uint8_t greater = 0, less = 1, equal = 0x40, unordered = 0x45;
} // namespace clew::float_order
