#include "solver/slicer.h"

namespace clew {

const std::vector<Term>& Slicer::variables_of(Term term) {
  const auto [place, is_new] = variables_.try_emplace(term);
  std::vector<Term>& variables = place->second;
  if (!is_new) return variables;
  visited_.clear();
  walk(
      term,
      [&](Term part) {
        if (visited_.has(part) || part->is_constant()) return true;
        if (!part->sole_variable) return false;
        if (!visited_.has(part->sole_variable)) variables.push_back(part->sole_variable);
        visited_.set(part->sole_variable, true);
        return true;
      },
      [&](Term part) { visited_.set(part, true); });
  listed_ += variables.size() + 8;
  return variables;
}

Problem Slicer::slice(const PathCondition& path, Term seed) {
  constexpr size_t most_listed = 4 << 20;
  if (listed_ > most_listed) variables_.clear(), listed_ = 0;
  Problem problem;
  uint64_t bits = 0;
  connects_.clear();
  const auto take = [&](Term term, const NumberSet& allowed) {
    problem.constraints.push_back({term, allowed});
    for (const Term variable : variables_of(term)) {
      if (connects_.has(variable)) continue;
      const bool connects =
          !problem.domains.emplace_back(Constraint{variable, path.domain(variable)}).allowed.is_single();
      connects_.set(variable, connects);
      if (connects) bits |= variable->variable_bits;
    }
  };
  const auto connects = [&](Term variable) { return connects_.has(variable) && connects_[variable]; };

  take(seed, *path.allowed(seed));
  std::vector<const Constraint*> rest = path.compounds();
  std::erase_if(rest, [&](const Constraint* other) { return other->term == seed; });
  // Chains of constraints tend to follow their age, so going back and forth needs few passes.
  for (size_t before = 0; std::exchange(before, problem.domains.size()) != before;) {
    std::ranges::reverse(rest);
    std::erase_if(rest, [&](const Constraint* other) {
      const bool joins = !enabled_ || ((other->term->variable_bits & bits) != 0 &&
                                       std::ranges::any_of(variables_of(other->term), connects));
      if (joins) take(other->term, other->allowed);
      return joins;
    });
  }
  for (auto* group : {&problem.constraints, &problem.domains})
    std::ranges::sort(*group, {}, [](const Constraint& constraint) { return constraint.term->index; });
  return problem;
}

} // namespace clew
