#pragma once

#include "solver/numeric/survey.h"
#include "solver/sat.h"
#include "solver/smt_solver.h"

namespace clew {

/// The links that search, for the problems that reasoning has left.
class Searcher {
public:
  Searcher(const SolverOptions& options, const StopFlag& stop, SolverStats& stats);

  /// Changes the problem's variables in `model` if it succeeds.
  Verdict solve(const Problem& problem, Model& model, uint64_t conflicts);
  /// The solver that the user has named, or else Z3.
  SmtSolver& last_link();

private:
  Verdict ask_last_link(const Problem& problem, Model& model, uint64_t conflicts);
  Verdict ask_named_solver(const Problem& problem, Model& model, uint64_t conflicts);
  Verdict solve_alone(const Problem& problem, Model& model, uint64_t conflicts);
  Verdict solve_integers(const Problem& problem, const Survey& survey, Model& model, uint64_t conflicts);
  Verdict solve_floats(const Problem& problem, const Survey& survey, Model& model, uint64_t conflicts);
  Verdict blast_floats(const Problem& problem, uint64_t gates, Model& model, uint64_t conflicts);
  Verdict blast(const Problem& problem, Model& model, uint64_t conflicts);
  Verdict try_assignments(const Problem& problem, Model& model, uint64_t conflicts);

  const SolverOptions& options_;
  const StopFlag& stop_;
  SolverStats& stats_;
  SatLink sat_;
  std::unique_ptr<SmtSolver> last_link_;
};

} // namespace clew
