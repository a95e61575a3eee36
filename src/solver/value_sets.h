#pragma once

#include "solver/path.h"

#include <unordered_map>

namespace clew {

/// Turns constraints on one variable into that variable's domain, which no search is needed for.
class ValueSets {
public:
  /// Switched off, it only peels.
  explicit ValueSets(bool enabled) : enabled_(enabled) {}

  /// The simplest constraint that is equivalent on `path`.
  Constraint reduce(const PathCondition& path, Constraint constraint);
  /// What `term` is for each member of its one variable's domain, unless that has more than `limit`.
  std::optional<std::vector<uint64_t>> image(const PathCondition& path, Term term, size_t limit);

private:
  Constraint peel(Constraint constraint);
  std::optional<NumberSet> solve_by_cases(Constraint constraint, unsigned& steps);

  bool enabled_;
  /// Recent conditions and their peeled forms, since many paths meet each.
  std::array<std::pair<Term, Constraint>, 128> peeled_{};
  std::unordered_map<Term, std::vector<uint64_t>> byte_images_;
};

} // namespace clew
