#include "solver/chain.h"

#include "solver/lattice.h"

namespace clew {
namespace {

constexpr uint64_t small_enumeration = 1 << 20, least_lattice_steps = 5000;

void copy_numbers(const Problem& problem, const Model& from, Model& to) {
  for (const Constraint& domain : problem.domains)
    to.set(domain.term->variable, from.get(domain.term->variable));
}

std::vector<Constraint> copies(const std::vector<const Constraint*>& constraints) {
  std::vector<Constraint> all;
  all.reserve(constraints.size());
  for (const Constraint* constraint : constraints) all.push_back(*constraint);
  return all;
}

} // namespace

Verdict Chain::mend(PathCondition& path, std::span<const Constraint> added, Effort effort) {
  uint64_t moved_bits = 0;
  std::vector<Term> suspects;
  for (const Constraint& constraint : added) {
    const Term term = constraint.term;
    if (!term->is_variable()) {
      suspects.push_back(term);
    } else if (const uint64_t number = path.model().evaluate(term); !constraint.allowed.contains(number)) {
      path.edit_model().set(term->variable, path.allowed(term)->near(number));
      moved_bits |= term->variable_bits;
    }
  }
  if ((moved_bits & path.compound_bits()) != 0)
    for (const Constraint* compound : path.compounds())
      if ((compound->term->variable_bits & moved_bits) != 0) suspects.push_back(compound->term);

  for (const Term suspect : suspects) {
    if (path.allowed(suspect)->contains(path.model().evaluate(suspect))) continue;
    const Verdict verdict = solve(slicer_.slice(path, suspect), path, effort);
    if (verdict != Verdict::Sat) return verdict;
  }
  return Verdict::Sat;
}

/// The order of the links.
Verdict Chain::solve(const Problem& problem, PathCondition& path, Effort effort) {
  if (stop_.raised()) return Verdict::Unknown;
  if (effort.stage == Stage::Whole) return solve_whole(problem, path, effort.conflicts);
  Model& model = path.edit_model();
  if (options_.value_sets && enumeration_cost(problem, model) <= small_enumeration)
    return enumerate(problem, model, small_enumeration, stop_);
  Deduction found;
  if (options_.algebra && effort.stage == Stage::Propagated) {
    if (const Verdict verdict = solve_parities(problem, model, stop_); verdict != Verdict::Unknown)
      return verdict;
    found = solve_linear(problem, path, simplifier_, stop_);
  }
  const auto succeeds = [&](std::span<const Value> guess, Stage stage) {
    constexpr uint64_t conflicts_for_a_guess = 200;
    return !guess.empty() &&
           solve_with(problem, guess, false, path, {conflicts_for_a_guess, stage}) == Verdict::Sat;
  };
  if (found.is_impossible) return Verdict::Unsat;
  if (succeeds(found.simple_case, Stage::Propagated) || succeeds(found.guess, Stage::Deduced))
    return Verdict::Sat;
  if (options_.value_sets && (found.seek_guess || found.implied.empty()))
    if (const Verdict verdict = byte_search_.solve(problem, path, effort.conflicts);
        verdict != Verdict::Unknown)
      return verdict;
  if (found.seek_guess) {
    // A program's queries tend to be alike, so each failure halves the steps, but not for good.
    constexpr unsigned failures_a_round = 16;
    const uint64_t steps =
        std::max(most_lattice_steps >> lattice_failures_ % failures_a_round, least_lattice_steps);
    const bool has_helped = succeeds(found.seek_guess(steps), Stage::Deduced);
    lattice_failures_ = has_helped ? 0 : lattice_failures_ + 1;
    if (has_helped) return Verdict::Sat;
  }
  if (!found.implied.empty())
    return solve_with(problem, found.implied, true, path, {effort.conflicts, Stage::Deduced});
  return searcher_.solve(problem, model, effort.conflicts);
}

Verdict Chain::solve_whole(const Problem& problem, PathCondition& path, uint64_t conflicts) {
  if (const std::optional<Verdict> known =
          options_.caches ? recall(problem, path.edit_model()) : std::nullopt)
    return *known;
  if (conflicts > first_conflicts) lattice_failures_ = 0;
  Verdict verdict = options_.value_sets ? move_one_variable(problem, path.edit_model()) : Verdict::Unknown;
  if (verdict == Verdict::Unknown && options_.algebra && move_wide_variable(problem, path))
    verdict = Verdict::Sat;
  if (verdict == Verdict::Unknown)
    verdict = options_.algebra ? solve_with(problem, {}, true, path, {conflicts, Stage::Propagated})
                               : solve(problem, path, {conflicts, Stage::Propagated});
  if (verdict == Verdict::Sat && !problem.is_solved_by(path.model()))
    throw std::logic_error("the solver's model does not satisfy its query");
  if (verdict == Verdict::Unknown || !options_.caches) return verdict;

  constexpr size_t most_cached = 100'000;
  cached_constraints_ += problem.constraints.size() + problem.domains.size();
  if (cached_constraints_ > most_cached) answers_.clear(), cached_constraints_ = 0;
  if (verdict == Verdict::Sat) last_model_ = path.model();
  answers_[problem.hash()] = {problem, verdict == Verdict::Sat ? std::optional(path.model()) : std::nullopt};
  return verdict;
}

std::optional<Verdict> Chain::recall(const Problem& problem, Model& model) {
  const auto found = answers_.find(problem.hash());
  const bool is_known = found != answers_.end() && found->second.problem == problem;
  if (is_known && !found->second.model) return Verdict::Unsat;
  if (!is_known && !problem.is_solved_by(last_model_)) return std::nullopt;
  copy_numbers(problem, is_known ? *found->second.model : last_model_, model);
  return Verdict::Sat;
}

/// With the other variables as they are, the rewrites can often solve for the last wide one.
bool Chain::move_wide_variable(const Problem& problem, PathCondition& path) {
  const auto is_wide = [](const Constraint& domain) { return domain.allowed.size() > 256; };
  const auto moved = std::find_if(problem.domains.rbegin(), problem.domains.rend(), is_wide);
  if (moved == problem.domains.rend() || problem.domains.size() == 1) return false;
  std::vector<Value> pins;
  for (const Constraint& domain : problem.domains)
    if (&domain != &*moved) pins.push_back(eq(Value(domain.term), path.model().evaluate(domain.term)));
  return solve_with(problem, pins, false, path, {0, Stage::Deduced}) == Verdict::Sat;
}

/// An equivalent path condition in which each constraint is simplified by the ones below it. What gets
/// pinned thus turns into a number, and the rewrites undo the steps above it. Nothing if that shows a
/// contradiction.
std::optional<PathCondition> Chain::propagate(Problem problem, std::span<const Value> extra) {
  constexpr unsigned most_passes = 16;
  std::vector<Constraint> added;
  for (unsigned pass = 1;; ++pass) {
    PathCondition local;
    for (const Constraint& domain : problem.domains) local.narrow(domain);
    for (const Value condition : std::exchange(extra, {}))
      if (condition.is_concrete() ? condition.is(0)
                                  : !simplifier_.add(local, {condition.term(), NumberSet::only(1)}, added))
        return std::nullopt;
    std::ranges::stable_sort(problem.constraints, {},
                             [](const Constraint& constraint) { return constraint.term->height; });
    const auto pinned_variables = [&] {
      return std::ranges::count_if(local.domains(),
                                   [](const Constraint* domain) { return domain->allowed.is_single(); });
    };
    const auto pinned_before = pinned_variables();
    for (const auto& [term, allowed] : problem.constraints) {
      Constraint simpler{simplifier_.simplify(local, term).term, allowed};
      if (allowed.is_single())
        simpler = {eq(Value(simpler.term), allowed.min()).term_in(term->store()), NumberSet::only(1)};
      const uint32_t pins = local.pins();
      if (!simplifier_.add(local, std::move(simpler), added)) return std::nullopt;
      if (local.pins() == pins || stop_.raised()) simplifier_.carry_over(local);
    }
    if (pass == most_passes || local.compound_bits() == 0 || pinned_variables() == pinned_before ||
        stop_.raised())
      return local;
    problem = {copies(local.compounds()), copies(local.domains())};
  }
}

/// Solves the problem together with the `extra` conditions.
Verdict Chain::solve_with(const Problem& problem, std::span<const Value> extra, bool are_implied,
                          PathCondition& path, Effort effort) {
  std::optional<PathCondition> local = propagate(problem, extra);
  if (!local) return Verdict::Unsat;
  local->edit_model() = path.model();
  std::vector<Constraint> all = copies(local->domains());
  for (const Constraint* compound : local->compounds()) all.push_back(*compound);
  const Verdict verdict = mend(*local, all, effort);
  if (verdict != Verdict::Sat) return verdict;
  copy_numbers(problem, local->model(), path.edit_model());
  if (are_implied)
    for (const Constraint* domain : local->domains()) path.narrow(*domain);
  return verdict;
}

} // namespace clew
