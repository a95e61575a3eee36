#pragma once

#include "base/bits.h"

namespace clew {

/// Seeded random numbers that are the same on every host, and one word to copy with a state.
class Random {
public:
  explicit Random(uint64_t seed = 0) : counter_(mix(seed, 0)) {}
  uint64_t next() { return mix(++counter_, 0x5bd1e995); }
  uint64_t below(uint64_t bound) { return next() % bound; }
  bool operator==(const Random&) const = default;
  bool one_in(uint64_t odds) { return below(odds) == 0; }

private:
  uint64_t counter_;
};

} // namespace clew
