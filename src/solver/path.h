#pragma once

#include "term/model.h"
#include "term/relocator.h"

#include <vector>

namespace clew {

/// The conditions that a path has met, with a model that satisfies them all. Copying takes constant
/// time. Only a `Solver` adds to it.
class PathCondition {
public:
  const Model& model() const { return model_; }
  /// Conditions whose conjunction is the path condition.
  std::vector<Term> constraints() const;
  void relocate(Relocator& relocator);

private:
  friend class Solver;
  Model model_;
  PersistentMap<Term> constraints_;
};

} // namespace clew
