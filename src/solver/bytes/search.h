#pragma once

#include "solver/slicer.h"

namespace clew {

/// Searches problems in which each constraint has only a few variables, and all are bytes. It keeps the set
/// of values that each byte may still have, which says far more than what a circuit knows of its bits.
class ByteSearch {
public:
  ByteSearch(Slicer& slicer, const StopFlag& stop, SolverStats& stats)
      : slicer_(slicer), stop_(stop), stats_(stats) {}

  /// `path` holds the problem. If it succeeds, it mends the model and narrows the bytes to what it has
  /// proved.
  Verdict solve(const Problem& problem, PathCondition& path, uint64_t conflicts);

private:
  Slicer& slicer_;
  const StopFlag& stop_;
  SolverStats& stats_;
  /// The operations that it may spend. It earns them by each success, and as a share of what the other
  /// searches take, so it costs little where they are the better.
  uint64_t credit_ = 4'000'000;
  uint64_t conflicts_seen_ = 0;
};

} // namespace clew
