// Numbers of 1 to 64 bits, held zero-extended in a uint64_t.
#pragma once

#include <cstdint>

namespace clew {

constexpr uint64_t low_mask(unsigned width) {
  return width >= 64 ? ~uint64_t{0} : (uint64_t{1} << width) - 1;
}

constexpr uint64_t sign_bit(unsigned width) { return uint64_t{1} << (width - 1); }

constexpr int64_t to_signed(uint64_t bits, unsigned width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

/// `alignment` is a power of two.
constexpr uint64_t align_down(uint64_t number, uint64_t alignment) { return number & ~(alignment - 1); }
constexpr uint64_t align_up(uint64_t number, uint64_t alignment) {
  return align_down(number + alignment - 1, alignment);
}

/// Folds `value` into `hash` so that every bit of both affects every bit of the result.
constexpr uint64_t mix(uint64_t hash, uint64_t value) {
  uint64_t mixed = (hash ^ (hash >> 29)) * 0x9e3779b97f4a7c15 + value;
  mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93;
  return mixed ^ (mixed >> 32);
}

} // namespace clew
