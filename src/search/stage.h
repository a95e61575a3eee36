#pragma once

#include "cpu/state.h"

#include <bit>

namespace clew {

/// Stages grow ever longer, so that an endless loop makes few of them.
inline unsigned stage_of(Headway headway) {
  const unsigned dropped_bits = std::max<int>(std::bit_width(headway.forks), 4) - 4;
  return 8 * dropped_bits + (headway.forks >> dropped_bits);
}

} // namespace clew
