// Integer operations on vectors that are spelt out lane by lane.
#include "base/bits.h"
#include "lift/vex/operations.h"

namespace clew::lift {
namespace {

using ir::Expr;

template <bool Signed>
Expr extended(Expr value, unsigned width) {
  return Signed ? value.sign_extend(width) : value.zero_extend(width);
}

template <bool Signed>
Expr shifted_right(Expr value, Expr amount) {
  return Signed ? ashr(value, amount) : value >> amount;
}

/// `Compute(a, b)` on each lane, where a second operand that is a byte stands for all of its lanes.
template <auto Compute>
Wide lanewise(const Use& use) {
  const Wide& second = use.operands.back();
  return Wide::of(use.operands[0].width() / use.lane_width(), [&](unsigned i) {
    return Compute(use.lane(0, i), second.width() == 8 ? second.scalar().zero_extend(use.lane_width())
                                                       : second.lane(i, use.lane_width()));
  });
}

/// `Compute` on neighbouring lanes, those of the first operand first.
template <auto Compute>
Wide pairwise(const Use& use) {
  const unsigned pairs = use.lane_count() / 2;
  return Wide::of(pairs * use.operands.size(), [&](unsigned i) {
    return Compute(use.lane(i / pairs, i % pairs * 2), use.lane(i / pairs, i % pairs * 2 + 1));
  });
}

template <auto Compute>
Wide even_lanes(const Use& use) {
  return Wide::of(use.lane_count() / 2,
                  [&](unsigned i) { return Compute(use.lane(0, 2 * i), use.lane(1, 2 * i)); });
}

template <Op Which>
Expr unary(Expr a, Expr) {
  return apply(Which, a);
}
Expr sum(Expr a, Expr b) { return a + b; }
Expr absolute(Expr a, Expr) { return ite(a.sign(), -a, a); }
Expr leading_sign_bits(Expr a, Expr) { return apply(Op::LeadingZeros, a ^ ashr(a, a.width - 1)) - 1; }
Expr is_nonzero(Expr a, Expr) { return ne(a, 0).sign_extend(a.width); }
Expr low_half(Expr a, Expr) { return a.low(a.width / 2); }
Expr rotated(Expr a, Expr b) { return apply(Op::RotateLeft, a, b); }
template <Op Less>
Expr lesser(Expr a, Expr b) {
  return ite(apply(Less, a, b), a, b);
}
template <Op Less>
Expr greater(Expr a, Expr b) {
  return ite(apply(Less, a, b), b, a);
}
template <bool Signed>
Expr widened(Expr a, Expr) {
  return extended<Signed>(a, 2 * a.width);
}
template <bool Signed>
Expr long_sum(Expr a, Expr b) {
  return widened<Signed>(a, a) + widened<Signed>(b, b);
}
template <bool Signed>
Expr long_product(Expr a, Expr b) {
  return widened<Signed>(a, a) * widened<Signed>(b, b);
}
template <bool Signed>
Expr half_sum(Expr a, Expr b) {
  return long_sum<Signed>(a, b).bits(1, a.width);
}
template <bool Signed>
Expr half_difference(Expr a, Expr b) {
  return (widened<Signed>(a, a) - widened<Signed>(b, b)).bits(1, a.width);
}
Expr signed_average(Expr a, Expr b) { return (a | b) - ashr(a ^ b, 1); }

template <bool Long>
Expr polynomial_product(Expr a, Expr b) {
  const Expr wide = a.zero_extend(Long ? 2 * a.width : a.width);
  Expr product = wide.like(0);
  for (unsigned bit = 0; bit < b.width; ++bit)
    product = product ^ (wide << bit & b.bit(bit).sign_extend(wide.width));
  return product;
}

/// A lane, and whether it had to be clamped.
struct Clamped {
  Expr value, was_clamped;
};

/// The bound on the side of `sign`.
template <bool Signed>
Expr bound(Expr sign, unsigned width) {
  return sign.sign_extend(width) ^ low_mask(Signed ? width - 1 : width);
}

template <bool FromSigned, bool ToSigned>
Clamped narrowed(Expr a) {
  const Expr low = a.low(a.width / 2), misfits = ne(extended<ToSigned>(low, a.width), a);
  return {ite(misfits, bound<ToSigned>(FromSigned ? a.sign() : a.sign().like(0), low.width), low), misfits};
}

template <bool FromSigned, bool ToSigned>
Clamped shifted_left(Expr a, Expr amount) {
  const Expr shifted = a << amount, is_negative = FromSigned ? a.sign() : a.sign().like(0);
  Expr misfits = ne(shifted_right<ToSigned>(shifted, amount), a);
  if (!ToSigned) misfits = misfits | is_negative;
  return {ite(misfits, bound<ToSigned>(is_negative, a.width), shifted), misfits};
}

template <bool Signed, bool Rounds>
Expr shifted_down(Expr a, Expr amount) {
  const Expr shifted = shifted_right<Signed>(a, amount);
  return Rounds ? shifted + (shifted_right<Signed>(a, amount - 1) & 1) : shifted;
}

/// ARM shifts left by the signed low byte of a lane.
template <bool Signed, bool Rounds, bool Clamps>
Clamped shifted_either_way(Expr a, Expr by) {
  const Expr amount = by.low(8), left = amount.zero_extend(a.width);
  const Clamped up =
      Clamps ? shifted_left<Signed, Signed>(a, left) : Clamped{a << left, amount.sign().like(0)};
  return {ite(amount.sign(), shifted_down<Signed, Rounds>(a, (-amount).zero_extend(a.width)), up.value),
          up.was_clamped & ~amount.sign()};
}

template <bool FromSigned, bool ToSigned>
Expr clamp_narrow(Expr a, Expr) {
  return narrowed<FromSigned, ToSigned>(a).value;
}
template <bool FromSigned, bool ToSigned>
Expr clamp_left(Expr a, Expr b) {
  return shifted_left<FromSigned, ToSigned>(a, b).value;
}
template <bool Signed, bool Rounds = false, bool Clamps = false>
Expr shift(Expr a, Expr b) {
  return shifted_either_way<Signed, Rounds, Clamps>(a, b).value;
}
template <bool Signed>
Expr shift_back(Expr a, Expr b) {
  return shift<Signed>(a, -b);
}
template <Op Which>
Expr shift_modulo(Expr a, Expr b) {
  return apply(Which, a, b & (a.width - 1));
}

/// VEX gives these the meaning that each architecture's instruction has.
template <Op Which, auto OnArm>
Wide shift_by_lanes(const Use& use) {
  return use.guest.arch.id == ArchId::Arm ? lanewise<OnArm>(use) : lanewise<shift_modulo<Which>>(use);
}

template <bool FromSigned, bool ToSigned, bool Rounds>
Clamped shifted_and_narrowed(Expr a, Expr amount) {
  return narrowed<FromSigned, ToSigned>(shifted_down<FromSigned, Rounds>(a, amount));
}

/// The lanes, and above them as many bits, which are not 0 if any lane was clamped.
template <auto Compute>
Wide with_clamp_flag(const Use& use) {
  Wide result = lanewise<[](Expr a, Expr b) { return Compute(a, b).value; }>(use);
  result.append(lanewise<[](Expr a, Expr b) {
    const Clamped lane = Compute(a, b);
    return lane.was_clamped.zero_extend(lane.value.width);
  }>(use));
  return result;
}

/// Only the square of the least number does not fit.
Expr doubled_product(Expr a, Expr b) {
  const Expr doubled = long_product<true>(a, b) << 1;
  return doubled - eq(doubled, sign_bit(doubled.width)).zero_extend(doubled.width);
}

template <bool Rounds>
Expr doubled_high_product(Expr a, Expr b) {
  return narrowed<true, true>(
             shifted_down<true, Rounds>(long_product<true>(a, b), widened<true>(a, a).like(a.width - 1)))
      .value;
}

/// Adds the unsigned `a` to the signed `b`. Moving `b` by half the range makes that an unsigned sum.
Expr accumulate_unsigned(Expr a, Expr b) {
  const Expr total = a + (b ^ sign_bit(b.width));
  return (total | ult(total, a).sign_extend(a.width)) ^ sign_bit(b.width);
}

Expr accumulate_signed(Expr a, Expr b) {
  const Expr total = a + b;
  return ite(ult(total, b) ^ (a.sign() & ne(total, b)), bound<false>(a.sign(), a.width), total);
}

/// The second operand gives the lower half.
template <auto Narrow>
Wide narrow_both(const Use& use) {
  const unsigned half = use.lane_count();
  return Wide::of(2 * half, [&](unsigned i) { return Narrow(use.lane(1 - i / half, i % half), {}); });
}

/// Takes each 64 bits for a square of 8 by 8.
Wide transpose_bits(const Use& use) {
  return Wide::of(use.width / 8, [&](unsigned i) {
    return use.guest.builder.apply(operation(Op::SignBits, 64, 8), use.operands[0].part(i / 8)
                                                                       << (7 - i % 8));
  });
}

Wide sum_of_distances(const Use& use) {
  Expr total = use[0].like(0);
  for (unsigned i = 0; i < use.lane_count(); ++i) {
    const Expr a = use.lane(0, i), b = use.lane(1, i);
    total = total + ite(ult(a, b), b - a, a - b).zero_extend(use.width);
  }
  return total;
}

} // namespace

std::vector<Family> lane_families() {
  using enum Op;
#define CLEW_BY_SIGN(stem, form, function, ...)                                                              \
  {stem "#Sx#", form<function<true __VA_OPT__(, ) __VA_ARGS__>>}, {                                          \
    stem "#Ux#", form<function<false __VA_OPT__(, ) __VA_ARGS__>>                                            \
  }
#define CLEW_NARROWING(stem, rounds)                                                                         \
  {stem "ShrNnarrow#Uto#Ux#", with_clamp_flag<shifted_and_narrowed<false, false, (rounds)>>},                \
      {stem "SarNnarrow#Sto#Sx#", with_clamp_flag<shifted_and_narrowed<true, true, (rounds)>>}, {            \
    stem "SarNnarrow#Sto#Ux#", with_clamp_flag<shifted_and_narrowed<true, false, (rounds)>>                  \
  }
  return {
      {"Abs#x#", lanewise<absolute>},
      {"Cls#x#", lanewise<leading_sign_bits>},
      {"Clz#x#", lanewise<unary<LeadingZeros>>},
      {"Ctz#x#", lanewise<unary<TrailingZeros>>},
      {"Cnt#x#", lanewise<unary<PopCount>>},
      {"CmpNEZ#x#", lanewise<is_nonzero>},
      {"CmpwNEZ#", lanewise<is_nonzero>},
      {"Avg#Sx#", lanewise<signed_average>},
      {"Sad#Ux#", sum_of_distances},
      {"BitMatrixTranspose#x#", transpose_bits},
      CLEW_BY_SIGN("HAdd", lanewise, half_sum),
      CLEW_BY_SIGN("HSub", lanewise, half_difference),
      CLEW_BY_SIGN("Mull", lanewise, long_product),
      CLEW_BY_SIGN("MullEven", even_lanes, long_product),
      {"PolynomialMul#x#", lanewise<polynomial_product<false>>},
      {"PolynomialMull#x#", lanewise<polynomial_product<true>>},
      {"QDMull#Sx#", lanewise<doubled_product>},
      {"QDMulHi#Sx#", lanewise<doubled_high_product<false>>},
      {"QRDMulHi#Sx#", lanewise<doubled_high_product<true>>},
      {"QAddExtUSsatSS#x#", lanewise<accumulate_unsigned>},
      {"QAddExtSUsatUU#x#", lanewise<accumulate_signed>},
      {"PwAdd#x#", pairwise<sum>},
      CLEW_BY_SIGN("PwAddL", pairwise, long_sum),
      {"PwMin#Sx#", pairwise<lesser<Slt>>},
      {"PwMin#Ux#", pairwise<lesser<Ult>>},
      {"PwMax#Sx#", pairwise<greater<Slt>>},
      {"PwMax#Ux#", pairwise<greater<Ult>>},
      {"Widen#Sto#x#", lanewise<widened<true>>},
      {"Widen#Uto#x#", lanewise<widened<false>>},
      {"NarrowUn#to#x#", lanewise<low_half>},
      {"NarrowBin#to#x#", narrow_both<low_half>},
      {"QNarrowUn#Sto#Sx#", lanewise<clamp_narrow<true, true>>},
      {"QNarrowUn#Sto#Ux#", lanewise<clamp_narrow<true, false>>},
      {"QNarrowUn#Uto#Ux#", lanewise<clamp_narrow<false, false>>},
      {"QNarrowBin#Sto#Sx#", narrow_both<clamp_narrow<true, true>>},
      {"QNarrowBin#Sto#Ux#", narrow_both<clamp_narrow<true, false>>},
      {"QNarrowBin#Uto#Ux#", narrow_both<clamp_narrow<false, false>>},
      {"Rol#x#", lanewise<rotated>},
      {"Shl#x#", shift_by_lanes<Shl, shift<false>>},
      {"Sal#x#", lanewise<shift<true>>},
      {"Shr#x#", shift_by_lanes<LShr, shift_back<false>>},
      {"Sar#x#", shift_by_lanes<AShr, shift_back<true>>},
      CLEW_BY_SIGN("Sh", lanewise, shift),
      CLEW_BY_SIGN("Rsh", lanewise, shift, true),
      {"QShl#x#", lanewise<shift<false, false, true>>},
      {"QSal#x#", lanewise<shift<true, false, true>>},
      {"QShlNsatSS#x#", lanewise<clamp_left<true, true>>},
      {"QShlNsatSU#x#", lanewise<clamp_left<true, false>>},
      {"QShlNsatUU#x#", lanewise<clamp_left<false, false>>},
      {"QandUQsh#x#", with_clamp_flag<shifted_either_way<false, false, true>>},
      {"QandSQsh#x#", with_clamp_flag<shifted_either_way<true, false, true>>},
      {"QandUQRsh#x#", with_clamp_flag<shifted_either_way<false, true, true>>},
      {"QandSQRsh#x#", with_clamp_flag<shifted_either_way<true, true, true>>},
      CLEW_NARROWING("QandQ", false),
      CLEW_NARROWING("QandQR", true),
  };
#undef CLEW_BY_SIGN
#undef CLEW_NARROWING
}

} // namespace clew::lift
