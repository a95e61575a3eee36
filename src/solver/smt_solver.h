#pragma once

#include "solver/smtlib.h"
#include "solver/solver.h"

namespace clew {

/// The last link: a solver that is asked in SMT-LIB. Its budget is the effort of about so many conflicts.
class SmtSolver {
public:
  virtual ~SmtSolver() = default;

  /// Takes the solver at its word.
  Verdict check(std::span<const Value> conditions, uint64_t conflicts = Solver::unlimited);
  /// Sat only with numbers that do satisfy the conditions, which then go into `model`.
  Verdict solve(std::span<const Value> conditions, Model& model, uint64_t conflicts);
  /// Throws an error that says of the solver that it did `what`.
  [[noreturn]] virtual void blame(const std::string& what) const = 0;

protected:
  /// What the solver prints for `script` and, at least if that is satisfiable, for `sequel`. Nothing if it
  /// was stopped.
  virtual std::optional<std::string> run(const std::string& script, const std::string& sequel,
                                         uint64_t conflicts) = 0;

private:
  struct Answer {
    Verdict verdict;
    SmtQuery query;
    std::string rest;
  };
  Answer ask(std::span<const Value> conditions, uint64_t conflicts);

  bool has_float_theory_ = true;
};

} // namespace clew
