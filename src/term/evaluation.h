#pragma once

#include "op/evaluate.h"
#include "term/walk.h"

namespace clew {

/// The numbers that terms come to under the model that was last used.
struct EvaluationCache {
  uint64_t model_version = 0;
  TermNotes<uint64_t> numbers;
};

/// A number that no other call in this process returns, to name a state of some persistent structure.
uint64_t fresh_version();

/// What a term other than a variable comes to, given the numbers of its operands.
inline uint64_t evaluate_node(Term term, uint64_t a, uint64_t b, uint64_t c) {
  if (term->kind == NodeKind::Apply) return evaluate(term->operation, a, b, c);
  return term->is_constant() ? term->number : term->table->at(a);
}

} // namespace clew
