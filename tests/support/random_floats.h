// Floating-point bit patterns, most of them near some edge.
#pragma once

#include "base/random.h"

#include <cstddef>

namespace clew::test {

template <class Item, size_t Count>
Item pick(Random& random, const Item (&items)[Count]) {
  return items[random.below(Count)];
}

/// Those of zeros and denormals, of infinities and NaNs, and of numbers near 1 and near the integers' limits.
inline uint64_t random_exponent(Random& random, unsigned bits) {
  const uint64_t most = low_mask(bits), bias = most / 2, near_one = bias - 3 + random.below(12);
  const uint64_t limit = bias + (16 << random.below(3)) - random.below(3);
  const uint64_t choices[] = {0,        1,        most,     most,  most - 1,
                              near_one, near_one, near_one, limit, random.below(most)};
  return pick(random, choices);
}

inline uint64_t random_fraction(Random& random, unsigned bits) {
  const uint64_t choices[] = {0,
                              0,
                              1,
                              ~uint64_t{0},
                              random.next() << (bits - 3),
                              random.next(),
                              random.next(),
                              ~uint64_t{0} << random.below(bits),
                              uint64_t{1} << random.below(bits)};
  return pick(random, choices) & low_mask(bits);
}

/// Of 32 or 64 bits.
inline uint64_t random_float(Random& random, unsigned width) {
  const unsigned exponent_bits = width == 32 ? 8 : 11, fraction_bits = width - 1 - exponent_bits;
  const uint64_t sign = random.below(2), exponent = random_exponent(random, exponent_bits);
  return (sign << exponent_bits | exponent) << fraction_bits | random_fraction(random, fraction_bits);
}

struct ExtendedBits {
  uint64_t significand, exponent;
};

/// Now and then its leading bit is wrong.
inline ExtendedBits random_extended(Random& random) {
  constexpr uint64_t limits_of_narrower_formats[] = {16383 - 1074, 16383 - 1022, 16383 - 149,
                                                     16383 - 126,  16383 + 127,  16383 + 1023};
  const uint64_t exponent = random.one_in(8) ? pick(random, limits_of_narrower_formats) + 1 - random.below(4)
                                             : random_exponent(random, 15);
  const bool has_leading_one = (exponent != 0) != random.one_in(24);
  return {uint64_t{has_leading_one} << 63 | random_fraction(random, 63), exponent | random.below(2) << 15};
}

} // namespace clew::test
