#include "solver/problem.h"

#include <algorithm>

namespace clew {

bool Problem::is_solved_by(const Model& model) const {
  const auto holds = [&](const Constraint& constraint) {
    return constraint.allowed.contains(model.evaluate(constraint.term));
  };
  return std::ranges::all_of(domains, holds) && std::all_of(constraints.rbegin(), constraints.rend(), holds);
}

std::vector<Value> Problem::conditions() const {
  std::vector<Value> all;
  for (const auto* group : {&domains, &constraints})
    for (const Constraint& constraint : *group)
      if (!constraint.is_trivial()) all.push_back(constraint.condition());
  return all;
}

uint64_t Problem::hash() const {
  uint64_t sum = 0;
  for (const auto* group : {&domains, &constraints})
    for (const Constraint& constraint : *group) sum += mix(constraint.term->hash, constraint.allowed.hash());
  return sum;
}

} // namespace clew
