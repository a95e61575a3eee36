#include "solver/named_solver.h"

#include "base/error.h"
#include "base/text.h"
#include "solver/child.h"

#include <algorithm>
#include <filesystem>

namespace clew {

NamedSolver::NamedSolver(const std::string& command, const StopFlag& stop)
    : words_(parse_command(command)), stop_(stop) {
  // Without this, Z3 does not read standard input.
  if (words_.size() == 1 && std::filesystem::path(words_[0]).filename() == "z3") words_.emplace_back("-in");
}

void NamedSolver::blame(const std::string& what) const {
  throw UserError("the solver \"{}\" {}", escaped(words_[0]), what);
}

/// Unsat cannot always be checked, so the solver must first show that it does not say so to everything.
bool NamedSolver::passes_trial(uint64_t conflicts) {
  TermStore store;
  const Value x = store.variable(0, 8);
  const Value conditions[] = {eq(x * x, 49)};
  Model model;
  is_tried_ = true;
  const Verdict verdict = solve(conditions, model, conflicts);
  if (verdict == Verdict::Unsat) blame("answered unsat to a query that has a solution");
  return is_tried_ = verdict == Verdict::Sat;
}

std::optional<std::string> NamedSolver::run(const std::string& script, const std::string& sequel,
                                            uint64_t conflicts) {
  if (!is_tried_ && !passes_trial(conflicts)) return std::nullopt;
  // SMT-LIB has no measure of effort that solvers agree on, so this one budget is read from the clock.
  const std::chrono::milliseconds patience(std::clamp<uint64_t>(conflicts, 500, low_mask(40)));
  return run_child(words_, script + sequel + "(exit)\n", patience, stop_);
}

} // namespace clew
