#include "solver/sat.h"

namespace clew {

bool SatLink::suits_shared_circuit(std::span<const Term> conditions) {
  if (!shared_) return false;
  size_t needed = 0, known = 0;
  counted_.clear();
  for (const Term condition : conditions)
    walk(
        condition, [&](Term term) { return counted_.has(term); },
        [&](Term term) {
          counted_.set(term, true);
          ++needed;
          known += shared_->knows(term);
        });
  // Every search must give a value to the gates that it does not need, too.
  return 2 * known >= needed && shared_->term_count() <= 3 * needed + 50;
}

Verdict SatLink::search(Blaster& blaster, const Problem& problem, Model& model,
                        std::span<const Term> assumptions, uint64_t conflicts) {
  const uint64_t before = blaster.circuit().conflicts();
  const Verdict verdict = blaster.solve(assumptions, conflicts);
  ++stats_.sat_calls;
  stats_.conflicts += blaster.circuit().conflicts() - before;
  if (verdict != Verdict::Sat) return verdict;
  Model found = model;
  for (const Constraint& domain : problem.domains)
    found.set(domain.term->variable, domain.allowed.near(blaster.number_of(domain.term).value_or(0)));
  if (blaster.has_opaque_terms() && !problem.is_solved_by(found)) return Verdict::Unknown;
  model = std::move(found);
  return verdict;
}

Verdict SatLink::solve(const Problem& problem, Model& model, uint64_t conflicts) {
  std::vector<Term> conditions;
  for (const Value condition : problem.conditions()) {
    if (condition.is(0)) return Verdict::Unsat;
    if (condition.is_symbolic()) conditions.push_back(condition.term());
  }
  if (!suits_shared_circuit(conditions)) shared_ = std::make_unique<Blaster>(stop_);
  const Verdict verdict = search(*shared_, problem, model, conditions, std::min(conflicts, first_conflicts));
  if (verdict != Verdict::Unknown || conflicts <= first_conflicts) return verdict;

  // The SAT solver can simplify much more with facts than with assumptions.
  Blaster alone(stop_);
  for (const Term condition : conditions) alone.require(condition);
  return search(alone, problem, model, {}, conflicts);
}

} // namespace clew
