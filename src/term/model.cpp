#include "term/model.h"

#include "term/evaluation.h"
#include "term/store.h"

#include <atomic>

namespace clew {

uint64_t fresh_version() {
  // Threads take versions in blocks, so that they seldom touch the shared counter.
  constexpr uint64_t block_size = uint64_t{1} << 20;
  static std::atomic<uint64_t> next_block{block_size};
  thread_local uint64_t next = 0;
  if (next % block_size == 0) next = next_block.fetch_add(block_size, std::memory_order_relaxed);
  return next++;
}

uint64_t Model::get(VariableId variable) const {
  const uint64_t* number = numbers_.find(variable);
  return number ? *number : 0;
}

void Model::set(VariableId variable, uint64_t number) {
  if (get(variable) == number) return;
  numbers_.edit(variable) = number;
  version_ = fresh_version();
}

uint64_t Model::evaluate(Value value) const {
  if (value.is_concrete()) return value.number();
  EvaluationCache& cache = value.term()->store().evaluation_cache();
  TermNotes<uint64_t>& numbers = cache.numbers;
  if (std::exchange(cache.model_version, version_) != version_) numbers.clear();

  const auto compute = [&](Term term) {
    if (term->is_variable()) return get(term->variable) & low_mask(term->width());
    uint64_t operands[3] = {};
    for (unsigned i = 0; i < term->arity; ++i) operands[i] = numbers[term->operands[i]];
    return evaluate_node(term, operands[0], operands[1], operands[2]);
  };
  walk(
      value.term(), [&](Term term) { return numbers.has(term); },
      [&](Term term) { numbers.set(term, compute(term)); });
  return numbers[value.term()];
}

void Model::relocate(Relocator& relocator) {
  numbers_.relocate(relocator, [](uint64_t&) {});
}

} // namespace clew
