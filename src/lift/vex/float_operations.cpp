// Floating point. VEX passes a fake rounding mode to arithmetic, or none, so that comes from the guest.
#include "lift/vex/operations.h"

namespace clew::lift {
namespace {

using ir::Expr;

template <Op Which>
Expr computed(const Floats& floats, Expr a, Expr b) {
  return floats.compute(Which, a, b);
}
Expr square_root(const Floats& floats, Expr, Expr a) { return floats.square_root(a); }
Expr absolute(const Floats&, Expr, Expr a) { return magnitude(a); }
Expr negative(const Floats&, Expr, Expr a) { return negated(a); }

template <bool Greater>
Expr extreme(const Floats& floats, Expr a, Expr b) {
  if (floats.nans != NanRule::Sse) return floats.extreme(Greater, a, b, false);
  return floats.compute(Greater ? Op::FloatMax : Op::FloatMin, a, b);
}

template <bool Greater>
Expr extreme_number(const Floats& floats, Expr a, Expr b) {
  return floats.extreme(Greater, a, b, true);
}

/// Each architecture has estimates of its own.
template <Op Which>
Expr estimate(const Floats& floats, Expr, Expr a) {
  if (floats.nans != NanRule::Sse) return floats.guest.give_up(Guest::Trouble::Unsupported, a.width);
  return apply(Which, a, floats.guest.float_mode());
}

/// All ones if the operands are in one of the two orders.
template <uint8_t Order, uint8_t OtherOrder = Order>
Expr compared(const Floats& floats, Expr a, Expr b) {
  const Expr found = floats.compare(a, b).order;
  return (eq(found, Order) | eq(found, OtherOrder)).sign_extend(a.width);
}

/// We have no half or quadruple precision.
bool is_known(const Use& use, unsigned width) {
  if (width != 32 && width != 64) use.guest.give_up(Guest::Trouble::Unsupported);
  return width == 32 || width == 64;
}

Floats floats_for(const Use& use, unsigned lane_count) {
  return lane_count > 1 ? use.guest.vector_floats() : use.guest.floats();
}

/// The last two operands, or the last one twice.
std::pair<const Wide&, const Wide&> values_of(const Use& use) {
  const size_t last = use.operands.size() - 1;
  const bool has_two = last > 0 && use.operands[last - 1].width() == use.width;
  return {use.operands[has_two ? last - 1 : last], use.operands[last]};
}

template <auto Compute>
Wide each_lane(const Use& use) {
  if (!is_known(use, use.lane_width())) return zeros(use.guest.builder, use.width);
  const auto values = values_of(use);
  const Floats floats = floats_for(use, use.lane_count());
  return Wide::of(use.lane_count(), [&](unsigned i) {
    return Compute(floats, values.first.lane(i, use.lane_width()), values.second.lane(i, use.lane_width()));
  });
}

template <auto Compute>
Wide lowest_lane(const Use& use) {
  const auto [a, b] = values_of(use);
  return a.with_low(Compute(use.guest.floats(), a.lane(0, use.lane_width()), b.lane(0, use.lane_width())));
}

template <auto Compute>
Wide each_pair(const Use& use) {
  return Wide::of(
      2, [&](unsigned i) { return Compute(use.guest.vector_floats(), use.lane(i, 0), use.lane(i, 1)); });
}

/// What the first of two operands names. If that is computed, it is from the guest's mode.
Rounding stated_rounding(const Use& use, const Floats& floats) {
  if (use.operands.size() == 1 || !use[0].known()) return floats.rounding();
  const uint64_t stated = *use[0].known();
  if (stated > static_cast<uint8_t>(Rounding::TiesAway)) use.guest.give_up(Guest::Trouble::Unsupported);
  return static_cast<Rounding>(stated & 7);
}

/// Calls `convert(floats, lane, rounding)` on each lane of the last operand.
template <class Convert>
Wide each_converted(const Use& use, unsigned to_width, Convert&& convert) {
  if (!is_known(use, use.numbers[0]) || !is_known(use, to_width)) return zeros(use.guest.builder, use.width);
  const Floats floats = floats_for(use, use.width / to_width);
  const Rounding how = stated_rounding(use, floats);
  return Wide::of(use.width / to_width, [&](unsigned i) {
    return convert(floats, use.operands.back().lane(i, use.numbers[0]), how);
  });
}

template <bool Signed, bool Truncates = false>
Wide to_integer(const Use& use) {
  return each_converted(use, use.numbers[1], [&](const Floats& floats, Expr lane, Rounding how) {
    return floats.to_integer(lane, use.numbers[1], Signed, Truncates ? Rounding::TowardZero : how);
  });
}

template <bool Signed>
Wide of_integer(const Use& use) {
  return each_converted(use, use.numbers[1], [&](const Floats& floats, Expr lane, Rounding how) {
    return floats.rounded(how).of_integer(lane, Signed, use.numbers[1]);
  });
}

Wide round(const Use& use) {
  return each_converted(use, use.numbers[0], [](const Floats& floats, Expr lane, Rounding how) {
    return floats.round(lane, how);
  });
}

Wide resize(const Use& use) {
  ir::Builder& builder = use.guest.builder;
  return each_converted(use, use.numbers[1], [&](const Floats& floats, Expr lane, Rounding how) {
    // VEX takes an integer to single precision by way of double, which would round twice.
    const ir::Instruction origin = builder[lane.ref];
    if (origin.code == ir::Code::FloatOfSigned && use.width == 32 && origin.operand_width == 64)
      return floats.rounded(how).of_integer(builder.at(origin.a), true, 32);
    return floats.rounded(how).resize(lane, use.numbers[1]);
  });
}

Wide order(const Use& use) {
  if (!is_known(use, use.lane_width())) return zeros(use.guest.builder, use.width);
  return use.guest.floats().compare(use[0], use[1]).order.zero_extend(use.width);
}

template <bool Subtracts>
Wide multiply_add(const Use& use) {
  if (!is_known(use, use.width)) return zeros(use.guest.builder, use.width);
  return use.guest.floats().multiply_add(use[1], use[2], Subtracts ? negated(use[3]) : use[3],
                                         {use[2], use[1], use[3]});
}

} // namespace

std::vector<Family> float_families() {
  using enum Op;
  using namespace float_order;
#define CLEW_ALL_FORMS(stem, ...)                                                                            \
  {stem "#Fx#", each_lane<__VA_ARGS__>}, {stem "#F#x#", lowest_lane<__VA_ARGS__>}, {                         \
    stem "F#", each_lane<__VA_ARGS__>                                                                        \
  }
  return {
      CLEW_ALL_FORMS("Add", computed<FloatAdd>),
      CLEW_ALL_FORMS("Sub", computed<FloatSub>),
      CLEW_ALL_FORMS("Mul", computed<FloatMul>),
      CLEW_ALL_FORMS("Div", computed<FloatDiv>),
      CLEW_ALL_FORMS("Min", extreme<false>),
      CLEW_ALL_FORMS("Max", extreme<true>),
      CLEW_ALL_FORMS("MinNum", extreme_number<false>),
      CLEW_ALL_FORMS("MaxNum", extreme_number<true>),
      CLEW_ALL_FORMS("Sqrt", square_root),
      CLEW_ALL_FORMS("Abs", absolute),
      CLEW_ALL_FORMS("Neg", negative),
      CLEW_ALL_FORMS("RecipEst", estimate<FloatReciprocal>),
      CLEW_ALL_FORMS("RSqrtEst", estimate<FloatReciprocalSqrt>),
      CLEW_ALL_FORMS("CmpEQ", compared<equal>),
      CLEW_ALL_FORMS("CmpLT", compared<less>),
      CLEW_ALL_FORMS("CmpLE", compared<less, equal>),
      CLEW_ALL_FORMS("CmpGT", compared<greater>),
      CLEW_ALL_FORMS("CmpGE", compared<greater, equal>),
      CLEW_ALL_FORMS("CmpUN", compared<unordered>),
      {"PwAdd#Fx#", each_pair<computed<FloatAdd>>},
      {"PwMin#Fx#", each_pair<extreme<false>>},
      {"PwMax#Fx#", each_pair<extreme<true>>},
      {"MAddF#", multiply_add<false>},
      {"MSubF#", multiply_add<true>},
      {"CmpF#", order},
      {"F#toF#", resize},
      {"RoundF#toInt", round},
      {"F#toI#S", to_integer<true>},
      {"F#toI#U", to_integer<false>},
      {"F#toI#Sx#", to_integer<true>},
      {"F#toI#Sx#_RZ", to_integer<true, true>},
      {"F#toI#Ux#_RZ", to_integer<false, true>},
      {"I#StoF#", of_integer<true>},
      {"I#UtoF#", of_integer<false>},
      {"I#StoF#x#", of_integer<true>},
      {"I#StoF#x#_DEP", of_integer<true>},
      {"I#UtoF#x#_DEP", of_integer<false>},
  };
#undef CLEW_ALL_FORMS
}

} // namespace clew::lift
