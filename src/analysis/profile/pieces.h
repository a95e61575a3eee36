#pragma once

#include "analysis/profile/caches.h"
#include "ir/block.h"

namespace clew::profiling {

/// What is the same each time that a piece of the tape runs.
struct Piece {
  /// `code` is the address of its first byte. A hook has no block.
  Piece(uint64_t code, const ir::Block* whole, unsigned instructions, unsigned line_bits);
  /// For MIPS, where the IR has a branch and its delay slot as one instruction.
  void part_delay_slots();

  uint64_t address;
  const ir::Block* block;
  std::vector<uint16_t> offsets; ///< of each instruction, and then of their end
  /// In order. A fetch is left out if the one before it has ended in the same line.
  std::vector<Reference> references;
  unsigned words = 1; ///< of its record
  ir::Jump end = ir::Jump::Return;
  /// A hash of a path's instructions becomes `hash * scale + sum`, however the path is cut into pieces.
  uint64_t scale = 1, sum = 0;

  size_t instructions() const { return offsets.size() - 1; }
};

inline constexpr uint64_t hash_factor = 0x9e3779b97f4a7c13;

} // namespace clew::profiling
