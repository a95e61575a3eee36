#pragma once

#include "analysis/invert/stages.h"

namespace clew {

struct PreimageWishes {
  bool is_frugal = false; ///< whether to look for a short one, which takes longer
  std::bitset<256> banned;
};

struct Preimage {
  std::optional<std::string> bytes;
  // Without one:
  size_t matched = 0;      ///< how much of the target the stage could be made to write
  bool is_cramped = false; ///< whether its input buffer was full by then
};

/// Input with which the stage writes `target`, and the program goes on to a goal. It gives up after
/// `patience` work that matches no further byte.
Preimage find_preimage(Workbench& bench, const Transformation& stage, std::string_view target,
                       const PreimageWishes& wishes, uint64_t patience);

} // namespace clew
