// Rewrites of sums, products and quotients. In the comments, j and k are numbers.
#include "op/evaluate.h"
#include "term/rule.h"

namespace clew {
namespace {

/// A value as `base * factor`.
struct Multiple {
  Part base;
  uint64_t factor;
};

Multiple as_multiple(Part x) {
  if (x.is_by_number(Op::Mul)) return {x[0], x[1].number()};
  if (x.is_by_number(Op::Shl) && x[1].number() < x.width()) return {x[0], uint64_t{1} << x[1].number()};
  return {x, 1};
}

bool is_power_of_two(Part x) { return x.is_concrete() && std::has_single_bit(x.number()); }

Value sign_fill(Value x) { return ashr(x, x.width() - 1); }

/// The d for which `x * magic >> shift` is `x / d` for every x up to `max`, or 0. Compilers round 2^shift / d
/// up to get the magic number, and the excess must never add up to a whole step.
uint64_t divisor_behind(uint64_t magic, unsigned shift, uint64_t max) {
  if (shift >= 127 || magic < 3 || std::has_single_bit(magic)) return 0;
  const __uint128_t scale = __uint128_t{1} << shift;
  const __uint128_t divisor = scale / magic + 1;
  const __uint128_t excess = divisor * magic - scale;
  return divisor <= max && excess * max < scale ? static_cast<uint64_t>(divisor) : 0;
}

/// `product >> shift` as a quotient, if it is one.
Rewritten as_quotient(Part product, uint64_t shift) {
  const bool is_high = product.is_by_number(Op::UMulHigh);
  if ((!is_high && !product.is_by_number(Op::Mul)) || shift >= product.width()) return declined;
  const uint64_t max = product[0].facts().max;
  const uint64_t magic = product[1].number();
  if (!is_high && __uint128_t{max} * magic > low_mask(product.width())) return declined;
  const uint64_t divisor = divisor_behind(magic, is_high ? shift + product.width() : shift, max);
  return divisor != 0 ? Rewritten(udiv(product[0], divisor)) : declined;
}

} // namespace

std::vector<Rule> arithmetic_rules() {
  using enum Op;
  return {
      // x + 0 = x
      {"zero-is-neutral",
       {Add, Sub, Or, Xor, Shl, LShr, AShr, RotateLeft},
       [](const Application& s) -> Rewritten { return s.b.is(0) ? Rewritten(s.a) : declined; }},
      // x * 1 = x
      {"one-is-neutral",
       {Mul, UDiv},
       [](const Application& s) -> Rewritten { return s.b.is(1) ? Rewritten(s.a) : declined; }},
      // x - k = x + -k
      {"subtract-number",
       {Sub},
       [](const Application& s) -> Rewritten {
         return s.b.is_concrete() ? Rewritten(s.a + -s.b) : declined;
       }},
      // (x + j) + k = x + (j + k)
      {"gather-numbers",
       {Add, Mul, And, Or, Xor},
       [](const Application& s) -> Rewritten {
         if (s.b.is_symbolic() || !s.a.is_by_number(s.op())) return declined;
         return s.on(s.a[0], s.on(s.a[1], s.b));
       }},
      // (x + k) + y = (x + y) + k
      {"lift-addend",
       {Add, Sub},
       [](const Application& s) -> Rewritten {
         if (s.a.is_by_number(Add) && s.b.is_symbolic()) return s.on(s.a[0], s.b) + s.a[1];
         if (s.b.is_by_number(Add)) return s.on(s.on(s.a, s.b[1]), s.b[0]);
         return declined;
       }},
      // (x + y) - x = y
      {"cancel-addend",
       {Sub},
       [](const Application& s) -> Rewritten {
         if (s.a.is(Add) && s.a[0] == s.b) return s.a[1];
         if (s.a.is(Add) && s.a[1] == s.b) return s.a[0];
         if (s.b.is(Sub) && s.b[0] == s.a) return s.b[1];
         return declined;
       }},
      // (x - y) + y = x
      {"cancel-subtrahend",
       {Add},
       [](const Application& s) -> Rewritten {
         if (s.a.is(Sub) && s.a[1] == s.b) return s.a[0];
         if (s.b.is(Sub) && s.b[1] == s.a) return s.b[0];
         return declined;
       }},
      // x * j + x * k = x * (j + k)
      {"gather-multiples",
       {Add, Sub},
       [](const Application& s) -> Rewritten {
         const Multiple left = as_multiple(s.a);
         const Multiple right = as_multiple(s.b);
         if (left.base != right.base) return declined;
         return left.base * s.on(s.number(left.factor), s.number(right.factor));
       }},
      // (x * j) << k = x * (j << k)
      {"scale-multiple",
       {Mul, Shl},
       [](const Application& s) -> Rewritten {
         if (s.b.is_symbolic() || !s.a.is_by_number(s.op() == Mul ? Shl : Mul)) return declined;
         const Multiple inner = as_multiple(s.a);
         return inner.factor == 1 ? declined : Rewritten(inner.base * s.on(s.number(inner.factor), s.b));
       }},
      // extend(x * k) = extend(x) * k, if the product has room. Vector code multiplies in narrow lanes.
      {"widen-product",
       {SignExtend},
       [](const Application& s) -> Rewritten {
         const auto [base, factor] = as_multiple(s.a);
         if (factor == 1 || (!base.is(SignExtend) && !base.is_non_negative())) return declined;
         const uint64_t most = base.is(SignExtend) ? sign_bit(base[0].width()) : base.facts().max;
         const __int128_t wide_factor = to_signed(factor, s.a.width());
         if (most * (wide_factor < 0 ? -wide_factor : wide_factor) >= sign_bit(s.a.width())) return declined;
         return resize_signed(base, s.width()) * static_cast<uint64_t>(wide_factor);
       }},
      // x * 2^k = x << k
      {"power-of-two",
       {Mul, UDiv, URem},
       [](const Application& s) -> Rewritten {
         if (!is_power_of_two(s.b)) return declined;
         if (s.op() == URem) return s.a & (s.b.number() - 1);
         const uint64_t exponent = std::countr_zero(s.b.number());
         return s.op() == Mul ? s.a << exponent : s.a >> exponent;
       }},
      // x - x / k * k = x % k
      {"remainder-from-quotient",
       {Sub},
       [](const Application& s) -> Rewritten {
         const auto [quotient, factor] = as_multiple(s.b);
         if (!quotient.is(UDiv) || quotient[0] != s.a || !quotient[1].is(factor)) return declined;
         return urem(s.a, factor);
       }},
      // x % y = x, if x < y
      {"small-dividend",
       {URem},
       [](const Application& s) -> Rewritten {
         return s.a.facts().max < s.b.facts().min ? Rewritten(s.a) : declined;
       }},
      // Signed operations on what is never negative are the unsigned ones.
      {"unsigned-arithmetic",
       {SDiv, SRem, SMulHigh},
       [](const Application& s) -> Rewritten {
         if (!s.a.is_non_negative() || !s.b.is_non_negative()) return declined;
         const Op twin = s.op() == SDiv ? UDiv : s.op() == SRem ? URem : UMulHigh;
         return apply(operation(twin, s.width()), s.a, s.b);
       }},
      // 0:x / y = x / y
      {"narrow-unsigned-division",
       {UDivWide, URemWide},
       [](const Application& s) -> Rewritten {
         if (!s.a.is(0)) return declined;
         return s.op() == UDivWide ? udiv(s.b, s.c) : urem(s.b, s.c);
       }},
      // sign(x):x / y = x / y
      {"narrow-signed-division",
       {SDivWide, SRemWide},
       [](const Application& s) -> Rewritten {
         if (s.a != sign_fill(s.b)) return declined;
         return apply(operation(s.op() == SDivWide ? SDiv : SRem, s.width()), s.b, s.c);
       }},
      // x * magic >> k = x / d
      {"magic-division",
       {LShr},
       [](const Application& s) -> Rewritten {
         return s.b.is_concrete() ? as_quotient(s.a, s.b.number()) : declined;
       }},
      // The same, where the shift is done by taking the high part.
      {"magic-division-by-extract",
       {Extract},
       [](const Application& s) -> Rewritten {
         const unsigned shift = s.operation.low_bit;
         const Rewritten quotient = shift + s.width() == s.a.width() ? as_quotient(s.a, shift) : declined;
         return quotient ? Rewritten(resize(*quotient, s.width())) : declined;
       }},
      // high(x * y) : low(x * y) = the product at twice the width
      {"join-product",
       {Concat},
       [](const Application& s) -> Rewritten {
         if ((!s.a.is(UMulHigh) && !s.a.is(SMulHigh)) || s.b != s.a[0] * s.a[1]) return declined;
         const auto widen = s.a.is(UMulHigh) ? resize : resize_signed;
         return widen(s.a[0], s.width()) * widen(s.a[1], s.width());
       }},
  };
}

} // namespace clew
