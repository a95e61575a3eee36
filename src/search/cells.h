// Comparing two states of one thread, part by part.
#pragma once

#include "cpu/state.h"

namespace clew {

/// A register, or some bytes of memory in the order of their addresses.
struct Cell {
  uint64_t place;
  uint8_t size; ///< 0 for a register

  bool is_register() const { return size == 0; }
  Value read(const State& state) const {
    return is_register() ? state.thread().registers.get(place) : state.memory().read(place, size);
  }
  void write(State& state, Value value) const {
    return is_register() ? state.thread().registers.set(place, value) : state.memory().write(place, value);
  }
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the 0 in the generated comparison
  auto operator<=>(const Cell&) const = default;
};

/// In memory they are aligned, and of `size` bytes, which divides 8. The two have the same mappings.
std::vector<Cell> differing_cells(const State& a, const State& b, const Arch& arch, uint8_t size);

/// Whether they stand at one place and differ at most in cells and in their paths.
bool differ_only_in_cells(const State& a, const State& b);

} // namespace clew
