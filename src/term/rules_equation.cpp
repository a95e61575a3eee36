// Rewrites that solve `f(x) == k` for x, one step of f at a time. In the comments, j and k are numbers.
#include "term/rule.h"

#include <algorithm>
#include <bit>

namespace clew {
namespace {

/// A rule for equations whose right side is a number.
template <Rewritten (*Solve)(Part left, Value k)>
Rewritten solved(const Application& s) {
  return s.b.is_concrete() ? Solve(s.a, s.b) : declined;
}

Value both_equal(Value x, Value j, Value y, Value k) {
  const Value first = eq(x, j);
  return first.is(0) ? first : first & eq(y, k);
}

// x + j == k is x == k - j
Rewritten invert_step(Part left, Value k) {
  if (left.is(Op::Not) || left.is(Op::ByteSwap)) return eq(left[0], apply(left.operation(), k));
  if (left.is_by_number(Op::Add)) return eq(left[0], k - left[1]);
  if (left.is_by_number(Op::Xor)) return eq(left[0], k ^ left[1]);
  if (left.is(Op::Sub) && left[0].is_concrete()) return eq(left[1], left[0] - k);
  if (!left.is_by_number(Op::RotateLeft)) return declined;
  const Value back(k.width() - left[1].number() % k.width(), k.width());
  return eq(left[0], apply(left.operation(), k, back));
}

// x * j == k is x == k / j in the bits that the product keeps
Rewritten invert_product(Part left, Value k) {
  if (!left.is_by_number(Op::Mul) && !left.is_by_number(Op::Shl)) return declined;
  const uint64_t factor = left.is(Op::Mul) ? left[1].number() : (Value(1, k.width()) << left[1]).number();
  const unsigned lost = std::countr_zero(factor);
  if (lost >= k.width() || (k.number() & low_mask(lost)) != 0) return Value::truth(k.is(0));
  return eq(resize(left[0], k.width() - lost), (k.number() >> lost) * odd_inverse(factor >> lost));
}

// x >> j == k is a test of the high bits of x
Rewritten invert_right_shift(Part left, Value k) {
  if (!left.is_by_number(Op::LShr) || left[1].number() >= k.width()) return declined;
  const unsigned kept = k.width() - left[1].number();
  if (k.number() > low_mask(kept)) return Value::truth(false);
  return eq(extract(left[0], left[1].number(), kept), k.number());
}

// x ^ x >> j == k is x == k ^ k >> j ^ k >> 2j ...
Rewritten invert_xorshift(Part left, Value k) {
  if (!left.is(Op::Xor)) return declined;
  for (const unsigned i : {0, 1}) {
    const Part shift = left[i];
    if (!shift.is_by_number(Op::Shl) && !shift.is_by_number(Op::LShr)) continue;
    if (shift[0] != left[1 - i] || shift[1].is(0)) continue;
    Value x(0, k.width());
    for (Value rest = k; !rest.is(0); rest = apply(shift.operation(), rest, shift[1])) x = x ^ rest;
    return eq(shift[0], x);
  }
  return declined;
}

// table[x] == k is x == j, if only entry j is k
Rewritten invert_lookup(Part left, Value k) {
  if (!left.is_lookup()) return declined;
  const std::vector<uint64_t>& entries = left.term()->table->entries;
  const uint64_t max = left[0].facts().max;
  if (k.is(0) && max >= entries.size()) return declined;
  const auto end = max < entries.size() ? entries.begin() + max + 1 : entries.end();
  const auto first = std::find(entries.begin(), end, k.number());
  if (first == end) return Value::truth(false);
  if (std::find(first + 1, end, k.number()) != end) return declined;
  return eq(left[0], first - entries.begin());
}

// x - y == 0 is x == y
Rewritten zero_difference(Part left, Value k) {
  return k.is(0) && (left.is(Op::Sub) || left.is(Op::Xor)) ? Rewritten(eq(left[0], left[1])) : declined;
}

// x : y == k is two equations
Rewritten split_concatenation(Part left, Value k) {
  if (!left.is(Op::Concat)) return declined;
  const unsigned cut = left[1].width();
  return both_equal(left[1], resize(k, cut), left[0], extract(k, cut, left[0].width()));
}

// x | y == k is two equations, if k is 0 or the operands share no bit; so is x & y == -1
Rewritten split_logic(Part left, Value k) {
  if ((left.is(Op::Or) && k.is(0)) || (left.is(Op::And) && (~k).is(0))) {
    // The shallow side goes first, so that a long chain does not use up the steps that it needs.
    const unsigned shallow = left.term()->operands[0]->height > left.term()->operands[1]->height;
    return both_equal(left[shallow], k, left[1 - shallow], k);
  }
  if (!left.is(Op::Or) && !left.is(Op::Xor) && !left.is(Op::Add)) return declined;
  if ((left[0].live_bits() & left[1].live_bits()) != 0) return declined;
  return both_equal(left[0], k & left[0].live_bits(), left[1], k & ~left[0].live_bits());
}

// x & j == k is a test of one field, if the bits of j are adjacent
Rewritten test_field(Part left, Value k) {
  if (!left.is_by_number(Op::And) || left[1].is(0)) return declined;
  const uint64_t mask = left[1].number();
  const unsigned low = std::countr_zero(mask);
  const unsigned size = std::popcount(mask);
  if (mask >> low != low_mask(size) || (k.number() & ~mask) != 0) return declined;
  return eq(extract(left[0], low, size), k.number() >> low);
}

// trailing_zeros(x) == k is a test of the low k + 1 bits
Rewritten invert_trailing_zeros(Part left, Value k) {
  if (!left.is(Op::TrailingZeros) || k.number() > k.width()) return declined;
  if (k.is(k.width())) return eq(left[0], 0);
  return eq(resize(left[0], k.number() + 1), uint64_t{1} << k.number());
}

// x + z == y + z is x == y
Rewritten cancel_sides(const Application& s) {
  for (const Op op : {Op::Add, Op::Xor}) {
    if (!s.a.is(op) || !s.b.is(op)) continue;
    for (const unsigned i : {0, 1})
      for (const unsigned j : {0, 1})
        if (s.a[i] == s.b[j]) return eq(s.a[1 - i], s.b[1 - j]);
  }
  return declined;
}

} // namespace

std::vector<Rule> equation_rules() {
  return {
      {"invert-step", {Op::Eq}, solved<invert_step>},
      {"invert-product", {Op::Eq}, solved<invert_product>},
      {"invert-right-shift", {Op::Eq}, solved<invert_right_shift>},
      {"invert-xorshift", {Op::Eq}, solved<invert_xorshift>},
      {"invert-lookup", {Op::Eq}, solved<invert_lookup>},
      {"invert-trailing-zeros", {Op::Eq}, solved<invert_trailing_zeros>},
      {"zero-difference", {Op::Eq}, solved<zero_difference>},
      {"split-concatenation", {Op::Eq}, solved<split_concatenation>},
      {"split-logic", {Op::Eq}, solved<split_logic>},
      {"test-field", {Op::Eq}, solved<test_field>},
      {"cancel-sides", {Op::Eq}, cancel_sides},
  };
}

} // namespace clew
