#pragma once

#include "term/walk.h"

#include <unordered_set>

namespace clew {

/// Each once, in the order in which a walk meets them.
inline std::vector<Term> variables_of(std::span<const Term> terms) {
  std::unordered_set<Term> seen;
  std::vector<Term> variables;
  for (const Term term : terms)
    walk(
        term, [&](Term part) { return seen.contains(part); },
        [&](Term part) {
          seen.insert(part);
          if (part->is_variable()) variables.push_back(part);
        });
  return variables;
}

} // namespace clew
