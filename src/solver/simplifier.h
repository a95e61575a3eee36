#pragma once

#include "solver/value_sets.h"
#include "term/store.h"
#include "term/walk.h"

namespace clew {

/// What a path's constraints say about terms without any search.
class Simplifier {
public:
  /// Counts in `simplified` the terms that it works out.
  Simplifier(TermStore& store, bool value_sets, uint64_t& simplified)
      : store_(store), sets_(value_sets), simplified_(simplified) {}

  struct Simplified {
    Term term;
    Facts facts;
  };
  Simplified simplify(const PathCondition& path, Term term);
  /// Whether the constraint on the condition's innermost term settles it.
  std::optional<bool> look_up(const PathCondition& path, Term condition);
  /// As `Solver::candidates`.
  std::optional<std::vector<uint64_t>> candidates(const PathCondition& path, Term term, size_t limit);

  /// As `Solver::flatten`.
  Value flatten(const PathCondition& path, Term term);

  /// Narrows `path` by `constraint`, in as many pieces as that splits into, and appends those to `added`.
  /// False if they plainly contradict it. The model is not mended.
  bool add(PathCondition& path, Constraint constraint, std::vector<Constraint>& added);
  /// Keeps what is known for `path`, which has only gained constraints since the last call. That is
  /// sound and saves time, but misses what follows from the new ones.
  void carry_over(const PathCondition& path) { version_ = path.version(); }

private:
  Term compare_arms(const PathCondition& path, Term comparison, unsigned depth);
  Simplified known(const PathCondition& path, Term term) const;
  Simplified work_out(const PathCondition& path, Term term);
  std::optional<std::vector<uint64_t>> list_by_structure(const PathCondition& path, Term term, size_t limit,
                                                         unsigned& steps);

  TermStore& store_;
  ValueSets sets_;
  uint64_t& simplified_;
  uint64_t version_ = 0;
  TermNotes<Simplified> notes_;
  ConstraintPool pool_;
};

} // namespace clew
