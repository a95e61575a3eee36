// The steps that all floating-point circuits share: taking a number apart, and rounding it.
//
// A *packed* number is a sign, a biased exponent and a significand with its leading bit, as x87 stores it.
#pragma once

#include "solver/float/wire.h"
#include "term/floats.h"

namespace clew {

/// Unless it is special, the number is `significand * 2^exponent`, with the point after the top bit.
struct Unpacked {
  Wire is_nan, is_infinite, is_zero;
  Wire is_malformed; ///< x87 takes a missing leading one as a NaN that has no payload
  Wire sign;
  Wire exponent; ///< signed, with room for that of a product
  Wire significand;
};

struct Mode {
  Wire rounding;
  Wire flushes_results, flushes_operands;
};

Wire packed_of_binary(Wire bits, const Mode& mode);
Wire binary_of_packed(Wire packed, FloatFormat format);
Unpacked unpack(Wire packed, FloatFormat format);
Unpacked unpack_integer(Wire sign, Wire magnitude);

/// Keeps the top bit in its place, and cuts or pads below.
Wire left_aligned(Wire bits, unsigned width);
/// The lowest bit also tells whether anything was shifted out.
Wire sticky_shift(Wire bits, Wire amount);
/// Shifts the leading one to the top; it is at most `most` places away.
Unpacked normalised(Unpacked x, unsigned most = ~0U);

/// The top `width` bits of a magnitude, rounded by the rest, below a bit for the carry.
Wire round_magnitude(Wire bits, unsigned width, Wire sign, const Mode& mode);
/// Packs a normalised number that is not a NaN.
Wire round(const Unpacked& x, FloatFormat format, const Mode& mode);

/// The quiet form of `x`, which is a NaN.
Wire quiet_nan(const Unpacked& x, FloatFormat format);
/// What an invalid operation gives.
Wire default_nan(Netlist& netlist, FloatFormat format);

} // namespace clew
