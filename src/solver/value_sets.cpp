#include "solver/value_sets.h"

#include "solver/batch.h"

#include <algorithm>

namespace clew {
namespace {

std::vector<uint64_t> evaluate_over(Term term, const NumberSet& domain) {
  Batch batch({&term, 1}, {&term->sole_variable, 1}, Model());
  std::vector<uint64_t> results(domain.size());
  for (size_t done = 0; done < results.size(); done += Batch::rows) {
    const size_t count = std::min(Batch::rows, results.size() - done);
    for (size_t row = 0; row < count; ++row) batch.input(0, row) = domain.at(done + row);
    batch.run(count);
    for (size_t row = 0; row < count; ++row) results[done + row] = batch.result(0, row);
  }
  return results;
}

} // namespace

std::optional<std::vector<uint64_t>> ValueSets::image(const PathCondition& path, Term term, size_t limit) {
  const Term variable = term->sole_variable;
  if (!enabled_ || !variable) return std::nullopt;
  const NumberSet domain = path.domain(variable);
  if (domain.size() > limit) return std::nullopt;
  if (variable->width() > 8) return evaluate_over(term, domain);

  constexpr size_t most_images = 4096;
  if (byte_images_.size() > most_images) byte_images_.clear();
  std::vector<uint64_t>& whole = byte_images_[term];
  if (whole.empty()) whole = evaluate_over(term, {0, low_mask(variable->width())});
  std::vector<uint64_t> results;
  for (const auto [first, last] : domain.intervals())
    results.insert(results.end(), &whole[first], &whole[last] + 1);
  return results;
}

/// Works for a variable of any width, through logic and choices.
std::optional<NumberSet> ValueSets::solve_by_cases(Constraint constraint, unsigned& steps) {
  constraint = peeled(std::move(constraint));
  const Term term = constraint.term;
  if (constraint.is_trivial()) return NumberSet(0, ~uint64_t{0});
  if (term->is_variable() || constraint.allowed.empty()) return std::move(constraint.allowed);
  const bool is_logic = term->width() == 1 && (term->is(Op::And) || term->is(Op::Or));
  if ((!is_logic && !term->is(Op::Ite)) || steps == 0) return std::nullopt;
  --steps;
  const auto solve = [&](unsigned operand, const NumberSet& allowed) {
    return solve_by_cases({term->operands[operand], allowed}, steps);
  };
  const auto second = solve(1, constraint.allowed);
  const auto first = second ? solve(0, is_logic ? constraint.allowed : NumberSet::only(1)) : std::nullopt;
  if (!first) return std::nullopt;
  if (is_logic)
    return term->is(Op::And) == constraint.allowed.contains(1) ? *first & *second : *first | *second;
  const auto third = solve(2, constraint.allowed);
  return third ? std::optional((*first & *second) | (first->complement(64) & *third)) : std::nullopt;
}

Constraint ValueSets::peel(Constraint constraint) {
  const Term term = constraint.term;
  if (term->width() != 1 || !constraint.allowed.is_single() || constraint.allowed.min() != 1)
    return peeled(std::move(constraint));
  auto& [condition, known] = peeled_[term->index % peeled_.size()];
  if (std::exchange(condition, term) != term) known = peeled(std::move(constraint));
  return known;
}

Constraint ValueSets::reduce(const PathCondition& path, Constraint constraint) {
  constraint = peel(std::move(constraint));
  const Term variable = constraint.term->sole_variable;
  if (!enabled_ || !variable || constraint.term == variable || constraint.allowed.empty() ||
      constraint.is_trivial())
    return constraint;
  const NumberSet domain = path.domain(variable);
  unsigned steps = 16;
  if (const auto solved = solve_by_cases(constraint, steps)) return {variable, *solved & domain};
  const auto results = image(path, constraint.term, Batch::rows);
  if (!results) return constraint;
  NumberSet kept;
  auto result = results->begin();
  for (const auto [first, last] : domain.intervals())
    for (const auto start = result, end = start + (last - first + 1); result != end;) {
      const auto is_allowed = [&](uint64_t number) { return constraint.allowed.contains(number); };
      const auto run = std::find_if(result, end, is_allowed);
      result = std::find_if_not(run, end, is_allowed);
      if (run != end) kept.append(first + (run - start), first + (result - start - 1));
    }
  return {variable, std::move(kept)};
}

} // namespace clew
