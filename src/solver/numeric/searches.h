// Searches that treat words as numbers, which suits floating point and sums. They change `model` only if they
// succeed, and their `work` is counted in the operations of `enumerate`.
#pragma once

#include "solver/numeric/survey.h"

namespace clew {

struct NumericSearch {
  const Problem& problem;
  const Survey& survey;
  Model& model;
  const StopFlag& stop;
  uint64_t spent = 0;

  /// Halves the ranges of the words, and drops each part whose bounds rule out a constraint. Where a result
  /// is monotone in a word, that inverts it in one step a bit. Tries single words first, and at most `parts`
  /// parts of all words together.
  Verdict bisect(uint64_t parts, uint64_t work);

  /// Solves the floating-point equations, and the narrow ranges, as a linear system: over bytes by lattice
  /// reduction, and otherwise by Newton's method. Never Unsat.
  Verdict linearise(uint64_t work);

  /// Moves one word at a time to a special value, or by a step of any size, so that the constraints come
  /// nearer to holding. Never Unsat.
  Verdict descend(uint64_t moves, uint64_t work);
};

} // namespace clew
