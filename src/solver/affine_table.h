#pragma once

#include "term/term.h"

#include <bit>
#include <optional>

namespace clew {

/// `offset`, XORed with one column for each set bit of the index.
struct AffineMap {
  uint64_t offset;
  std::vector<uint64_t> columns;
};

/// The table as such a map on indices of `index_width` bits, if it is one. CRC tables are.
inline std::optional<AffineMap> as_affine(const Table& table, unsigned index_width) {
  if (index_width >= 32 || table.entries.size() < size_t{1} << index_width) return std::nullopt;
  AffineMap map{table.entries[0], {}};
  for (unsigned bit = 0; bit < index_width; ++bit) {
    const size_t half = size_t{1} << bit;
    map.columns.push_back(table.entries[half] ^ map.offset);
    for (size_t low = 1; low < half; ++low)
      if (table.entries[half + low] != (table.entries[low] ^ map.columns.back())) return std::nullopt;
  }
  return map;
}

} // namespace clew
