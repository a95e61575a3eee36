#include "lift/arm/aarch64.h"

namespace clew::lift::arm {
namespace {

using ir::Expr;

class FloatInstruction {
public:
  FloatInstruction(Guest& guest, Encoding in) : guest_(guest), in_(in), width_(32 << in(22, 22)) {}

  bool lift();

private:
  /// The register whose number starts at bit `field`.
  Expr lane(unsigned field, unsigned index = 0) const {
    const Slot slot = aarch64_slot::vector(in_(field + 4, field), index * width_ / 64 % 2);
    return guest_.builder.get(slot).bits(index * width_ % 64, width_);
  }
  unsigned lane_count() const { return in_[28] ? 1 : (64 << in_(30, 30)) / width_; }
  /// Clears the rest of the register.
  bool put(const Wide& value) const {
    for (unsigned part = 0; part < 2; ++part)
      guest_.builder.put(aarch64_slot::vector(in_(4, 0), part),
                         part < value.part_count() ? value.part(part).zero_extend(64) : guest_.word(0));
    return true;
  }
  template <class Lane>
  bool put_lanes(Lane&& make) const {
    return put(Wide::of(lane_count(), make));
  }
  bool decline() const { return guest_.give_up(Guest::Trouble::Unsupported), true; }

  bool convert_general() const;
  bool scalar_round() const;
  bool scalar_pair() const;
  bool vector_pair() const;
  bool vector_single() const;
  bool by_element() const;
  bool reduce() const;
  Expr extended_product(Expr a, Expr b) const;

