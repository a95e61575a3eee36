#include "solver/float/rank.h"

#include <algorithm>

namespace clew {

bool holds_binary_float(Term term) {
  while (term->is(Op::Ite) || term->is(Op::Xor)) term = term->operands[term->is(Op::Ite) ? 2 : 0];
  return is_float(term) && result_format(term->operation) == binary_format(term->width());
}

FloatRange FloatRange::around(const NumberSet& patterns, unsigned width) {
  const FloatFormat format = binary_format(width);
  const auto infinity = static_cast<uint64_t>(infinity_rank(format));
  FloatRange range;
  for (const auto [first, last] : patterns.intervals())
    for (const uint64_t sign : {uint64_t{0}, sign_bit(width)}) {
      const uint64_t low = std::max(first, sign), high = std::min(last, sign | low_mask(width - 1));
      if (low > high) continue;
      range.include(rank_of(low, width), format);
      range.include(rank_of(high, width), format);
      if (low <= (sign | infinity) && high > (sign | infinity))
        range.include(rank_of(sign | infinity, width), format);
    }
  return range;
}

void FloatRange::include(Rank rank, FloatFormat format) {
  *this = *this | (is_nan(rank, format) ? FloatRange{.may_be_nan = true} : FloatRange{rank, rank});
}

FloatRange FloatRange::operator|(const FloatRange& other) const {
  return {std::min(low, other.low), std::max(high, other.high), may_be_nan || other.may_be_nan};
}

FloatRange FloatRange::operator&(const FloatRange& other) const {
  const FloatRange both{std::max(low, other.low), std::min(high, other.high), may_be_nan && other.may_be_nan};
  return both.has_numbers() ? both : FloatRange{.may_be_nan = both.may_be_nan};
}

NumberSet FloatRange::patterns(unsigned width) const {
  const uint64_t first_nan = bits_of(infinity_rank(binary_format(width)) + 1, width);
  NumberSet set;
  if (has_numbers() && high >= 0) set.append(bits_of(std::max<Rank>(low, 0), width), bits_of(high, width));
  if (may_be_nan) set.append(first_nan, low_mask(width - 1));
  if (has_numbers() && low < 0) set.append(bits_of(std::min<Rank>(high, -1), width), bits_of(low, width));
  if (may_be_nan) set.append(first_nan | sign_bit(width), low_mask(width));
  return set;
}

} // namespace clew
