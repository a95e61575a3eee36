#pragma once

#include "solver/smt_solver.h"

namespace clew {

/// Z3, which is loaded when the first of these is made. Throws `UserError` if it is not installed.
class Z3 final : public SmtSolver {
public:
  static bool is_installed();

  explicit Z3(const StopFlag& stop);
  Z3(const Z3&) = delete;
  Z3& operator=(const Z3&) = delete;
  ~Z3() override;

  [[noreturn]] void blame(const std::string& what) const override;

private:
  std::optional<std::string> run(const std::string& script, const std::string& sequel,
                                 uint64_t conflicts) override;
  std::string evaluate(const std::string& commands);

  const StopFlag& stop_;
  void* context_;
};

} // namespace clew
