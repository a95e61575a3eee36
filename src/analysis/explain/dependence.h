#pragma once

#include "analysis/explain/explain.h"
#include "term/model.h"
#include "term/walk.h"

namespace clew {

/// Finds the parts of an answer that terms come from.
class Dependence {
public:
  Dependence(const Launch& answer, const Model& model) : answer_(answer), model_(model) {}

  /// With `searches`, a word that is compared with zero only counts up to its lowest one. Libraries search
  /// many bytes at once so, and do not care for those after the first hit.
  std::vector<Explanation::Reading> readings(std::span<const Term> terms, bool searches);

private:
  std::vector<Term> variables_of(std::span<const Term> terms, bool searches);

  const Launch& answer_;
  const Model& model_;
  TermNotes<uint64_t> visited_; ///< bits
};

} // namespace clew
