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
  /// An 80-bit operand, by the steps that give its parts.
  struct WideOperand {
    /// The first three say how it comes from the result that has the same significand.
    enum class Origin : uint8_t { Same, Negated, Absolute, Choice, Unrelated };
    Origin origin;
    uint32_t significand, exponent;
    uint32_t arms[2]; ///< of a Choice, as further operands
  };
  struct Step {
    Term term;
    uint32_t operands[3];
    uint32_t wide_operands[2];
    const NumberSet* allowed;
    Facts given; ///< whatever the operands are
    Facts facts;
    std::optional<FloatRange> range;      ///< as binary32 or binary64, where that says more
    std::optional<FloatRange> wide_range; ///< of the 80-bit number that this is the significand of
    bool holds;                           ///< everywhere
  };

  uint32_t include(Term term);
  void add(Term term);
  uint32_t add_wide(ExtendedValue value, TermStore& store, unsigned depth);
  FloatRange range_of(const WideOperand& operand) const;
  static FloatRange range_of(const Step& step);
  FloatRange operand_range(const Step& step, unsigned which) const;
  std::optional<NumberSet> compute_float(Step& step) const;
  void compute_integer(Step& step) const;
  bool update(Step& step) const;

  std::vector<Step> steps_;
  std::vector<WideOperand> wide_operands_;
  boost::unordered_flat_map<Term, uint32_t> places_;
  uint64_t changed_bits_ = ~uint64_t{0};
  uint64_t work_ = 0;
};

} // namespace clew
