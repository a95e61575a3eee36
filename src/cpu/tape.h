#pragma once

#include "ir/block.h"

#include <span>
#include <unordered_map>

namespace clew {

class Machine;

/// Hears which code one machine runs, as a sequence of numbered pieces. A piece is a block, the start of one
/// that was given up, or a hook that ran in place of code. Generated code writes the numbers itself.
class Tape {
public:
  /// Stands for the number of a piece that it does not need.
  static constexpr uint32_t unheard = ~0U;

  virtual ~Tape() = default;

  /// The first `instructions` of the block. Pieces count from 0.
  uint32_t piece_of(const ir::Block& block, unsigned instructions) {
    const auto [entry, is_new] =
        blocks_.try_emplace(reinterpret_cast<uintptr_t>(&block) << 16 | instructions, count_);
    if (is_new) ++count_, define(block.address, &block, instructions);
    return entry->second;
  }
  void add(const ir::Block& block, unsigned instructions) {
    if (instructions != 0) add(piece_of(block, instructions));
  }
  void add_hook(uint64_t address) {
    const auto [entry, is_new] = hooks_.try_emplace(address, count_);
    if (is_new) ++count_, define(address, nullptr, 0);
    add(entry->second);
  }

  /// These have just run, in the current thread.
  virtual void take(std::span<const uint32_t> pieces) = 0;
  /// If not, generated code may run the piece without a word.
  virtual bool needs(uint32_t /*piece*/) const { return true; }
  /// The machine's current thread may have changed.
  virtual void on_enter(Machine& machine) = 0;

private:
  /// The next number means this piece, whose code is mapped. A hook has no block.
  virtual void define(uint64_t address, const ir::Block* block, unsigned instructions) = 0;
  void add(uint32_t piece) { take({&piece, 1}); }

  std::unordered_map<uint64_t, uint32_t> blocks_, hooks_;
  uint32_t count_ = 0;
};

} // namespace clew
