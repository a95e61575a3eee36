#pragma once

#include "solver/path.h"

namespace clew {

inline std::vector<const Constraint*> constraints_of(const PathCondition& path) {
  std::vector<const Constraint*> all = path.domains();
  for (const Constraint* compound : path.compounds()) all.push_back(compound);
  return all;
}

} // namespace clew
