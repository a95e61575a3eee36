#pragma once

#include "solver/problem.h"
#include "term/walk.h"

#include <unordered_map>

namespace clew {

/// Finds the part of a path condition that a constraint depends on.
class Slicer {
public:
  /// Switched off, it takes every compound constraint.
  explicit Slicer(bool enabled) : enabled_(enabled) {}

  /// The constraint on `seed`, and all that share a variable with those so far. A pinned variable
  /// connects nothing.
  Problem slice(const PathCondition& path, Term seed);
  /// Good until the next slice.
  const std::vector<Term>& variables_of(Term term);

private:
  bool enabled_;
  std::unordered_map<Term, std::vector<Term>> variables_;
  size_t listed_ = 0;
  TermNotes<bool> visited_;
  TermNotes<bool> connects_;
};

} // namespace clew
