// Floating point. VEX passes a fake rounding mode to arithmetic, or none, so that comes from the guest.
#include "lift/vex/operations.h"

namespace clew::lift {
namespace {

using ir::Expr;

Expr arithmetic(Guest& guest, Op op, Expr a, Expr b) {
  return info(op).arity == 3 ? apply(op, a, b, guest.float_mode()) : apply(op, b, guest.float_mode());
}

Expr order(Guest& guest, Expr a, Expr b) {
  return guest.builder.apply(operation(Op::FloatCompare, a.width, 8), a, b, guest.float_mode());
}

template <Op Which>
Expr computed(Guest& guest, Expr a, Expr b) {
  return arithmetic(guest, Which, a, b);
}

/// All ones if the operands are in one of the two orders.
template <uint8_t Order, uint8_t OtherOrder = Order>
Expr compared(Guest& guest, Expr a, Expr b) {
  const Expr found = order(guest, a, b);
  return (eq(found, Order) | eq(found, OtherOrder)).sign_extend(a.width);
}

/// The last two operands, or the last one twice.
std::pair<const Wide&, const Wide&> values_of(const Use& use) {
  const size_t last = use.operands.size() - 1;
  const bool has_two =
      last > 0 && use.operands[last - 1].width() == use.width && (use.width != 32 || last == 2);
  return {use.operands[has_two ? last - 1 : last], use.operands[last]};
}

template <auto Compute>
Wide each_lane(const Use& use) {
  const auto values = values_of(use);
  return Wide::of(use.lane_count(), [&](unsigned i) {
    return Compute(use.guest, values.first.lane(i, use.lane_width()),
                   values.second.lane(i, use.lane_width()));
  });
}

template <auto Compute>
Wide lowest_lane(const Use& use) {
  const auto [a, b] = values_of(use);
  return a.with_low(Compute(use.guest, a.lane(0, use.lane_width()), b.lane(0, use.lane_width())));
}

/// The guest's mode, with the rounding that the first of two operands names.
Expr stated_mode(const Use& use) {
  const Expr mode = use.guest.float_mode();
  if (use.operands.size() == 1) return mode;
  return (mode & ~uint64_t{float_mode::rounding}) | (use[0].low(8) & float_mode::rounding);
}

template <Op Which>
Wide convert(const Use& use) {
  const Wide& from = use.operands.back();
  const unsigned from_width = use.numbers[0],
                 to_width = Which == Op::FloatRound ? from_width : use.numbers[1];
  return Wide::of(use.width / to_width, [&](unsigned i) {
    return use.guest.builder.apply(operation(Which, from_width, to_width), from.lane(i, from_width),
                                   stated_mode(use));
  });
}

Wide resize(const Use& use) {
  ir::Builder& builder = use.guest.builder;
  // VEX takes an integer to single precision by way of double, which would round twice.
  const ir::Instruction origin = builder[use.operands.back().scalar().ref];
  if (origin.code != ir::Code::FloatOfSigned || use.width != 32 || origin.operand_width != 64)
    return convert<Op::FloatResize>(use);
  return builder.apply(operation(Op::FloatOfSigned, 64, 32), builder.at(origin.a), stated_mode(use));
}

} // namespace

std::vector<Family> float_families() {
  using enum Op;
  using namespace float_order;
#define CLEW_BOTH_FORMS(stem, ...)                                                                           \
  {stem "#Fx#", each_lane<__VA_ARGS__>}, { stem "#F#x#", lowest_lane<__VA_ARGS__> }
  return {
      CLEW_BOTH_FORMS("Add", computed<FloatAdd>),
      CLEW_BOTH_FORMS("Sub", computed<FloatSub>),
      CLEW_BOTH_FORMS("Mul", computed<FloatMul>),
      CLEW_BOTH_FORMS("Div", computed<FloatDiv>),
      CLEW_BOTH_FORMS("Min", computed<FloatMin>),
      CLEW_BOTH_FORMS("Max", computed<FloatMax>),
      CLEW_BOTH_FORMS("Sqrt", computed<FloatSqrt>),
      CLEW_BOTH_FORMS("RecipEst", computed<FloatReciprocal>),
      CLEW_BOTH_FORMS("RSqrtEst", computed<FloatReciprocalSqrt>),
      CLEW_BOTH_FORMS("CmpEQ", compared<equal>),
      CLEW_BOTH_FORMS("CmpLT", compared<less>),
      CLEW_BOTH_FORMS("CmpLE", compared<less, equal>),
      CLEW_BOTH_FORMS("CmpUN", compared<unordered>),
      {"AddF#", each_lane<computed<FloatAdd>>},
      {"SubF#", each_lane<computed<FloatSub>>},
      {"MulF#", each_lane<computed<FloatMul>>},
      {"DivF#", each_lane<computed<FloatDiv>>},
      {"SqrtF#", each_lane<computed<FloatSqrt>>},
      {"CmpF#",
       [](const Use& use) -> Wide { return order(use.guest, use[0], use[1]).zero_extend(use.width); }},
      {"F#toF#", resize},
      {"F#toI#S", convert<FloatToSigned>},
      {"F#toI#Sx#", convert<FloatToSigned>},
      {"I#StoF#", convert<FloatOfSigned>},
      {"I#StoF#x#", convert<FloatOfSigned>},
      {"RoundF#toInt", convert<FloatRound>},
  };
#undef CLEW_BOTH_FORMS
}

} // namespace clew::lift
