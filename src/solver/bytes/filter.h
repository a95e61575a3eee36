#pragma once

#include "solver/batch.h"
#include "solver/constraint.h"
#include "term/byte_set.h"

#include <optional>

namespace clew {

/// Finds out which values of its bytes take part in a solution of one constraint.
class ByteFilter {
public:
  /// The `bytes` are all variables of the constraint.
  ByteFilter(const Constraint& constraint, std::vector<Term> bytes);

  /// The operations of one trial, roughly.
  size_t cost() const { return batch_.cost(); }
  /// Leaves only such values in the sets, unless that takes more than `most_trials`. Both of these add
  /// their operations to `work`.
  void narrow(std::span<ByteSet> sets, uint64_t most_trials, uint64_t& work);
  bool holds(std::span<const uint8_t> values, uint64_t& work);

private:
  /// The one value of a byte that can meet the constraint, given those of the others.
  struct Solution {
    Term term = nullptr; ///< null if that cannot be told
    std::optional<Batch> batch;
  };

  std::optional<size_t> widest_solvable(std::span<const ByteSet> sets);
  void keep_solutions(size_t rows, std::optional<size_t> solved, std::span<const ByteSet> sets,
                      std::span<ByteSet> kept, uint64_t& work);

  Constraint constraint_;
  std::vector<Term> bytes_;
  Batch batch_;
  std::vector<Solution> solutions_; ///< for each byte, once one is wanted
};

} // namespace clew
