#pragma once

#include "solver/batch.h"
#include "solver/problem.h"

namespace clew {

/// Tells how far the constraints of a problem are from holding, as about the number of bits that are wrong.
class Distances {
public:
  explicit Distances(const Problem& problem);

  /// What the batch must compute.
  std::span<const Term> roots() const { return roots_; }
  /// The constraints that can fail.
  size_t count() const { return tops_.size(); }
  Term term(size_t which) const { return goals_[tops_[which]].constraint.term; }
  /// 0 exactly if the constraint holds.
  double of(size_t which, const Batch& batch, size_t row) const {
    return of(goals_[tops_[which]], batch, row);
  }

private:
  enum class Kind : uint8_t { Both, Either, Integer, Float, Comparison };
  struct Goal {
    Constraint constraint;
    Kind kind;
    size_t first, second; ///< of Both and Either, two goals; of the others, `first` is a root
  };

  size_t add(Constraint constraint, unsigned depth);
  double of(const Goal& goal, const Batch& batch, size_t row) const;

  std::vector<Goal> goals_;
  std::vector<size_t> tops_;
  std::vector<Term> roots_;
};

} // namespace clew
