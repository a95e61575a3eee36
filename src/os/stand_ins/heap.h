#pragma once

#include "os/stand_ins/call.h"

namespace clew::stand_in {

/// The guest's heap. As in glibc, a block follows a word with its size, and the last one freed is the first
/// to be used again. Blocks are never split or joined.
class Heap {
public:
  explicit Heap(const Call& call) : call_(call) {}

  /// These give 0 if there is no room, and fork only before they change anything.
  uint64_t allocate(uint64_t size) const;
  /// One that has never been used, and so holds zeros.
  uint64_t allocate_fresh(uint64_t size, uint64_t alignment = 0) const;
  uint64_t reallocate(uint64_t block, uint64_t size) const;
  /// Aborts the guest unless the block is in use, or is null.
  void free(uint64_t block) const;
  uint64_t capacity(uint64_t block) const;
  /// Windows tells the size that was asked for, so there a block ends with that.
  uint64_t usable_size(uint64_t block) const;
  /// A new block that holds the text and a NUL.
  uint64_t duplicate(const Chunk& text) const;

private:
  uint64_t with_header(uint64_t size) const;
  uint64_t with_size(uint64_t block, uint64_t size) const;
  bool grow_to(uint64_t end) const;

  const Call& call_;
};

} // namespace clew::stand_in
