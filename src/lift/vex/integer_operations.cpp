// Arithmetic and logic on whole values, and changes of width.
#include "lift/vex/operations.h"

namespace clew::lift {
namespace {

template <Op Which>
Wide unary(const Use& use) {
  return Wide::of(use.operands[0].part_count(),
                  [&](unsigned i) { return apply(Which, use.operands[0].part(i)); });
}

template <Op Which>
Wide binary(const Use& use) {
  return Wide::of(use.operands[0].part_count(),
                  [&](unsigned i) { return apply(Which, use.operands[0].part(i), use.operands[1].part(i)); });
}

template <Op Which>
Wide shift(const Use& use) {
  return apply(Which, use[0], use[1].zero_extend(use.width));
}

Wide joined(Wide low, const Wide& high) {
  low.append(high);
  return low;
}

template <Op High>
Wide long_product(const Use& use) {
  return joined(use[0] * use[1], apply(High, use[0], use[1]));
}

template <Op Which>
Wide quotient(const Use& use) {
  if (use.width > 64) return use.guest.give_up(Guest::Trouble::Unsupported), use.operands[0];
  return use.guest.quotient(Which, use[0], use[1]);
}

/// The remainder lies above the quotient.
template <Op Quotient, Op Remainder>
Wide divide(const Use& use) {
  if (use.numbers[0] != use.numbers[1])
    return use.guest.give_up(Guest::Trouble::Unsupported), zeros(use.guest.builder, use.width);
  return joined(apply(Quotient, use[0], use[1]), apply(Remainder, use[0], use[1]));
}

/// As PowerPC has it: 8 for less, 4 for greater and 2 for equal.
template <Op Less>
Wide order(const Use& use) {
  const ir::Expr equal = eq(use[0], use[1]);
  return concat(apply(Less, use[0], use[1]), apply(Less, use[1], use[0]), equal, equal.like(0))
      .zero_extend(use.width);
}

Wide same(const Use& use) { return use.operands[0]; }
Wide low_part(const Use& use) { return use.operands[0].field(0, use.width); }
Wide high_part(const Use& use) { return use.operands[0].field(use.width, use.width); }
Wide numbered_part(const Use& use) { return use.operands[0].field(use.numbers[2] * use.width, use.width); }
Wide high_and_low(const Use& use) { return joined(use.operands[1], use.operands[0]); }

} // namespace

std::vector<Family> integer_families() {
  using enum Op;
  return {
      {"Add#", binary<Add>},
      {"Sub#", binary<Sub>},
      {"Mul#", binary<Mul>},
      {"MullU#", long_product<UMulHigh>},
      {"MullS#", long_product<SMulHigh>},
      {"DivU#", quotient<UDiv>},
      {"DivS#", quotient<SDiv>},
      {"DivModU#to#", divide<UDiv, URem>},
      {"DivModS#to#", divide<SDiv, SRem>},
      {"CmpORD#U", order<Ult>},
      {"CmpORD#S", order<Slt>},
      {"And#", binary<And>},
      {"Or#", binary<Or>},
      {"Xor#", binary<Xor>},
      {"Not#", unary<Not>},
      {"AndV#", binary<And>},
      {"OrV#", binary<Or>},
      {"XorV#", binary<Xor>},
      {"NotV#", unary<Not>},
      {"Shl#", shift<Shl>},
      {"Shr#", shift<LShr>},
      {"Sar#", shift<AShr>},
      {"Clz#", unary<LeadingZeros>},
      {"Ctz#", unary<TrailingZeros>},
      {"ClzNat#", unary<LeadingZeros>},
      {"CtzNat#", unary<TrailingZeros>},
      {"PopCount#", unary<PopCount>},
      {"CmpEQ#", binary<Eq>},
      {"CmpNE#", binary<Ne>},
      {"CasCmpEQ#", binary<Eq>},
      {"CasCmpNE#", binary<Ne>},
      {"ExpCmpNE#", binary<Ne>},
      {"CmpLT#U", binary<Ult>},
      {"CmpLE#U", binary<Ule>},
      {"CmpLT#S", binary<Slt>},
      {"CmpLE#S", binary<Sle>},
      {"#Uto#", [](const Use& use) -> Wide { return use[0].zero_extend(use.width); }},
      {"#Sto#", [](const Use& use) -> Wide { return use[0].sign_extend(use.width); }},
      {"#UtoV#", [](const Use& use) { return joined(use[0].zero_extend(64), zeros(use.guest.builder, 64)); }},
      {"#to#", low_part},
      {"V#to#", low_part},
      {"#HIto#", high_part},
      {"V#HIto#", high_part},
      {"V#to#_#", numbered_part},
      {"V#toV#_#", numbered_part},
      {"#HLto#", high_and_low},
      {"#HLtoV#", high_and_low},
      {"V#HLtoV#", high_and_low},
      {"#x#toV#", [](const Use& use) { return Wide::of(4, [&](unsigned i) { return use[3 - i]; }); }},
      {"SetV#lo#", [](const Use& use) { return use.operands[0].with_low(use[1]); }},
      {"ReinterpF#asI#", same},
      {"ReinterpI#asF#", same},
      {"ReinterpV#asI#", same},
      {"ReinterpI#asV#", same},
  };
}

} // namespace clew::lift
