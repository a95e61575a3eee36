// Floating-point numbers by their places in order, in which -0 comes just before +0.
#pragma once

#include "solver/number_set.h"
#include "term/floats.h"

#include <bit>

namespace clew {

/// 0 for +0, and one more for each larger number. NaNs lie beyond the infinities; `~rank` is the negation.
using Rank = __int128_t;

constexpr Rank infinity_rank(FloatFormat format) {
  return Rank{low_mask(format.exponent_bits)} << (format.precision - 1);
}
constexpr Rank quiet_nan_rank(FloatFormat format) {
  return infinity_rank(format) | Rank{1} << (format.precision - 2);
}
constexpr Rank magnitude_of(Rank rank) { return rank < 0 ? ~rank : rank; }
constexpr bool is_nan(Rank rank, FloatFormat format) { return magnitude_of(rank) > infinity_rank(format); }

/// For binary32 and binary64.
constexpr Rank rank_of(uint64_t bits, unsigned width) {
  return (bits & sign_bit(width)) != 0 ? ~Rank{bits ^ sign_bit(width)} : Rank{bits};
}
constexpr uint64_t bits_of(Rank rank, unsigned width) {
  return static_cast<uint64_t>(magnitude_of(rank)) | (rank < 0 ? sign_bit(width) : 0);
}

constexpr double real_number(uint64_t bits, unsigned width) {
  return width == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}
constexpr uint64_t float_bits(double number, unsigned width) {
  return width == 32 ? std::bit_cast<uint32_t>(static_cast<float>(number)) : std::bit_cast<uint64_t>(number);
}

/// Whether `term` is the result of arithmetic in binary32 or binary64, perhaps with its sign or NaN changed.
bool holds_binary_float(Term term);

/// The leading bit of the significand is taken to suit the exponent.
constexpr Rank extended_rank(uint64_t significand, uint16_t exponent) {
  const Rank magnitude = Rank{exponent & 0x7fff} << 63 | (significand & low_mask(63));
  return exponent >= 0x8000 ? ~magnitude : magnitude;
}
constexpr uint16_t exponent_of(Rank rank) { return magnitude_of(rank) >> 63 | (rank < 0 ? 0x8000 : 0); }
constexpr uint64_t significand_of(Rank rank) {
  const Rank magnitude = magnitude_of(rank);
  return (static_cast<uint64_t>(magnitude) & low_mask(63)) | (magnitude >> 63 != 0 ? sign_bit(64) : 0);
}

/// The numbers from `low` to `high`, and perhaps NaNs.
struct FloatRange {
  Rank low = Rank{1} << 100, high = ~low;
  bool may_be_nan = false;

  static FloatRange everything(FloatFormat format) {
    return {~infinity_rank(format), infinity_rank(format), true};
  }
  /// The least range that holds these bit patterns.
  static FloatRange around(const NumberSet& patterns, unsigned width);

  bool has_numbers() const { return low <= high; }
  void include(Rank rank, FloatFormat format);
  FloatRange operator|(const FloatRange& other) const;
  FloatRange operator&(const FloatRange& other) const;
  FloatRange negated() const { return {~high, ~low, may_be_nan}; }
  NumberSet patterns(unsigned width) const;
};

} // namespace clew
