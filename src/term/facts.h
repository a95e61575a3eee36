// Known bits and unsigned ranges, and how each operation carries them from its operands to its result.
#pragma once

#include "base/bits.h"
#include "term/term.h"

namespace clew {

constexpr Facts any_number(unsigned width) { return {0, 0, 0, low_mask(width)}; }
constexpr Facts exactly(uint64_t number, unsigned width) {
  return {~number & low_mask(width), number, number, number};
}

/// Lets the bits sharpen the range and the range the bits. The result may be empty.
Facts tightened(Facts facts, unsigned width);
/// What holds of a number of which both hold. The result may be empty.
Facts intersect(const Facts& a, const Facts& b, unsigned width);
/// What holds of a number of which either holds.
Facts unite(const Facts& a, const Facts& b);

/// `operands` has three elements, whatever the operation's arity.
Facts facts_of(Operation operation, const Facts* operands);
Facts facts_of_lookup(const Table& table, unsigned width, const Facts& index);

} // namespace clew
