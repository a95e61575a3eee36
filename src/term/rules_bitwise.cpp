// Rewrites of logic, shifts and choices. In the comments, j and k are numbers.
#include "term/rule.h"

#include <bit>

namespace clew {
namespace {

bool is_all_ones(Part x) { return x.is(low_mask(x.width())); }
bool is_complement(Part x, Part of) { return x.is(Op::Not) && x[0] == of; }
bool is_choice_of_numbers(Part x) { return x.is(Op::Ite) && x[1].is_concrete() && x[2].is_concrete(); }

Rewritten as_rotation(Part left, Part right) {
  if (!left.is_by_number(Op::Shl) || !right.is_by_number(Op::LShr) || left[0] != right[0]) return declined;
  if (left[1].number() >= left.width() || left[1].number() + right[1].number() != left.width())
    return declined;
  return apply(operation(Op::RotateLeft, left.width()), left[0], left[1]);
}

/// `high << k | low` as a concatenation, where both are extended and `low` fills exactly k bits.
Rewritten as_concatenation(Part high, Part low) {
  if (!low.is(Op::ZeroExtend) || !high.is(Op::Shl) || !high[1].is(low[0].width())) return declined;
  return concat(resize(high[0], high.width() - low[0].width()), low[0]);
}

} // namespace

std::vector<Rule> bitwise_rules() {
  using enum Op;
  return {
      // x & x = x; x ^ x = 0
      {"same-operands",
       {And, Or, Xor},
       [](const Application& s) -> Rewritten {
         if (s.a != s.b) return declined;
         return s.op() == Xor ? s.number(0) : Value(s.a);
       }},
      // x & ~x = 0
      {"opposite-operands",
       {And, Or, Xor},
       [](const Application& s) -> Rewritten {
         if (!is_complement(s.a, s.b) && !is_complement(s.b, s.a)) return declined;
         return s.number(s.op() == And ? 0 : ~uint64_t{0});
       }},
      // x & y = x, if y is known to have every bit that x may have
      {"covered-operand",
       {And, Or},
       [](const Application& s) -> Rewritten {
         if ((s.a.live_bits() & ~s.b.facts().ones) == 0) return s.op() == And ? s.a : s.b;
         if ((s.b.live_bits() & ~s.a.facts().ones) == 0) return s.op() == And ? s.b : s.a;
         return declined;
       }},
      // ~~x = x
      {"undo-twice",
       {Not, ByteSwap},
       [](const Application& s) -> Rewritten { return s.a.is(s.op()) ? Rewritten(s.a[0]) : declined; }},
      // x ^ -1 = ~x
      {"xor-with-ones",
       {Xor},
       [](const Application& s) -> Rewritten { return is_all_ones(s.b) ? Rewritten(~s.a) : declined; }},
      // (x ^ y) ^ x = y
      {"cancel-xor",
       {Xor},
       [](const Application& s) -> Rewritten {
         for (const auto& [pair, other] : {std::pair(s.a, s.b), std::pair(s.b, s.a)}) {
           if (pair.is(Xor) && pair[0] == other) return pair[1];
           if (pair.is(Xor) && pair[1] == other) return pair[0];
         }
         return declined;
       }},
      // x & (2^k - 1) = the low k bits, extended
      {"low-mask",
       {And},
       [](const Application& s) -> Rewritten {
         if (s.b.is_symbolic() || !std::has_single_bit(s.b.number() + 1)) return declined;
         return resize(resize(s.a, std::countr_one(s.b.number())), s.width());
       }},
      // (x | y) & k = x & k, if y has no bit of k
      {"masked-operand",
       {And},
       [](const Application& s) -> Rewritten {
         if (s.b.is_symbolic() || (!s.a.is(Or) && !s.a.is(Xor))) return declined;
         for (const unsigned i : {0, 1})
           if ((s.a[i].live_bits() & s.b.number()) == 0) return s.a[1 - i] & s.b;
         return declined;
       }},
      // x << k | x >> (width - k) = x rotated by k
      {"rotation",
       {Or, Xor, Add},
       [](const Application& s) -> Rewritten {
         return s.a.is(Shl) ? as_rotation(s.a, s.b) : as_rotation(s.b, s.a);
       }},
      // x << k | extend(y) = x : y, if y has k bits
      {"assemble-word",
       {Or},
       [](const Application& s) -> Rewritten {
         return s.a.is(Shl) ? as_concatenation(s.a, s.b) : as_concatenation(s.b, s.a);
       }},
      // (x << j) << k = x << (j + k)
      {"gather-shifts",
       {Shl, LShr, AShr, RotateLeft},
       [](const Application& s) -> Rewritten {
         if (s.b.is_symbolic() || !s.a.is_by_number(s.op())) return declined;
         const uint64_t width = s.width();
         const uint64_t j = s.a[1].number();
         const uint64_t k = s.b.number();
         if (s.op() == RotateLeft) return s.on(s.a[0], s.number((j % width + k % width) % width));
         return s.on(s.a[0], s.number(std::min(std::min(j, width) + std::min(k, width), width)));
       }},
      // An arithmetic shift of what is never negative is a logical one.
      {"unsigned-shift",
       {AShr},
       [](const Application& s) -> Rewritten {
         return s.a.is_non_negative() ? Rewritten(s.a >> s.b) : declined;
       }},
      // (x << k) >> k = the low bits, extended
      {"shift-there-and-back",
       {LShr, AShr},
       [](const Application& s) -> Rewritten {
         if (!s.a.is_by_number(Shl) || s.a[1] != s.b || s.b.number() >= s.width()) return declined;
         const Value low = resize(s.a[0], s.width() - s.b.number());
         return s.op() == LShr ? resize(low, s.width()) : resize_signed(low, s.width());
       }},
      // (c ? i : j) + k = c ? i + k : j + k
      {"fold-into-choice",
       {Add, Mul, And, Or, Xor, Not, Shl, LShr, AShr, Extract, ZeroExtend, SignExtend},
       [](const Application& s) -> Rewritten {
         if (!is_choice_of_numbers(s.a) || s.b.is_symbolic()) return declined;
         return ite(s.a[0], apply(s.operation, s.a[1], s.b), apply(s.operation, s.a[2], s.b));
       }},
      // 1 ? x : y = x; c ? x : x = x
      {"no-choice",
       {Ite},
       [](const Application& s) -> Rewritten {
         if (s.a.is_symbolic() && s.b != s.c) return declined;
         return s.a.is(0) ? s.c : s.b;
       }},
      // ~c ? x : y = c ? y : x
      {"negated-condition",
       {Ite},
       [](const Application& s) -> Rewritten {
         return s.a.is(Not) ? Rewritten(ite(s.a[0], s.c, s.b)) : declined;
       }},
      // c ? (c ? x : y) : z = c ? x : z
      {"repeated-condition",
       {Ite},
       [](const Application& s) -> Rewritten {
         if (s.b.is(Ite) && s.b[0] == s.a) return ite(s.a, s.b[1], s.c);
         if (s.c.is(Ite) && s.c[0] == s.a) return ite(s.a, s.b, s.c[2]);
         return declined;
       }},
      // c ? d : 0 = c & d
      {"choice-as-logic",
       {Ite},
       [](const Application& s) -> Rewritten {
         if (s.width() != 1) return declined;
         if (s.c.is(0) || s.c == s.a) return s.a & s.b;
         if (s.b.is(1) || s.b == s.a) return s.a | s.c;
         if (s.b.is(0) || is_complement(s.b, s.a)) return ~s.a & s.c;
         if (s.c.is(1) || is_complement(s.c, s.a)) return ~s.a | s.b;
         return declined;
       }},
      // The sign bits are single bits, joined.
      {"split-sign-bits",
       {SignBits},
       [](const Application& s) -> Rewritten {
         Value bits = extract(s.a, 7, 1);
         for (unsigned at = 15; at < s.a.width(); at += 8) bits = concat(extract(s.a, at, 1), bits);
         return resize(bits, s.width());
       }},
  };
}

} // namespace clew
