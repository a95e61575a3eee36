#include "term/facts.h"

#include "op/evaluate.h"

#include <algorithm>

namespace clew {
namespace {

Facts range(uint64_t min, uint64_t max) { return {0, 0, min, max}; }
Facts bits(uint64_t zeros, uint64_t ones) { return {zeros, ones, 0, ~uint64_t{0}}; }
Facts truth(bool surely, bool possibly) { return range(surely, possibly); }
unsigned known_low_bits(const Facts& a) { return std::countr_one(a.zeros | a.ones); }

Facts complement(const Facts& a, unsigned width) {
  return {a.ones, a.zeros, low_mask(width) - a.max, low_mask(width) - a.min};
}

/// The range holds if both of its ends wrap around equally often.
Facts wrapped(Facts facts, __uint128_t min, __uint128_t max, unsigned width) {
  if (min >> width != max >> width) return facts;
  facts.min = static_cast<uint64_t>(min) & low_mask(width);
  facts.max = static_cast<uint64_t>(max) & low_mask(width);
  return facts;
}

/// A carry is known where the sums with all unknown bits clear and all of them set agree on it.
Facts sum(const Facts& a, const Facts& b, unsigned carry, unsigned width) {
  const uint64_t least = a.ones + b.ones + carry;
  const uint64_t most = ~a.zeros + ~b.zeros + carry;
  const uint64_t carries_differ = (least ^ a.ones ^ b.ones) ^ (most ^ a.zeros ^ b.zeros);
  const uint64_t known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~carries_differ;
  return wrapped(bits(~least & known, least & known), __uint128_t{a.min} + b.min + carry,
                 __uint128_t{a.max} + b.max + carry, width);
}

Facts product(const Facts& a, const Facts& b, unsigned width) {
  const unsigned known_bits =
      std::min(known_low_bits(a) + std::countr_one(b.zeros), known_low_bits(b) + std::countr_one(a.zeros));
  const uint64_t known = low_mask(known_bits);
  const uint64_t low = a.ones * b.ones;
  return wrapped(bits(~low & known, low & known), __uint128_t{a.min} * b.min, __uint128_t{a.max} * b.max,
                 width);
}

Facts quotient(const Facts& a, const Facts& b) {
  return b.min == 0 ? bits(0, 0) : range(a.min / b.max, a.max / b.min);
}

Facts remainder(const Facts& a, const Facts& b) {
  if (a.max < b.min) return a;
  return range(0, b.min == 0 ? a.max : std::min(a.max, b.max - 1));
}

Facts shifted_left(const Facts& a, const Facts& amount, unsigned width) {
  if (amount.min >= width) return range(0, 0);
  if (!amount.is_number()) return bits(low_mask(std::countr_one(a.zeros) + amount.min), 0);
  const unsigned by = amount.min;
  return wrapped(bits(a.zeros << by | low_mask(by), a.ones << by), __uint128_t{a.min} << by,
                 __uint128_t{a.max} << by, width);
}

/// For an operation that only moves bits.
Facts moved(Operation operation, const Facts& a, uint64_t b = 0) {
  return bits(evaluate(operation, a.zeros, b), evaluate(operation, a.ones, b));
}

/// For one that also keeps the unsigned order.
Facts moved_in_order(Operation operation, const Facts& a, uint64_t b = 0) {
  Facts result = moved(operation, a, b);
  result.min = evaluate(operation, a.min, b);
  result.max = evaluate(operation, a.max, b);
  return result;
}

Facts shifted_right(Operation operation, const Facts& a, const Facts& amount) {
  if (amount.is_number()) return moved_in_order(operation, a, amount.min);
  return range(evaluate(operation, a.min, amount.max), evaluate(operation, a.max, amount.min));
}

/// The range after flipping the sign bit, which turns the signed order into the unsigned one.
Facts signed_order(const Facts& a, unsigned width) {
  const uint64_t sign = sign_bit(width);
  if (((a.min ^ a.max) & sign) == 0) return range(a.min ^ sign, a.max ^ sign);
  return range(a.ones, ~a.zeros & low_mask(width));
}

Facts less(const Facts& a, const Facts& b) { return truth(a.max < b.min, a.min < b.max); }

Facts equal(const Facts& a, const Facts& b) {
  const bool apart = a.max < b.min || b.max < a.min || (a.ones & b.zeros) != 0 || (a.zeros & b.ones) != 0;
  return truth(!apart && a.is_number() && b.is_number(), !apart);
}

/// Logic with a number that changes only known bits adds the same to every value, which keeps the range.
Facts logic(Operation operation, Facts facts, const Facts& a, const Facts& b) {
  if (!a.is_number() && !b.is_number()) return facts;
  const Facts& varying = b.is_number() ? a : b;
  const uint64_t number = b.is_number() ? b.min : a.min;
  const uint64_t open = ~(varying.zeros | varying.ones) & low_mask(operation.width);
  if (((operation.op == Op::And ? ~number : number) & open) != 0) return facts;
  const uint64_t offset = evaluate(operation, varying.ones, number) - varying.ones;
  facts.min = varying.min + offset;
  facts.max = varying.max + offset;
  return facts;
}

Facts loose_facts(Operation operation, const Facts& a, const Facts& b, const Facts& c) {
  const unsigned width = operation.width;
  const unsigned from = operation.operand_width;
  const auto non_negative = [&] { return (a.zeros & b.zeros & sign_bit(from)) != 0; };
  const auto high_product = [&](uint64_t x, uint64_t y) { return evaluate(operation, x, y); };
  switch (operation.op) {
  case Op::Add: return sum(a, b, 0, width);
  case Op::Sub: return sum(a, complement(b, width), 1, width);
  case Op::Mul: return product(a, b, width);
  case Op::SMulHigh:
    if (!non_negative()) break;
    [[fallthrough]];
  case Op::UMulHigh: return range(high_product(a.min, b.min), high_product(a.max, b.max));
  case Op::UDiv: return quotient(a, b);
  case Op::URem: return remainder(a, b);
  case Op::SDiv: return non_negative() ? quotient(a, b) : bits(0, 0);
  case Op::SRem: return non_negative() ? remainder(a, b) : bits(0, 0);
  case Op::URemWide: return c.min == 0 ? bits(0, 0) : range(0, c.max - 1);
  case Op::And:
    return logic(operation, {a.zeros | b.zeros, a.ones & b.ones, 0, std::min(a.max, b.max)}, a, b);
  case Op::Or:
    return logic(operation, {a.zeros & b.zeros, a.ones | b.ones, std::max(a.min, b.min), ~uint64_t{0}}, a, b);
  case Op::Xor:
    return logic(operation,
                 bits((a.zeros & b.zeros) | (a.ones & b.ones), (a.zeros & b.ones) | (a.ones & b.zeros)), a,
                 b);
  case Op::Not: return complement(a, width);
  case Op::Shl: return shifted_left(a, b, width);
  case Op::LShr: return shifted_right(operation, a, b);
  case Op::AShr: return b.is_number() ? moved_in_order(operation, a, b.min) : bits(0, 0);
  case Op::RotateLeft: return b.is_number() ? moved(operation, a, b.min) : bits(0, 0);
  case Op::LeadingZeros: return range(evaluate(operation, a.max), evaluate(operation, a.min));
  case Op::TrailingZeros:
    return range(std::countr_one(a.zeros),
                 std::min<uint64_t>(evaluate(operation, a.ones), a.min == 0 ? width : width - 1));
  case Op::PopCount: return range(std::popcount(a.ones), width - std::popcount(a.zeros));
  case Op::ByteSwap:
  case Op::SignBits: return moved(operation, a);
  case Op::Eq: return equal(a, b);
  case Op::Ne: return complement(equal(a, b), 1);
  case Op::Ult: return less(a, b);
  case Op::Ule: return complement(less(b, a), 1);
  case Op::Slt: return less(signed_order(a, from), signed_order(b, from));
  case Op::Sle: return complement(less(signed_order(b, from), signed_order(a, from)), 1);
  case Op::Extract:
    return wrapped(moved(operation, a), a.min >> operation.low_bit, a.max >> operation.low_bit, width);
  case Op::ZeroExtend: return a;
  case Op::SignExtend: return moved_in_order(operation, a);
  case Op::Concat:
    return {evaluate(operation, a.zeros, b.zeros), evaluate(operation, a.ones, b.ones),
            evaluate(operation, a.min, b.min), evaluate(operation, a.max, b.max)};
  case Op::Ite: return a.is_number() ? (a.min != 0 ? b : c) : unite(b, c);
  case Op::FloatCompare:
  case Op::ExtendedCompare: return bits(~uint64_t{float_order::unordered}, 0);
  default: break;
  }
  return bits(0, 0);
}

} // namespace

Facts tightened(Facts facts, unsigned width) {
  const uint64_t mask = low_mask(width);
  facts.zeros &= mask;
  facts.ones &= mask;
  facts.min = std::max(facts.min, facts.ones);
  facts.max = std::min(facts.max, ~facts.zeros & mask);
  if (facts.is_empty()) return facts;
  const uint64_t common_prefix = mask & ~low_mask(std::bit_width(facts.min ^ facts.max));
  facts.zeros |= ~facts.min & common_prefix;
  facts.ones |= facts.min & common_prefix;
  facts.min = std::max(facts.min, facts.ones);
  facts.max = std::min(facts.max, ~facts.zeros & mask);
  return facts;
}

Facts intersect(const Facts& a, const Facts& b, unsigned width) {
  return tightened({a.zeros | b.zeros, a.ones | b.ones, std::max(a.min, b.min), std::min(a.max, b.max)},
                   width);
}

Facts unite(const Facts& a, const Facts& b) {
  return {a.zeros & b.zeros, a.ones & b.ones, std::min(a.min, b.min), std::max(a.max, b.max)};
}

Facts facts_of(Operation operation, const Facts* operands) {
  return tightened(loose_facts(operation, operands[0], operands[1], operands[2]), operation.width);
}

Facts facts_of_lookup(const Table& table, unsigned width, const Facts& index) {
  const size_t size = table.entries.size();
  Facts facts =
      index.max >= size ? exactly(0, width) : Facts{low_mask(width), low_mask(width), ~uint64_t{0}, 0};
  for (uint64_t at = index.min; at < size && at <= index.max; ++at)
    if (index.allows(at)) facts = unite(facts, exactly(table.entries[at], width));
  // Only an index that can be no number leaves nothing.
  return facts.is_empty() ? exactly(0, width) : tightened(facts, width);
}

} // namespace clew
