#pragma once

#include "solver/solver.h"

#include <chrono>

namespace clew {

/// Writes `condition`, with the constraints of `path` that may bear on it, as SMT-LIB. One query has one file
/// in `folder`, which gets a comment for each attempt.
void dump_query(const std::string& folder, const PathCondition& path, Value condition, Verdict verdict,
                std::chrono::nanoseconds taken);

} // namespace clew
