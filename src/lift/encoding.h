// Taking instructions of up to 32 bits apart.
#pragma once

#include "base/bits.h"

#include <cstring>

namespace clew::lift {

/// Bits as manuals print them, the highest first. Any sign but 0, 1 and a space stands for either.
struct Pattern {
  consteval Pattern(const char* text) {
    for (; *text != 0; ++text) {
      if (*text == ' ') continue;
      mask = mask << 1 | (*text == '0' || *text == '1');
      bits = bits << 1 | (*text == '1');
    }
  }

  uint32_t mask = 0, bits = 0;
};

struct Encoding {
  uint32_t bits;

  static Encoding read(const uint8_t* code, bool big_endian = false) {
    uint32_t bits = 0;
    std::memcpy(&bits, code, sizeof bits);
    return {big_endian ? __builtin_bswap32(bits) : bits};
  }

  bool is(Pattern pattern) const { return (bits & pattern.mask) == pattern.bits; }
  bool operator[](unsigned bit) const { return (bits >> bit & 1) != 0; }
  /// Bits `high` down to `low`.
  unsigned operator()(unsigned high, unsigned low) const { return bits >> low & low_mask(high - low + 1); }
  int64_t signed_field(unsigned high, unsigned low) const {
    return to_signed((*this)(high, low), high - low + 1);
  }
};

} // namespace clew::lift
