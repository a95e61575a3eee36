#pragma once

#include "solver/solver.h"

namespace clew {

/// Z3, which is loaded when the first of these is made. Throws `UserError` if it is not installed.
class Z3 {
public:
  explicit Z3(const StopFlag& stop);
  Z3(const Z3&) = delete;
  Z3& operator=(const Z3&) = delete;
  ~Z3();

  Verdict check(std::span<const Value> conditions);
  /// After Sat, for a variable of the conditions.
  uint64_t number_of(Term variable);

private:
  std::string run(const std::string& script);

  const StopFlag& stop_;
  void* context_;
};

} // namespace clew
