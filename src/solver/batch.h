#pragma once

#include "term/model.h"

namespace clew {

/// Evaluates terms under many assignments at once, which spreads the cost of walking them.
class Batch {
public:
  static constexpr size_t rows = 256;

  /// Variables other than the `inputs` keep their numbers from `model`.
  Batch(std::span<const Term> roots, std::span<const Term> inputs, const Model& model);

  /// The operations that one row costs.
  size_t cost() const { return steps_.size() + 1; }
  uint64_t& input(size_t which, size_t row) { return columns_[which * rows + row]; }
  void run(size_t count);
  uint64_t result(size_t root, size_t row) const { return *cell(results_[root], row); }

private:
  /// A column, or a number that is the same in each row.
  struct Source {
    bool varies = false;
    uint64_t number = 0; ///< or the column
  };
  struct Step {
    Term term;
    Source operands[3];
    size_t column;
  };

  const uint64_t* cell(const Source& source, size_t row) const {
    return source.varies ? &columns_[source.number * rows + row] : &source.number;
  }

  std::vector<Step> steps_;
  std::vector<Source> results_;
  std::vector<uint64_t> columns_;
};

} // namespace clew
