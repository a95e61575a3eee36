#pragma once

#include "solver/batch.h"
#include "solver/constraint.h"

#include <array>
#include <optional>

namespace clew {

/// The values that a byte may still have.
class ByteDomain {
public:
  ByteDomain() = default;
  explicit ByteDomain(const NumberSet& numbers);
  static ByteDomain only(uint8_t value) { return ByteDomain(NumberSet::only(value)); }

  bool contains(uint8_t value) const { return words_[value / 64] >> value % 64 & 1; }
  void insert(uint8_t value) { words_[value / 64] |= uint64_t{1} << value % 64; }
  void erase(uint8_t value) { words_[value / 64] &= ~(uint64_t{1} << value % 64); }
  unsigned size() const;
  std::vector<uint8_t> members() const;
  NumberSet numbers() const;
  bool operator==(const ByteDomain&) const = default;

private:
  std::array<uint64_t, 4> words_{};
};

/// Finds out which values of its bytes take part in a solution of one constraint.
class ByteFilter {
public:
  /// The `bytes` are all variables of the constraint.
  ByteFilter(const Constraint& constraint, std::vector<Term> bytes);

  /// The operations of one trial, roughly.
  size_t cost() const { return batch_.cost(); }
  /// Leaves only such values in the sets, unless that takes more than `most_trials`. Both of these add
  /// their operations to `work`.
  void narrow(std::span<ByteDomain> sets, uint64_t most_trials, uint64_t& work);
  bool holds(std::span<const uint8_t> values, uint64_t& work);

private:
  /// The one value of a byte that can meet the constraint, given those of the others.
  struct Solution {
    Term term = nullptr; ///< null if that cannot be told
    std::optional<Batch> batch;
  };

  std::optional<size_t> widest_solvable(std::span<const ByteDomain> sets);
  void keep_solutions(size_t rows, std::optional<size_t> solved, std::span<const ByteDomain> sets,
                      std::span<ByteDomain> kept, uint64_t& work);

  Constraint constraint_;
  std::vector<Term> bytes_;
  Batch batch_;
  std::vector<Solution> solutions_; ///< for each byte, once one is wanted
};

} // namespace clew
