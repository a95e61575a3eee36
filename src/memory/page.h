#pragma once

#include <cstdint>

namespace clew {

inline constexpr unsigned page_bits = 12;
inline constexpr uint64_t page_size = uint64_t{1} << page_bits;

constexpr uint64_t page_of(uint64_t address) { return address & ~(page_size - 1); }
constexpr unsigned offset_in_page(uint64_t address) { return address & (page_size - 1); }

/// Bits of a mapping's protection, numbered as in `mmap`.
enum Access : uint8_t { Read = 1, Write = 2, Execute = 4 };

} // namespace clew
