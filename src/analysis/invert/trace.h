#pragma once

#include "analysis/invert/boundary.h"

namespace clew {

/// What a concrete run from a boundary shows.
struct Trace {
  /// The program has read the boundary's buffer, and filled another or the same one as it went.
  struct Pass {
    uint64_t start = 0; ///< of the output
    std::string output;
    uint64_t code = 0;   ///< an instruction that stores it
    uint32_t steps = 0;  ///< blocks up to the next boundary
    uint64_t place = 0;  ///< a hash of where that is, and where the output
    uint64_t sequel = 0; ///< a hash of the blocks that follow it
    bool is_read = false;
    bool rewrites = false; ///< whether a byte of output takes several stores
  };

  std::string input;
  std::optional<Pass> pass;
  uint64_t room = 0; ///< the distance from the buffer's start to the next thing that was written
  bool reads_last = false, reads_past = false; ///< the input's last byte, and the one after it
};

/// `entries` are the places at which the user says that stages start.
Trace trace(Workbench& bench, const Boundary& from, std::string input, std::span<const uint64_t> entries);

/// The state in which the trace's pass is over.
State state_after(Workbench& bench, const Boundary& from, const Trace& trace);

} // namespace clew
