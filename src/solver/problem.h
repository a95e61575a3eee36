// What the links of the solver chain work on, and the links that keep no state.
#pragma once

#include "solver/budget.h"
#include "solver/solver.h"

namespace clew {

/// Compound constraints that share variables, and the domains of all those variables.
struct Problem {
  std::vector<Constraint> constraints;
  std::vector<Constraint> domains;

  bool is_solved_by(const Model& model) const;
  std::vector<Value> conditions() const;
  uint64_t hash() const;
  bool operator==(const Problem&) const = default;
};

/// What algebra finds out about a problem.
struct Deduction {
  bool is_impossible = false;
  std::vector<Value> implied;     ///< conditions that follow
  std::vector<Value> simple_case; ///< conditions under which the problem would suit algebra better
  std::vector<Value> guess;       ///< conditions that together may well lead to a solution
  /// Where there is no guess yet, this may find one. It takes so many steps of a search.
  std::function<std::vector<Value>(uint64_t steps)> seek_guess;
};

// These change the problem's variables in `model`, and only if they succeed.

/// Tries every value of one variable, with the others left as they are. Never Unsat.
Verdict move_one_variable(const Problem& problem, Model& model);
/// The operations that trying all assignments would take, roughly.
uint64_t enumeration_cost(const Problem& problem, const Model& model);
/// Tries all assignments if that takes at most `work` operations, and otherwise random ones.
Verdict enumerate(const Problem& problem, Model& model, uint64_t work, const StopFlag& stop);
/// Gaussian elimination on the bits of constraints that are made of XORs and shifts.
Verdict solve_parities(const Problem& problem, Model& model, const StopFlag& stop);

class Simplifier;
/// Elimination modulo 2^n on the constraints that are sums of multiples. `path` holds the problem.
Deduction solve_linear(const Problem& problem, const PathCondition& path, Simplifier& simplifier,
                       const StopFlag& stop);

} // namespace clew
