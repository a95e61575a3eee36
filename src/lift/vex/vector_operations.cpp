// Integer operations on the lanes of vectors.
#include "base/bits.h"
#include "lift/vex/operations.h"

namespace clew::lift {
namespace {

using ir::Expr;

/// Arithmetic on all lanes of one 64-bit part.
struct Lanes {
  ir::Builder& builder;
  unsigned width;

  Expr operator()(Op op, Expr a, Expr b, Expr c = {}) const { return builder.lanes(op, width, a, b, c); }
  Expr each(uint64_t number) const { return builder.constant(~uint64_t{0} / low_mask(width) * number, 64); }
  Expr is_negative(Expr a) const { return (*this)(Op::Slt, a, each(0)); }
};

/// Applies `Compute(lanes, a, b)` to each part.
template <auto Compute>
Wide by_part(const Use& use) {
  const Lanes lanes{use.guest.builder, use.lane_width()};
  return Wide::of(use.operands[0].part_count(), [&](unsigned i) {
    const Expr a = use.operands[0].part(i);
    return Compute(lanes, a.zero_extend(64), use.operands[1].part(i).zero_extend(64)).low(a.width);
  });
}

template <Op Which>
Expr plain(Lanes lanes, Expr a, Expr b) {
  return lanes(Which, a, b);
}

template <Op Less>
Expr greater(Lanes lanes, Expr a, Expr b) {
  return lanes(Less, b, a);
}

template <Op Less>
Expr least(Lanes lanes, Expr a, Expr b) {
  return lanes(Op::Ite, lanes(Less, a, b), a, b);
}

template <Op Less>
Expr greatest(Lanes lanes, Expr a, Expr b) {
  return lanes(Op::Ite, lanes(Less, a, b), b, a);
}

Expr average(Lanes lanes, Expr a, Expr b) {
  return lanes(Op::Sub, a | b, lanes(Op::LShr, a ^ b, lanes.each(1)));
}

Expr add_saturating(Lanes lanes, Expr a, Expr b) {
  const Expr sum = lanes(Op::Add, a, b);
  return sum | lanes(Op::Ult, sum, a);
}

Expr subtract_saturating(Lanes lanes, Expr a, Expr b) { return lanes(Op::Sub, a, b) & lanes(Op::Ult, b, a); }

template <Op Which>
Expr signed_saturating(Lanes lanes, Expr a, Expr b) {
  const Expr wrapped = lanes(Which, a, b);
  const Expr overflows = lanes.is_negative((Which == Op::Add ? ~(a ^ b) : a ^ b) & (a ^ wrapped));
  return lanes(Op::Ite, overflows, lanes.is_negative(a) ^ lanes.each(low_mask(lanes.width - 1)), wrapped);
}

template <Op Which>
Wide shift_all(const Use& use) {
  const Lanes lanes{use.guest.builder, use.lane_width()};
  const Expr amounts = use[1].zero_extend(64) * lanes.each(1);
  return Wide::of(use.width / 64, [&](unsigned i) { return lanes(Which, use.operands[0].part(i), amounts); });
}

/// The first operand gives the odd lanes.
template <unsigned Half>
Wide interleave(const Use& use) {
  return Wide::of(use.lane_count(),
                  [&](unsigned i) { return use.lane(1 - i % 2, Half * use.lane_count() / 2 + i / 2); });
}

/// The first operand gives the upper half.
template <unsigned Parity>
Wide every_other(const Use& use) {
  const unsigned half = use.lane_count() / 2;
  return Wide::of(use.lane_count(),
                  [&](unsigned i) { return use.lane(1 - i / half, i % half * 2 + Parity); });
}

/// The first operand gives the odd lanes again.
template <unsigned Parity>
Wide interleave_alternate(const Use& use) {
  return Wide::of(use.lane_count(), [&](unsigned i) { return use.lane(1 - i % 2, i - i % 2 + Parity); });
}

Wide duplicate(const Use& use) {
  return Wide::of(use.lane_count(), [&](unsigned) { return use[0]; });
}
Wide get_lane(const Use& use) { return use.lane(0, use.guest.assumed(use[1].known())); }

Wide set_lane(const Use& use) {
  const uint64_t index = use.guest.assumed(use[1].known());
  return Wide::of(use.lane_count(), [&](unsigned i) { return i == index ? use[2] : use.lane(0, i); });
}

/// Reverses the lanes in each group of the second number's size.
Wide reverse(const Use& use) {
  const unsigned group = use.numbers[1];
  if (use.lane_width() == 8)
    return Wide::of(use.width / group,
                    [&](unsigned i) { return apply(Op::ByteSwap, use.operands[0].lane(i, group)); });
  return Wide::of(use.lane_count(),
                  [&](unsigned i) { return use.lane(0, i ^ (group / use.lane_width() - 1)); });
}

/// From the second operand with the first above it, starting at the byte that the third names.
Wide slice(const Use& use) {
  Wide both = use.operands[1];
  both.append(use.operands[0]);
  const unsigned start = 8 * use.guest.assumed(use[2].known()), within = start % 64;
  if (start >= use.width) return use.guest.give_up(Guest::Trouble::Unsupported), use.operands[0];
  return Wide::of(use.width / 64, [&](unsigned i) {
    const Expr low = both.part(start / 64 + i);
    return within == 0 ? low
                       : concat(both.part(start / 64 + i + 1).low(within), low.bits(within, 64 - within));
  });
}

/// Of all 128 bits. An amount that wraps below zero shifts everything out.
template <bool Left>
Wide shift_whole(const Use& use) {
  const Expr low = use.operands[0].part(0), high = use.operands[0].part(1), by = use[1].zero_extend(64);
  const Expr rest = by.like(64) - by, excess = by - 64;
  Wide result = Left ? low << by : low >> by | high << rest | high >> excess;
  result.append(Left ? high << by | low >> rest | low << excess : high >> by);
  return result;
}

Wide clear_high_bits(const Use& use) {
  return zeros(use.guest.builder, use.width).with_low(use[0].low(use.width - use.numbers[0]));
}

/// The lane of the first operand that the low bits of `index` name.
Expr select_lane(const Use& use, Expr index) {
  const Expr bit = (index.zero_extend(64) & (use.lane_count() - 1)) * use.lane_width();
  Expr part = use.operands[0].part(0);
  for (unsigned i = 1; i < use.width / 64; ++i) part = ite(eq(bit >> 6, i), use.operands[0].part(i), part);
  return (part >> (bit & 63)).low(use.lane_width());
}

/// PowerPC counts lanes from the most significant.
Wide permute(const Use& use) {
  const bool counts_down = use.guest.arch.id == ArchId::PowerPc32 || use.guest.arch.id == ArchId::PowerPc64;
  return Wide::of(use.lane_count(), [&](unsigned i) {
    return select_lane(use, counts_down ? ~use.lane(1, i) : use.lane(1, i));
  });
}

Wide permute_or_zero(const Use& use) {
  return Wide::of(use.lane_count(), [&](unsigned i) {
    const Expr index = use.lane(1, i);
    return ite(index.sign(), index.like(0), select_lane(use, index));
  });
}

Wide sign_bits(const Use& use) {
  return Wide::of(use.width / 8, [&](unsigned i) {
    return use.guest.builder.apply(operation(Op::SignBits, 64, 8), use.operands[0].part(i));
  });
}

/// Multiplies unsigned bytes by signed ones, and adds the products in pairs.
Wide multiply_and_add_pairs(const Use& use) {
  const auto product = [&](unsigned i) {
    return use.lane(0, i).zero_extend(16) * use.lane(1, i).sign_extend(16);
  };
  const auto products = [&](unsigned parity) {
    return Wide::of(use.width / 16, [&](unsigned i) { return product(2 * i + parity); });
  };
  const Wide pairs[] = {products(0), products(1)};
  return by_part<signed_saturating<Op::Add>>({use.guest, pairs, {16}, use.width});
}

} // namespace

std::vector<Family> vector_families() {
  using enum Op;
  return {
      {"Add#x#", by_part<plain<Add>>},
      {"Sub#x#", by_part<plain<Sub>>},
      {"Mul#x#", by_part<plain<Mul>>},
      {"MulHi#Ux#", by_part<plain<UMulHigh>>},
      {"MulHi#Sx#", by_part<plain<SMulHigh>>},
      {"CmpEQ#x#", by_part<plain<Eq>>},
      {"CmpGT#Sx#", by_part<greater<Slt>>},
      {"CmpGT#Ux#", by_part<greater<Ult>>},
      {"Min#Ux#", by_part<least<Ult>>},
      {"Min#Sx#", by_part<least<Slt>>},
      {"Max#Ux#", by_part<greatest<Ult>>},
      {"Max#Sx#", by_part<greatest<Slt>>},
      {"Avg#Ux#", by_part<average>},
      {"QAdd#Ux#", by_part<add_saturating>},
      {"QSub#Ux#", by_part<subtract_saturating>},
      {"QAdd#Sx#", by_part<signed_saturating<Add>>},
      {"QSub#Sx#", by_part<signed_saturating<Sub>>},
      {"ShlN#x#", shift_all<Shl>},
      {"ShrN#x#", shift_all<LShr>},
      {"SarN#x#", shift_all<AShr>},
      {"InterleaveLO#x#", interleave<0>},
      {"InterleaveHI#x#", interleave<1>},
      {"CatEvenLanes#x#", every_other<0>},
      {"CatOddLanes#x#", every_other<1>},
      {"InterleaveEvenLanes#x#", interleave_alternate<0>},
      {"InterleaveOddLanes#x#", interleave_alternate<1>},
      {"Dup#x#", duplicate},
      {"GetElem#x#", get_lane},
      {"SetElem#x#", set_lane},
      {"Reverse#sIn#_x#", reverse},
      {"Slice#", slice},
      {"SliceV#", slice},
      {"ShlV#", shift_whole<true>},
      {"ShrV#", shift_whole<false>},
      {"ZeroHI#ofV#", clear_high_bits},
      {"QAdd#S", by_part<signed_saturating<Add>>},
      {"QSub#S", by_part<signed_saturating<Sub>>},
      {"Perm#x#", permute},
      {"PermOrZero#x#", permute_or_zero},
      {"GetMSBs#x#", sign_bits},
      {"PwExtUSMulQAdd#x#", multiply_and_add_pairs},
  };
}

} // namespace clew::lift
