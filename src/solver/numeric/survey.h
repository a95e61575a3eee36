#pragma once

#include "solver/problem.h"

#include <bit>

namespace clew {

/// Variables that the program has joined into one number: the four bytes of a float, say, or decimal digits.
struct InputWord {
  struct Field {
    const Constraint* domain;
    unsigned low_bit = 0;
    uint64_t power_of_ten = 0; ///< if it is a digit

    /// What the variable is if the word is `number`.
    uint64_t part_of(uint64_t number) const {
      return power_of_ten != 0 ? '0' + number / power_of_ten % 10
                               : number >> low_bit & low_mask(domain->term->width());
    }
  };
  Term term;
  std::vector<Field> fields; ///< the most significant first
  bool is_float = false;

  bool is_decimal() const { return fields[0].power_of_ten != 0; }
  uint64_t largest() const {
    return is_decimal() ? 10 * fields[0].power_of_ten - 1 : low_mask(term->width());
  }
  unsigned width() const { return std::bit_width(largest()); }
};

/// What the searches need to know about a problem.
struct Survey {
  explicit Survey(const Problem& problem);

  bool has_floats = false;
  uint64_t size = 0;            ///< in terms
  uint64_t gates = 0;           ///< of the floating-point terms
  uint64_t product_gates = 0;   ///< of the products and quotients of integers
  std::vector<InputWord> words; ///< each variable is in one
  std::vector<double> numbers;  ///< that the operations mention
};

} // namespace clew
