#include "solver/solver.h"

#include "solver/blaster.h"
#include "term/walk.h"

namespace clew {

std::vector<Term> PathCondition::constraints() const {
  std::vector<Term> all;
  constraints_.for_each([&](Term term) { all.push_back(term); });
  return all;
}

void PathCondition::relocate(Relocator& relocator) {
  model_.relocate(relocator);
  constraints_.relocate(relocator, [&](Term& term) { term = relocator.copy(term); });
}

struct Solver::Parts {
  const StopFlag& stop;
  SolverStats stats;
  TermNotes<bool> seen;
};

Solver::Solver(TermStore&, SolverOptions, const StopFlag& stop) : parts_(new Parts{stop}) {}
Solver::~Solver() = default;

Verdict Solver::assume(PathCondition& path, Value condition, uint64_t conflicts) {
  if (const auto known = decide(path, condition)) return *known ? Verdict::Sat : Verdict::Unsat;
  if (path.model_.evaluate(condition) == 0) {
    std::vector<Term> all = path.constraints();
    all.push_back(condition.term());
    Blaster blaster(parts_->stop);
    const Verdict verdict = blaster.solve(all, conflicts);
    if (verdict != Verdict::Sat) return verdict;
    parts_->seen.clear();
    for (const Term root : all)
      walk(
          root, [&](Term term) { return parts_->seen.has(term); },
          [&](Term term) {
            parts_->seen.set(term, true);
            if (term->is_variable()) path.model_.set(term->variable, blaster.number_of(term).value_or(0));
          });
  }
  path.constraints_.edit(condition.term()->hash) = condition.term();
  return Verdict::Sat;
}

std::optional<bool> Solver::decide(const PathCondition& path, Value condition) {
  if (condition.is_concrete()) return condition.is(1);
  if (path.constraints_.find(condition.term()->hash)) return true;
  if (path.constraints_.find((~condition).term()->hash)) return false;
  return std::nullopt;
}

Value Solver::simplify(const PathCondition&, Value value) { return value; }
Stride Solver::bounds(const PathCondition&, Value value) { return {value.facts().min, value.facts().max, 1}; }

std::optional<std::vector<uint64_t>> Solver::candidates(const PathCondition&, Value value, size_t limit) {
  const Facts facts = value.facts();
  if (facts.max - facts.min >= limit) return std::nullopt;
  std::vector<uint64_t> numbers;
  for (uint64_t i = 0; i <= facts.max - facts.min; ++i) numbers.push_back(facts.min + i);
  return numbers;
}

uint64_t Solver::minimize(PathCondition& path, Value value, uint64_t conflicts) {
  for (uint64_t low = 0, best; low < (best = path.model_.evaluate(value));) {
    const uint64_t middle = low + (best - low) / 2;
    PathCondition trial = path;
    if (assume(trial, ule(value, middle), conflicts) == Verdict::Sat)
      path.model_ = trial.model_;
    else
      low = middle + 1;
  }
  return path.model_.evaluate(value);
}

const SolverStats& Solver::stats() const { return parts_->stats; }

} // namespace clew
