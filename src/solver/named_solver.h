#pragma once

#include "solver/smt_solver.h"

namespace clew {

/// The program of `SolverOptions::command`, started anew for each query. Its faults are `UserError`s.
class NamedSolver final : public SmtSolver {
public:
  NamedSolver(const std::string& command, const StopFlag& stop);

  [[noreturn]] void blame(const std::string& what) const override;

private:
  std::optional<std::string> run(const std::string& script, const std::string& sequel,
                                 uint64_t conflicts) override;
  bool passes_trial(uint64_t conflicts);

  std::vector<std::string> words_;
  const StopFlag& stop_;
  bool is_tried_ = false;
};

} // namespace clew
