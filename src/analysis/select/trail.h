#pragma once

#include "cpu/state.h"

namespace clew {

/// The state's component: where it has been in the unit, if only that forks.
struct Trail {
  uint64_t hash = 0; ///< of the unit's blocks so far
  uint64_t last_block = 0;
  bool has_left = false;   ///< whether the unit has returned, and has not run since
  bool is_pioneer = false; ///< whether it was the first to take some edge in the unit
  /// Whether it comes from a fork of the environment, and has so far gone only where other paths have.
  bool is_repeat = false;
  std::array<uint64_t, 4> sources{};         ///< the last such forks since it showed something new, by branch
  uint64_t repeats_since = 0, paused_at = 0; ///< in instructions
  auto fields() {
    return std::tie(hash, last_block, has_left, is_pioneer, is_repeat, sources, repeats_since, paused_at);
  }
};

inline Trail trail_of(const State& state) {
  const Trail* held = state.components.find<Trail>();
  return held ? *held : Trail();
}

} // namespace clew
