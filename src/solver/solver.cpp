#include "solver/solver.h"

#include "solver/chain.h"
#include "solver/path_listing.h"
#include "solver/query_dump.h"

namespace clew {
namespace {

/// Only a query pays for simplifying a term that is deeper than this.
constexpr unsigned shallow = 160;

} // namespace

struct Solver::Parts {
  Parts(TermStore& store, SolverOptions given, const StopFlag& stop)
      : options(std::move(given)), simplifier(store, options.value_sets, stats.simplified),
        chain(options, stop, simplifier, stats) {}

  Verdict add(PathCondition& path, Term condition, uint64_t conflicts);
  Verdict add_and_dump(PathCondition& path, Term condition, uint64_t conflicts);
  void cross_check(const PathCondition& path, Value condition, Verdict verdict);

  SolverOptions options;
  SolverStats stats;
  Simplifier simplifier;
  Chain chain;
  std::vector<Constraint> added;
};

Solver::Solver(TermStore& store, SolverOptions options, const StopFlag& stop)
    : parts_(std::make_unique<Parts>(store, std::move(options), stop)) {}
Solver::~Solver() = default;

void Solver::Parts::cross_check(const PathCondition& path, Value condition, Verdict verdict) {
  if (!options.cross_check || verdict == Verdict::Unknown) return;
  std::vector<Value> conditions = {condition};
  for (const Constraint* constraint : constraints_of(path)) conditions.push_back(constraint->condition());
  const Verdict second = chain.last_link().check(conditions);
  if (second != Verdict::Unknown && second != verdict) chain.last_link().blame("disagrees with Clew");
}

/// Unless the verdict is Sat, `path` is spoilt if its model did not satisfy the condition.
Verdict Solver::Parts::add(PathCondition& path, Term condition, uint64_t conflicts) {
  const bool is_free = path.model().evaluate(condition) != 0, is_deep = condition->height > shallow;
  const Term simpler = is_free && is_deep ? condition : simplifier.simplify(path, condition).term;
  stats.queries += !is_free;
  added.clear();
  if (!simplifier.add(path, {simpler, NumberSet::only(1)}, added)) return Verdict::Unsat;
  if (simpler != condition || is_deep || added.size() != 1) path.note_outcome(condition, true);
  return is_free ? Verdict::Sat : chain.mend(path, added, conflicts);
}

Verdict Solver::Parts::add_and_dump(PathCondition& path, Term condition, uint64_t conflicts) {
  const PathCondition before = path;
  const uint64_t earlier_conflicts = stats.conflicts;
  const auto start = std::chrono::steady_clock::now();
  const Verdict verdict = add(path, condition, conflicts);
  const auto taken = std::chrono::steady_clock::now() - start;
  if (stats.conflicts - earlier_conflicts >= options.slow_query_conflicts)
    dump_query(options.slow_query_folder, before, condition, verdict, taken);
  return verdict;
}

Verdict Solver::assume(PathCondition& path, Value condition, uint64_t conflicts) {
  if (condition.is_concrete()) return condition.is(1) ? Verdict::Sat : Verdict::Unsat;
  tell_watcher(condition, true);
  if (path.model().evaluate(condition) != 0) {
    if (parts_->add(path, condition.term(), conflicts) != Verdict::Sat)
      throw std::logic_error("the solver refutes its own model");
    return Verdict::Sat;
  }
  PathCondition trial = path;
  const Verdict verdict = parts_->options.slow_query_folder.empty()
                              ? parts_->add(trial, condition.term(), conflicts)
                              : parts_->add_and_dump(trial, condition.term(), conflicts);
  parts_->cross_check(path, condition, verdict);
  if (verdict == Verdict::Sat) path = std::move(trial);
  return verdict;
}

std::optional<bool> Solver::decide(const PathCondition& path, Value condition) {
  if (condition.is_concrete()) return condition.is(1);
  tell_watcher(condition, false);
  const Term term = condition.term();
  std::optional<bool> forced = path.outcome(term);
  if (!forced) forced = parts_->simplifier.look_up(path, term);
  if (!forced && term->height <= shallow)
    if (const Value simpler = simplify(path, condition); simpler.is_concrete()) forced = simpler.is(1);
  if (forced && parts_->options.cross_check)
    parts_->cross_check(path, *forced ? ~condition : condition, Verdict::Unsat);
  return forced;
}

Value Solver::simplify(const PathCondition& path, Value value) {
  tell_watcher(value, false);
  return value.is_concrete() ? value : parts_->simplifier.simplify(path, value.term()).term;
}

Value Solver::flatten(const PathCondition& path, Value value) {
  tell_watcher(value, false);
  return value.is_concrete() ? value : parts_->simplifier.flatten(path, value.term());
}

Stride Solver::bounds(const PathCondition& path, Value value) {
  tell_watcher(value, false);
  const Facts facts =
      value.is_concrete() ? value.facts() : parts_->simplifier.simplify(path, value.term()).facts;
  if (facts.is_number()) return {facts.min, facts.max, 1};
  const uint64_t step = uint64_t{1} << std::countr_one(facts.zeros | facts.ones);
  return {facts.min + ((facts.ones - facts.min) & (step - 1)),
          facts.max - ((facts.max - facts.ones) & (step - 1)), step};
}

std::optional<std::vector<uint64_t>> Solver::candidates(const PathCondition& path, Value value,
                                                        size_t limit) {
  tell_watcher(value, false);
  if (value.is_concrete()) return std::vector{value.number()};
  return parts_->simplifier.candidates(path, value.term(), limit);
}

uint64_t Solver::minimize(PathCondition& path, Value value, uint64_t conflicts) {
  const uint64_t least = bounds(path, value).first;
  for (uint64_t low = least, best; low < (best = path.model().evaluate(value));) {
    const uint64_t middle = low == least ? low : low + (best - low) / 2;
    PathCondition trial = path;
    if (assume(trial, ule(value, middle), conflicts) == Verdict::Sat)
      path.edit_model() = trial.model();
    else
      low = middle + 1;
  }
  return path.model().evaluate(value);
}

const SolverStats& Solver::stats() const { return parts_->stats; }

} // namespace clew
