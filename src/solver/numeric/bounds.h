#pragma once

#include "solver/float/rank.h"
#include "solver/problem.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace clew {

/// Bounds each term of a problem, given facts about its variables.
class Bounds {
public:
  explicit Bounds(const Problem& problem);

  void set(Term variable, const Facts& facts);
  /// Whether the constraints hold for all numbers that those facts allow, or for none.
  std::optional<bool> judge();
  /// The operations done so far.
  uint64_t work() const { return work_; }

private:
  /// How an 80-bit operand comes from the result that has the same significand.
  enum class Origin : uint8_t { Unrelated, Same, Negated, Absolute };
  struct Step {
    Term term;
    uint32_t operands[3];
    Origin origins[2];
    const NumberSet* allowed;
    Facts given; ///< whatever the operands are
    Facts facts;
    std::optional<FloatRange> range;      ///< as binary32 or binary64, where that says more
    std::optional<FloatRange> wide_range; ///< of the 80-bit number that this is the significand of
    bool holds;                           ///< everywhere
  };

  void add(Term term);
  static FloatRange range_of(const Step& step);
  FloatRange operand_range(const Step& step, unsigned which) const;
  std::optional<NumberSet> compute_float(Step& step) const;
  void compute_integer(Step& step) const;
  bool update(Step& step) const;

  std::vector<Step> steps_;
  boost::unordered_flat_map<Term, uint32_t> places_;
  uint64_t changed_bits_ = ~uint64_t{0};
  uint64_t work_ = 0;
};

} // namespace clew