  Guest& guest_;
  Encoding in_;
  unsigned width_;
};

constexpr unsigned d = 0, n = 5, a = 10, m = 16;

bool FloatInstruction::convert_general() const {
  const unsigned kind = in_(18, 17), integer_width = 32 << in_(31, 31);
  if (kind == 3) return false;
  const Floats floats = guest_.floats();
  if (kind == 1)
    return put(floats.of_integer(get_general(guest_, in_(9, 5), integer_width), !in_[16], width_));
  const Rounding how = kind == 2 ? Rounding::TiesAway : rounding_of(in_(20, 19));
  return put_general(guest_, in_(4, 0), floats.to_integer(lane(n), integer_width, !in_[16], how)), true;
}

bool FloatInstruction::scalar_round() const {
  const Floats floats = guest_.floats();
  return put(floats.round(lane(n), !in_[17]  ? rounding_of(in_(16, 15))
                                   : in_[16] ? floats.rounding()
                                             : Rounding::TiesAway));
}

bool FloatInstruction::scalar_pair() const {
  const Floats floats = guest_.floats();
  if (in_[15]) return put(negated(floats.compute(Op::FloatMul, lane(n), lane(m))));
  if (in_[14]) return put(floats.extreme(!in_[12], lane(n), lane(m), in_[13]));
  constexpr Op ops[] = {Op::FloatMul, Op::FloatDiv, Op::FloatAdd, Op::FloatSub};
  return put(floats.compute(ops[in_(13, 12)], lane(n), lane(m)));
}

/// Zero times infinity is 2.
Expr FloatInstruction::extended_product(Expr x, Expr y) const {
  const Expr product = guest_.floats().compute(Op::FloatMul, x, y);
  return ite(is_nan(product) & ~is_nan(x) & ~is_nan(y),
             with_sign(power_of_two_like(x, 1), x.sign() ^ y.sign()), product);
}

bool FloatInstruction::vector_pair() const {
  const Floats floats = guest_.floats();
  const bool second_form = in_[23];
  const auto each = [&](auto&& compute) {
    return put_lanes([&](unsigned i) { return compute(lane(n, i), lane(m, i), i); });
  };
  const auto each_pair = [&](auto&& compute) {
    const unsigned half = std::max(lane_count() / 2, 1U);
    return put_lanes([&](unsigned i) {
      return compute(lane(i < half ? n : m, i % half * 2), lane(i < half ? n : m, i % half * 2 + 1), i);
    });
  };
  const auto extreme = [&](Expr x, Expr y, unsigned) { return floats.extreme(!second_form, x, y, !in_[13]); };
  const auto add = [&](Expr x, Expr y, unsigned) {
    return floats.compute(second_form ? Op::FloatSub : Op::FloatAdd, x, y);
  };
  switch (in_(29, 29) << 3 | in_(13, 11)) {
  case 0b0000:
  case 0b0110: return each(extreme);
  case 0b1000:
  case 0b1110: return each_pair(extreme);
  case 0b0001:
    return each([&](Expr x, Expr y, unsigned i) {
      return multiply_add(floats, lane(d, i), second_form ? negated(x) : x, y);
    });
  case 0b0010: return each(add);
  case 0b1010:
    return second_form ? each([&](Expr x, Expr y, unsigned i) { return magnitude(add(x, y, i)); })
                       : each_pair(add);
  case 0b0011: return each([&](Expr x, Expr y, unsigned) { return extended_product(x, y); });
  case 0b1001: return decline();
  default: return false;
  }
}

bool FloatInstruction::vector_single() const {
  const bool is_unsigned = in_[29];
  const Rounding stated = rounding_of(in_(12, 12) << 1 | in_(23, 23));
  const auto to_integers = [&](Rounding how) {
    return put_lanes(
        [&](unsigned i) { return guest_.floats().to_integer(lane(n, i), width_, !is_unsigned, how); });
  };
  switch (in_(14, 12)) {
  case 0b000:
  case 0b001: {
    const Floats floats = guest_.floats();
    const Rounding how = !is_unsigned ? stated : in_[12] ? floats.rounding() : Rounding::TiesAway;
    return put_lanes([&](unsigned i) { return floats.round(lane(n, i), how); });
  }
  case 0b010:
  case 0b011: return to_integers(stated);
  case 0b100: return in_[23] ? decline() : to_integers(Rounding::TiesAway);
  default: return false;
  }
}

bool FloatInstruction::by_element() const {
  const Floats floats = guest_.floats();
  const Expr element = lane(m, width_ == 64 ? in_(11, 11) : in_(11, 11) << 1 | in_(21, 21));
  if (in_[15])
    return put_lanes([&](unsigned i) {
      return in_[29] ? extended_product(lane(n, i), element)
                     : floats.compute(Op::FloatMul, lane(n, i), element);
    });
  return put_lanes([&](unsigned i) {
    return multiply_add(floats, lane(d, i), in_[14] ? negated(lane(n, i)) : lane(n, i), element);
  });
}

/// Of two lanes in a scalar instruction, and of four otherwise.
bool FloatInstruction::reduce() const {
  const Floats floats = guest_.floats();
  const auto join = [&](Expr x, Expr y) {
    return in_(13, 12) == 1 ? floats.compute(Op::FloatAdd, x, y) : floats.extreme(!in_[23], x, y, !in_[13]);
  };
  const Expr low = join(lane(n, 0), lane(n, 1));
  return put(in_[28] ? low : join(low, join(lane(n, 2), lane(n, 3))));
}

bool FloatInstruction::lift() {
  if (!in_.is("xxxx 111x xxxxxxxx xxxxxxxx xxxxxxxx")) return false;
  if (in_.is("x00 11110 0x 1 xx xxx 000000 xxxxx xxxxx")) return convert_general();
  if (in_.is("000 11110 0x 1 001xxx 10000 xxxxx xxxxx")) return scalar_round();
  if (in_.is("000 11110 0x 1 xxxxx xxxx 10 xxxxx xxxxx")) return scalar_pair();
  if (in_.is("000 11111 0x x xxxxx x xxxxx xxxxx xxxxx"))
    return put(multiply_add(guest_.floats(), in_[21] ? negated(lane(a)) : lane(a),
                            in_[21] != in_[15] ? negated(lane(n)) : lane(n), lane(m)));
  if (in_.is("000 11110 0x 1 xxxxx xxxx 01 xxxxx xxxxx") ||
      in_.is("000 11110 0x 1 xxxxx 001000 xxxxx xx000")) {
    const bool is_conditional = in_[10], with_zero = !is_conditional && in_[3];
    const Expr flags =
        Flags::of_order(guest_.floats().compare(lane(n), with_zero ? lane(n).like(0) : lane(m)));
    return Flags::set(guest_, ite(Flags::holds(guest_, is_conditional ? in_(15, 12) : Flags::always), flags,
                                  flags.like(in_(3, 0)))),
           true;
  }
  if (in_[31] || (in_[28] && !in_[30])) return false;
  if (in_.is("0xxx 1110 xx 1 xxxxx 11xxx 1 xxxxx xxxxx")) return vector_pair();
  if (in_.is("0xxx 1110 xx 10000 11xxx 10 xxxxx xxxxx")) return vector_single();
  if (in_.is("011x 1110 xx 11000 011xx 10 xxxxx xxxxx")) return reduce();
  if (in_.is("0x0x 1111 1x xx xxxx 0x01 x0 xxxxx xxxxx") ||
      in_.is("0xxx 1111 1x xx xxxx 1001 x0 xxxxx xxxxx"))
    return by_element();
  // VEX would round to nearest, not to odd, and take half precision for single.
  return (in_.is("0x1x 1110 01 10000 10110 10 xxxxx xxxxx") ||
          in_.is("0x0x 1110 xx 11000 011xx 10 xxxxx xxxxx")) &&
         decline();
}

} // namespace

bool lift_aarch64_float(Guest& guest, Encoding in) { return FloatInstruction(guest, in).lift(); }

} // namespace clew::lift::arm
