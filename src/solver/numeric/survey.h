#pragma once

#include "solver/problem.h"

namespace clew {

/// Variables that the program has joined into one number, such as the four bytes of a float.
struct InputWord {
  struct Field {
    const Constraint* domain;
    unsigned low_bit;
  };
  Term term;
  std::vector<Field> fields; ///< the most significant first
  bool is_float = false;
};

/// What the searches need to know about a problem.
struct Survey {
  explicit Survey(const Problem& problem);

  bool has_floats = false;
  uint64_t size = 0;            ///< in terms
  uint64_t gates = 0;           ///< of the floating-point terms
  std::vector<InputWord> words; ///< each variable is in one
  std::vector<double> numbers;  ///< that the operations mention
};

} // namespace clew
