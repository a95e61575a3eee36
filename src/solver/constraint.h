#pragma once

#include "solver/number_set.h"
#include "term/value.h"

namespace clew {

/// The one form in which the solver keeps conditions: a term, and the numbers that it may be. A loop that
/// compares one term with many numbers thus leaves one constraint.
struct Constraint {
  Term term = nullptr;
  NumberSet allowed;

  /// Whether the term's facts alone make it hold.
  bool is_trivial() const { return allowed == NumberSet(term->facts.min, term->facts.max); }
  Value condition() const;
  bool operator==(const Constraint&) const = default;
};

/// An equivalent constraint on the innermost term that one-to-one and monotone steps lead to:
/// `zext(x) + 3 < 10` becomes x in 0..6. What it allows lies within that term's range.
Constraint peeled(Constraint constraint);

} // namespace clew
