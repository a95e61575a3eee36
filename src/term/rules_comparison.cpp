// Rewrites of comparisons, which leave only Eq, Ult, Slt and their negations. In the comments, k is a number.
#include "op/evaluate.h"
#include "term/rule.h"

namespace clew {
namespace {

/// `x` as a value of `width` bits that `extension` turns back into it.
Rewritten unextended(Part x, Op extension, unsigned width) {
  const auto widen = extension == Op::ZeroExtend ? resize : resize_signed;
  if (x.is(extension) && x[0].width() <= width) return widen(x[0], width);
  if (x.is_concrete() && widen(resize(x, width), x.width()) == x) return resize(x, width);
  return declined;
}

/// Whether choosing this arm settles `arm == k` without going further down a chain of choices.
bool settles(Part arm, Part condition, Part k) {
  if (arm.is_concrete() || !arm.facts().allows(k.number())) return true;
  while (arm.is_extension()) arm = arm[0];
  const bool is_difference = arm.is(Op::Sub) || (arm.is_by_number(Op::Add) && !arm[0].is(Op::Ite));
  return is_difference && condition.is(Op::Eq) && k.is(0) && eq(arm, 0) == condition;
}

} // namespace

std::vector<Rule> comparison_rules() {
  using enum Op;
  return {
      // x != y is ~(x == y); x <= y is ~(y < x)
      {"negated-comparison",
       {Ne, Ule, Sle},
       [](const Application& s) -> Rewritten {
         return ~(s.op() == Ne ? eq(s.a, s.b) : s.op() == Ule ? ult(s.b, s.a) : slt(s.b, s.a));
       }},
      // x == x
      {"compare-with-itself",
       {Eq, Ult, Slt},
       [](const Application& s) -> Rewritten {
         return s.a == s.b ? Rewritten(s.number(s.op() == Eq)) : declined;
       }},
      // c == 1 is c
      {"compare-bit",
       {Eq},
       [](const Application& s) -> Rewritten {
         if (s.a.width() != 1 || s.b.is_symbolic()) return declined;
         return s.b.is(1) ? Value(s.a) : ~s.a;
       }},
      // A signed comparison of what is never negative is an unsigned one.
      {"unsigned-comparison",
       {Slt},
       [](const Application& s) -> Rewritten {
         return s.a.is_non_negative() && s.b.is_non_negative() ? Rewritten(ult(s.a, s.b)) : declined;
       }},
      // extend(x) < extend(y) is x < y
      {"compare-extended",
       {Eq, Ult, Slt},
       [](const Application& s) -> Rewritten {
         const auto inner_width = [](Part x) { return x.is_extension() ? x[0].width() : 0; };
         const unsigned width = std::max(inner_width(s.a), inner_width(s.b));
         if (width == 0) return declined;
         const Op extension = (s.a.is_extension() ? s.a : s.b).operation().op;
         if (extension == ZeroExtend && s.op() == Slt) return declined;
         const Rewritten a = unextended(s.a, extension, width);
         const Rewritten b = unextended(s.b, extension, width);
         if (a && b) return s.on(*a, *b);
         return s.op() == Eq && s.b.is_concrete() ? Rewritten(s.number(0)) : declined;
       }},
      // x < 1 is x == 0; 0 < x is x != 0
      {"compare-at-edge",
       {Ult},
       [](const Application& s) -> Rewritten {
         if (s.b.is(1)) return eq(s.a, 0);
         return s.a.is(0) ? Rewritten(ne(s.b, 0)) : declined;
       }},
      // The top bit of x is x < 0.
      {"sign-test",
       {Extract},
       [](const Application& s) -> Rewritten {
         if (s.operation.low_bit + 1U != s.a.width() || (!s.a.is(Add) && !s.a.is(Sub))) return declined;
         return slt(s.a, 0);
       }},
      // (c ? j : x) == k is c ? j == k : x == k
      {"compare-choice",
       {Eq, Ult, Slt},
       [](const Application& s) -> Rewritten {
         const bool on_left = s.b.is_concrete();
         const Part choice = on_left ? s.a : s.b;
         const Part k = on_left ? s.b : s.a;
         if (!choice.is(Ite) || k.is_symbolic()) return declined;
         const auto is_simple = [&](Part arm) {
           return s.op() == Eq ? settles(arm, choice[0], k) : arm.is_concrete();
         };
         if (!is_simple(choice[1]) && !is_simple(choice[2])) return declined;
         const auto compare = [&](Part arm) { return on_left ? s.on(arm, k) : s.on(k, arm); };
         const Value then = compare(choice[1]);
         return ite(choice[0], then, compare(choice[2]));
       }},
  };
}

} // namespace clew
