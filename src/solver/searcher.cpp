#include "solver/searcher.h"

#include "solver/named_solver.h"
#include "solver/numeric/searches.h"
#include "solver/z3.h"

namespace clew {
namespace {

constexpr uint64_t most_conflicts = uint64_t{1} << 40;
/// Z3 is seldom the faster at floats, so it gets only those that have resisted this many conflicts.
constexpr uint64_t conflicts_before_z3 = 100'000;

} // namespace

Searcher::Searcher(const SolverOptions& options, const StopFlag& stop, SolverStats& stats)
    : options_(options), stop_(stop), stats_(stats), sat_(stop, stats) {
  if (!options.command.empty()) last_link_ = std::make_unique<NamedSolver>(options.command, stop);
}

SmtSolver& Searcher::last_link() {
  if (!last_link_) last_link_ = std::make_unique<Z3>(stop_);
  return *last_link_;
}

Verdict Searcher::solve(const Problem& problem, Model& model, uint64_t conflicts) {
  if (conflicts == 0) return Verdict::Unknown;
  return options_.command.empty() ? solve_alone(problem, model, conflicts)
                                  : ask_named_solver(problem, model, conflicts);
}

Verdict Searcher::ask_last_link(const Problem& problem, Model& model, uint64_t conflicts) {
  const Verdict verdict = last_link().solve(problem.conditions(), model, conflicts);
  ++stats_.sat_calls;
  if (verdict == Verdict::Unknown) stats_.conflicts += std::min(conflicts, most_conflicts);
  if (verdict == Verdict::Sat)
    for (const auto& [variable, allowed] : problem.domains)
      model.set(variable->variable, allowed.near(model.get(variable->variable)));
  return verdict;
}

/// Clew's own search gets what the solver leaves open, and briefly tests each Unsat.
Verdict Searcher::ask_named_solver(const Problem& problem, Model& model, uint64_t conflicts) {
  const Verdict verdict = ask_last_link(problem, model, conflicts);
  if (verdict == Verdict::Sat) return verdict;
  if (verdict == Verdict::Unknown) return solve_alone(problem, model, conflicts);
  if (solve_alone(problem, model, std::min(conflicts, first_conflicts)) == Verdict::Sat)
    last_link().blame("answered unsat to a query that has a solution");
  return verdict;
}

Verdict Searcher::solve_alone(const Problem& problem, Model& model, uint64_t conflicts) {
  const Survey survey(problem);
  if (!survey.has_floats) return solve_integers(problem, survey, model, conflicts);
  // No one search settles all floats, so without a limit they take ever longer turns.
  const bool is_unlimited = conflicts > most_conflicts;
  for (uint64_t turn = is_unlimited ? first_conflicts : conflicts;;
       turn = std::min(4 * turn, most_conflicts)) {
    const Verdict verdict = solve_floats(problem, survey, model, turn);
    if (verdict != Verdict::Unknown || !is_unlimited || stop_.raised()) return verdict;
  }
}

Verdict Searcher::solve_integers(const Problem& problem, const Survey& survey, Model& model,
                                 uint64_t conflicts) {
  // Trying every assignment can be over before a circuit of many products has even been built.
  const uint64_t building = 2 * survey.product_gates / gates_a_conflict;
  if (const uint64_t trying =
          building == 0 ? 1 : enumeration_cost(problem, model) / operations_a_conflict + 1;
      trying <= building) {
    if (const Verdict tried = try_assignments(problem, model, trying); tried != Verdict::Unknown) {
      stats_.conflicts += trying;
      return tried;
    }
  }
  Verdict verdict = blast(problem, model, conflicts);
  if (verdict == Verdict::Unknown && options_.numeric_search) {
    const uint64_t work = std::min(conflicts, most_conflicts) * operations_a_conflict / 2;
    verdict = NumericSearch{problem, survey, model, stop_}.descend(work, work);
  }
  return verdict == Verdict::Unknown ? try_assignments(problem, model, conflicts) : verdict;
}

Verdict Searcher::solve_floats(const Problem& problem, const Survey& survey, Model& model,
                               uint64_t conflicts) {
  const uint64_t work = conflicts * operations_a_conflict;
  NumericSearch search{problem, survey, model, stop_};
  Verdict verdict = Verdict::Unknown;
  const auto attempt = [&](bool applies, auto&& link) {
    if (applies && verdict == Verdict::Unknown && !stop_.raised()) verdict = link();
  };
  const bool searches = options_.numeric_search;
  attempt(searches, [&] { return search.bisect(conflicts / 2, work); });
  attempt(searches, [&] { return search.linearise(work); });
  attempt(searches, [&] { return search.descend(conflicts / 32, work); });
  attempt(enumeration_cost(problem, model) <= work,
          [&] { return try_assignments(problem, model, conflicts); });
  attempt(survey.gates <= conflicts * gates_a_conflict || !searches,
          [&] { return blast_floats(problem, survey.gates, model, conflicts); });
  attempt(searches, [&] { return search.descend(conflicts, work / 3); });
  attempt(searches, [&] { return search.bisect(work, work / 3); });
  attempt(true, [&] { return try_assignments(problem, model, conflicts / 8); });
  attempt(conflicts >= conflicts_before_z3 && options_.bit_blaster && options_.command.empty() &&
              survey.gates <= conflicts && Z3::is_installed(),
          [&] { return ask_last_link(problem, model, conflicts); });
  stats_.conflicts += search.spent / operations_a_conflict;
  return verdict;
}

/// Floats make large circuits, in which each conflict counts as several.
Verdict Searcher::blast_floats(const Problem& problem, uint64_t gates, Model& model, uint64_t conflicts) {
  constexpr uint64_t usual_gates = 12'000;
  const uint64_t weight = options_.bit_blaster ? 1 + gates / usual_gates : 1, before = stats_.conflicts;
  const Verdict verdict = blast(problem, model, conflicts / weight + 1);
  stats_.conflicts += (stats_.conflicts - before) * (weight - 1) + gates / gates_a_conflict;
  return verdict;
}

Verdict Searcher::blast(const Problem& problem, Model& model, uint64_t conflicts) {
  if (!options_.bit_blaster)
    return options_.command.empty() ? ask_last_link(problem, model, conflicts) : Verdict::Unknown;
  return sat_.solve(problem, model, conflicts);
}

/// What is hard for SAT, such as a hash, may still have few inputs or many solutions.
Verdict Searcher::try_assignments(const Problem& problem, Model& model, uint64_t conflicts) {
  if (!options_.value_sets) return Verdict::Unknown;
  return enumerate(problem, model, std::min(conflicts, most_conflicts) * operations_a_conflict, stop_);
}

} // namespace clew
