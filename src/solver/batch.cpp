#include "solver/batch.h"

#include "term/evaluation.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace clew {

Batch::Batch(std::span<const Term> roots, std::span<const Term> inputs, const Model& model) {
  struct Use {
    size_t column = 0;
    size_t readers = 0;
    bool varies = false;
  };
  boost::unordered_flat_map<Term, Use> uses;
  uint64_t input_bits = 0;
  size_t column_count = 0;
  for (const Term input : inputs) {
    uses[input] = {column_count++, 1, true};
    input_bits |= input->variable_bits;
  }
  const auto varying = [&](Term term) -> Use* {
    const auto found = uses.find(term);
    return found != uses.end() && found->second.varies ? &found->second : nullptr;
  };
  for (const Term root : roots) {
    walk(
        root, [&](Term term) { return (term->variable_bits & input_bits) == 0 || uses.contains(term); },
        [&](Term term) {
          bool varies = false;
          for (const Term operand : term->children())
            if (Use* use = varying(operand)) ++use->readers, varies = true;
          uses[term].varies = varies;
          if (varies) steps_.push_back({term});
        });
    if (Use* use = varying(root)) ++use->readers;
  }

  // A column is used again once its last reader has run, so a long chain needs only a few.
  std::vector<size_t> free_columns;
  const auto source_of = [&](Term term) {
    const Use* use = varying(term);
    return use ? Source{true, use->column} : Source{false, model.evaluate(term)};
  };
  for (Step& step : steps_) {
    for (unsigned i = 0; i < step.term->arity; ++i) {
      step.operands[i] = source_of(step.term->operands[i]);
      if (Use* use = varying(step.term->operands[i]); use && --use->readers == 0)
        free_columns.push_back(use->column);
    }
    if (free_columns.empty()) free_columns.push_back(column_count++);
    uses[step.term].column = step.column = free_columns.back();
    free_columns.pop_back();
  }
  for (const Term root : roots) results_.push_back(source_of(root));
  columns_.resize(column_count * rows);
}

void Batch::run(size_t count) {
  for (const Step& step : steps_) {
    const auto each_row = [&](auto&& compute) {
      const auto& [x, y, z] = step.operands;
      const uint64_t *a = cell(x, 0), *b = cell(y, 0), *c = cell(z, 0);
      const size_t a_step = x.varies, b_step = y.varies, c_step = z.varies;
      for (uint64_t *out = &columns_[step.column * rows], *end = out + count; out != end;
           ++out, a += a_step, b += b_step, c += c_step)
        *out = compute(*a, *b, *c);
    };
    const Term term = step.term;
    const Operation at = term->operation;
    switch (term->kind == NodeKind::Apply ? at.op : Op::FloatAdd) {
#define CLEW_BATCH_CASE(name, ...)                                                                           \
  case Op::name:                                                                                             \
    each_row([at](uint64_t a, uint64_t b, uint64_t c) {                                                      \
      return evaluate_inline({Op::name, at.width, at.operand_width, at.low_bit}, a, b, c);                   \
    });                                                                                                      \
    break;
      CLEW_INTEGER_OPS(CLEW_BATCH_CASE)
#undef CLEW_BATCH_CASE
    default: each_row([term](uint64_t a, uint64_t b, uint64_t c) { return evaluate_node(term, a, b, c); });
    }
  }
}

} // namespace clew
