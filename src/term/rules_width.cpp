// Rewrites that cut, extend and join values. They strip the wrapping in which registers and memory deliver
// narrow arithmetic. In the comments, x[i] is a field of x, and k is a number.
#include "term/rule.h"

#include <bit>

namespace clew {
namespace {

bool is_logic(Part x) { return x.is(Op::And) || x.is(Op::Or) || x.is(Op::Xor) || x.is(Op::Not); }
bool is_ring_operation(Part x) { return x.is(Op::Add) || x.is(Op::Sub) || x.is(Op::Mul); }

/// Whether a field of `x` depends only on the same field of its operands, conditions and shift amounts aside.
bool works_on_field(Part x, unsigned low_bit, unsigned width) {
  if (is_logic(x) || x.is(Op::Ite)) return true;
  const bool is_register_width = width >= 8 && std::has_single_bit(width);
  return low_bit == 0 && is_register_width &&
         (is_ring_operation(x) || (x.is_by_number(Op::Shl) && x[1].number() < width));
}

/// Whether taking the field from the operands instead makes the cut vanish within `depth` levels. If it does
/// not, the narrow term would only duplicate the wide one.
bool sheds_wrapping(Part x, unsigned low_bit, unsigned width, unsigned depth) {
  if (x.is_concrete() || x.is(Op::Concat) || x.is_extension()) return true;
  const uint64_t field = low_mask(width) << low_bit;
  if (((x.facts().zeros | x.facts().ones) & field) == field) return true;
  if (x.is_by_number(Op::LShr) || x.is_by_number(Op::AShr)) return x[0].is_extension() || x[0].is(Op::Concat);
  if (depth == 0 || !works_on_field(x, low_bit, width)) return false;
  for (unsigned i = x.is(Op::Ite) ? 1 : 0; i < x.term()->arity; ++i)
    if (!sheds_wrapping(x[i], low_bit, width, depth - 1)) return false;
  return true;
}

Value field(const Application& s, Value x) { return extract(x, s.operation.low_bit, s.width()); }

/// The one field that `high : low` is, if they lie side by side in some value.
Rewritten joined(Part high, Part low) {
  if (!high.is(Op::Extract) || high.low_bit() < low.width()) return declined;
  const unsigned start = high.low_bit() - low.width();
  if (extract(high[0], start, low.width()) != low) return declined;
  return extract(high[0], start, high.width() + low.width());
}

/// Whether `x` is two runs of whole bytes, as the lanes of a vector are.
bool has_lanes(Part x) {
  return (x.is(Op::Concat) || x.is(Op::ZeroExtend)) && x[0].width() % 8 == 0 && x.width() % 8 == 0;
}

Rewritten logic_by_lanes(const Application& s) {
  const auto is_cut = [](Part x) { return x.is(Op::Concat) && has_lanes(x); };
  const Part lanes = is_cut(s.a) ? s.a : s.b, other = is_cut(s.a) ? s.b : s.a;
  if (!is_cut(lanes) || (other.is_symbolic() && !has_lanes(other) && !other.is(Op::SignExtend)))
    return declined;
  const unsigned cut = lanes[1].width();
  if (s.op() == Op::Not) return concat(~lanes[0], ~lanes[1]);
  const Value low = s.on(lanes[1], resize(other, cut));
  return concat(s.on(lanes[0], extract(other, cut, s.width() - cut)), low);
}

} // namespace

std::vector<Rule> width_rules() {
  using enum Op;
  return {
      {"same-width",
       {Extract, ZeroExtend, SignExtend},
       [](const Application& s) -> Rewritten {
         return s.a.width() == s.width() ? Rewritten(s.a) : declined;
       }},
      // x[i][j] is one field of x
      {"field-of-field",
       {Extract},
       [](const Application& s) -> Rewritten {
         if (!s.a.is(Extract)) return declined;
         return extract(s.a[0], s.a.low_bit() + s.operation.low_bit, s.width());
       }},
      // (x : y)[i] is a field of x, of y, or of each
      {"field-of-concatenation",
       {Extract},
       [](const Application& s) -> Rewritten {
         if (!s.a.is(Concat)) return declined;
         const unsigned low = s.operation.low_bit;
         const unsigned cut = s.a[1].width();
         if (low >= cut) return extract(s.a[0], low - cut, s.width());
         if (low + s.width() <= cut) return field(s, s.a[1]);
         const Value high = resize(s.a[0], low + s.width() - cut);
         return concat(high, extract(s.a[1], low, cut - low));
       }},
      // extend(x)[i] = extend(x[i])
      {"field-of-extension",
       {Extract},
       [](const Application& s) -> Rewritten {
         if (!s.a.is_extension()) return declined;
         const unsigned inner = s.a[0].width();
         if (s.a.is(ZeroExtend) && s.operation.low_bit >= inner) return declined;
         const unsigned low = std::min<unsigned>(s.operation.low_bit, inner - 1);
         const Value part = extract(s.a[0], low, std::min(s.width(), inner - low));
         return s.a.is(ZeroExtend) ? resize(part, s.width()) : resize_signed(part, s.width());
       }},
      // (x >> k)[i] = x[i + k]
      {"field-of-shift",
       {Extract},
       [](const Application& s) -> Rewritten {
         const bool left = s.a.is_by_number(Shl);
         if (!left && !s.a.is_by_number(LShr) && !s.a.is_by_number(AShr)) return declined;
         const uint64_t by = s.a[1].number();
         const unsigned low = s.operation.low_bit;
         if (left ? by > low : by > s.a.width() - low - s.width()) return declined;
         return extract(s.a[0], left ? low - by : low + by, s.width());
       }},
      // (x | y)[i] = x[i], if y has no bit there
      {"field-of-one-operand",
       {Extract},
       [](const Application& s) -> Rewritten {
         if (!s.a.is(Or) && !s.a.is(Xor) && !s.a.is(And)) return declined;
         const uint64_t mask = low_mask(s.width()) << s.operation.low_bit;
         for (const unsigned i : {0, 1}) {
           const uint64_t neutral = s.a.is(And) ? s.a[i].facts().ones : s.a[i].facts().zeros;
           if ((neutral & mask) == mask) return field(s, s.a[1 - i]);
         }
         return declined;
       }},
      // (extend(x) + k)[0] = x + k[0]
      {"narrow-operation",
       {Extract},
       [](const Application& s) -> Rewritten {
         constexpr unsigned depth = 4;
         const unsigned low = s.operation.low_bit;
         if (!works_on_field(s.a, low, s.width()) || !sheds_wrapping(s.a, low, s.width(), depth))
           return declined;
         const Operation narrow = operation(s.a.operation().op, s.width());
         if (s.a.is(Not)) return ~field(s, s.a[0]);
         const Value second = field(s, s.a[1]);
         if (s.a.is(Ite)) return ite(s.a[0], second, field(s, s.a[2]));
         return apply(narrow, field(s, s.a[0]), second);
       }},
      // extend(extend(x)) = extend(x)
      {"extend-twice",
       {ZeroExtend, SignExtend},
       [](const Application& s) -> Rewritten {
         if (!s.a.is(s.op())) return declined;
         return apply(operation(s.op(), s.a[0].width(), s.width()), s.a[0]);
       }},
      // Sign-extending what is never negative adds zeros.
      {"unsigned-extension",
       {SignExtend},
       [](const Application& s) -> Rewritten {
         return s.a.is_non_negative() ? Rewritten(resize(s.a, s.width())) : declined;
       }},
      // extend(x[0]) = x, if the cut took only zeros
      {"restore-cut-zeros",
       {ZeroExtend},
       [](const Application& s) -> Rewritten {
         if (!s.a.is(Extract) || s.a.low_bit() != 0 || s.a[0].width() > s.width()) return declined;
         return s.a[0].facts().max <= low_mask(s.a.width()) ? Rewritten(resize(s.a[0], s.width())) : declined;
       }},
      // extend(x) & extend(y) = extend(x & y)
      {"operate-before-extending",
       {And, Or, Xor, LShr},
       [](const Application& s) -> Rewritten {
         if (!s.a.is(ZeroExtend) || (s.b.is_symbolic() && !s.b.is(ZeroExtend))) return declined;
         const unsigned width = std::max(s.a[0].width(), s.b.is_symbolic() ? s.b[0].width() : 0);
         if (s.op() != And && s.b.facts().max > low_mask(width)) return declined;
         const Value second = resize(s.b, width);
         return resize(s.on(resize(s.a[0], width), second), s.width());
       }},
      // (a : b) & (c : d) = (a & c) : (b & d), which keeps the lanes of a vector apart
      {"logic-by-lanes", {And, Or, Xor, Not}, logic_by_lanes},
      // (a : b) >> 8 moves whole lanes
      {"shift-lanes",
       {Shl, LShr},
       [](const Application& s) -> Rewritten {
         if (!s.a.is(Concat) || !has_lanes(s.a) || s.b.is_symbolic()) return declined;
         const uint64_t by = s.b.number();
         if (by % 8 != 0 || by >= s.width()) return declined;
         const unsigned kept = s.width() - by;
         return s.op() == Shl ? concat(resize(s.a, kept), Value(0, by))
                              : resize(extract(s.a, by, kept), s.width());
       }},
      // 0 : x = extend(x)
      {"join-zeros",
       {Concat},
       [](const Application& s) -> Rewritten {
         if (s.a.is(0)) return resize(s.b, s.width());
         return s.a.is(ZeroExtend) ? Rewritten(resize(concat(s.a[0], s.b), s.width())) : declined;
       }},
      // x[1] : x[0] is one field of x
      {"join-fields",
       {Concat},
       [](const Application& s) -> Rewritten {
         if (const Rewritten whole = joined(s.a, s.b)) return whole;
         if (const Rewritten upper = s.b.is(Concat) ? joined(s.a, s.b[0]) : declined)
           return concat(*upper, s.b[1]);
         if (const Rewritten lower = s.a.is(Concat) ? joined(s.a[1], s.b) : declined)
           return concat(s.a[0], *lower);
         return declined;
       }},
      // sign(x) : x = sign-extend(x)
      {"join-sign",
       {Concat},
       [](const Application& s) -> Rewritten {
         const bool is_fill = s.a.is(SignExtend)
                                  ? s.a[0].width() == 1 && s.a[0] == extract(s.b, s.b.width() - 1, 1)
                                  : s.a.is(AShr) && s.a[0] == s.b && s.a[1].is(s.b.width() - 1);
         return is_fill ? Rewritten(resize_signed(s.b, s.width())) : declined;
       }},
      // Sign-extending the top bit to the whole width is an arithmetic shift.
      {"sign-fill",
       {SignExtend},
       [](const Application& s) -> Rewritten {
         if (!s.a.is(Extract) || s.a[0].width() != s.width()) return declined;
         if (s.a.low_bit() + s.a.width() != s.width()) return declined;
         return ashr(s.a[0], s.a.low_bit());
       }},
  };
}

} // namespace clew
