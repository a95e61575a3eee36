#pragma once

#include "base/blob.h"
#include "memory/page.h"

#include <optional>
#include <vector>

namespace clew {

/// A run of whole pages. Writes are private to the address space; past the end of `file` lie zeros.
struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint8_t protection = 0; ///< of `Access` bits
  std::shared_ptr<const Blob> file;
  uint64_t file_offset = 0;
  std::string name;           ///< the guest's path of the file, or a label such as "[stack]"
  uint32_t shared_object = 0; ///< if not 0, the kernel keeps the pages alike in all mappings that have this
  bool operator==(const Mapping&) const = default;
};

/// Disjoint mappings in order of address.
class Mappings {
public:
  std::span<const Mapping> all() const { return list_; }
  /// Those that hold any address from `start` up to `end`.
  std::span<const Mapping> overlapping(uint64_t start, uint64_t end) const;
  const Mapping* find(uint64_t address) const;
  /// How many of the `size` bytes at `address` come before the first that refuses `access`.
  uint64_t accessible(uint64_t address, uint64_t size, uint8_t access) const;
  /// The highest address from which `size` bytes are free, between `lowest` and `end`.
  std::optional<uint64_t> highest_gap(uint64_t size, uint64_t lowest, uint64_t end) const;

  /// The range must be free.
  void insert(Mapping mapping);
  void erase(uint64_t start, uint64_t end);
  void protect(uint64_t start, uint64_t end, uint8_t protection);

private:
  size_t first_ending_after(uint64_t address) const;
  /// Makes `address` a boundary, and returns the index of the first mapping from there on.
  size_t split_at(uint64_t address);
  void join_with_previous(size_t index);

  std::vector<Mapping> list_;
};

} // namespace clew
