// VEX leaves the status of each of these to a run time that only a RISC-V host has.
#include "lift/riscv/riscv.h"

namespace clew::lift::riscv {
namespace {

using ir::Expr;
using namespace riscv_slot;

class FloatInstruction {
public:
  FloatInstruction(Guest& guest, Encoding in)
      : guest_(guest), in_(in), floats_(guest.floats()), width_(32 << in(25, 25)) {}

  void lift_fused() const;
  void lift() const;

private:
  /// The register whose number starts at bit `field`. A `float` counts only if all bits above it are set.
  Expr get(unsigned field, unsigned width) const {
    const Expr whole = guest_.builder.get(f(in_(field + 4, field)));
    return width == 64 ? whole
                       : ite(eq(whole.bits(32, 32), low_mask(32)), whole.low(32), floats_.default_nan(32));
  }
  void put(Expr value) const {
    guest_.builder.put(f(in_(11, 7)), insert(guest_.word(~uint64_t{0}), 0, value));
  }
  void put_integer(Expr value) const { put_general(guest_, in_(11, 7), value); }
  Rounding rounding() const;
  Expr class_of(Expr a) const;

  Guest& guest_;
  Encoding in_;
  Floats floats_;
  unsigned width_;
};

constexpr unsigned first = 15, second = 20, third = 27;

Rounding FloatInstruction::rounding() const {
  constexpr Rounding all[] = {Rounding::Nearest, Rounding::TowardZero, Rounding::Down, Rounding::Up,
                              Rounding::TiesAway};
  constexpr unsigned dynamic = 7;
  const uint64_t number = in_(14, 12) == dynamic ? guest_.assumed(guest_.builder.assume(frm)) : in_(14, 12);
  if (number >= std::size(all)) guest_.give_up(Guest::Trouble::Unsupported);
  return all[number % std::size(all)];
}

Expr FloatInstruction::class_of(Expr a) const {
  const auto bit = [&](unsigned if_negative) {
    return ite(a.sign(), guest_.word(1U << if_negative), guest_.word(0x80U >> if_negative));
  };
  const Expr number =
      ite(eq(magnitude(a), 0), bit(3),
          ite(is_subnormal(a), bit(2), ite(eq(magnitude(a), infinity_like(a)), bit(0), bit(1))));
  return ite(is_nan(a), ite(floats_.is_signalling(a), guest_.word(0x100), guest_.word(0x200)), number);
}

void FloatInstruction::lift_fused() const {
  const Expr a = get(first, width_), c = get(third, width_);
  put(floats_.rounded(rounding())
          .multiply_add(in_[3] ? negated(a) : a, get(second, width_), in_[2] ? negated(c) : c, {a}));
}

void FloatInstruction::lift() const {
  constexpr Op arithmetic[] = {Op::FloatAdd, Op::FloatSub, Op::FloatMul, Op::FloatDiv};
  const Expr a = get(first, width_), b = get(second, width_), integer = get_general(guest_, in_(19, 15));
  const unsigned integer_width = 32 << in_(21, 21), variant = in_(13, 12);
  switch (in_(31, 27)) {
  case 0b00000 ... 0b00011: return put(floats_.rounded(rounding()).compute(arithmetic[in_(28, 27)], a, b));
  case 0b01011: return put(floats_.rounded(rounding()).square_root(a));
  case 0b00100:
    if (variant == 0 && in_(19, 15) == in_(24, 20)) return put(a);
    return put(with_sign(a, variant == 0 ? b.sign() : variant == 1 ? ~b.sign() : a.sign() ^ b.sign()));
  case 0b00101: return put(floats_.extreme(in_[12], ite(is_nan(a), b, a), ite(is_nan(b), a, b), false));
  case 0b01000: return put(floats_.rounded(rounding()).resize(get(first, width_ == 32 ? 64 : 32), width_));
  case 0b10100: {
    const FloatOrder order = floats_.compare(a, b);
    return put_integer((variant == 0   ? order.less() | order.equal()
                        : variant == 1 ? order.less()
                                       : order.equal())
                           .zero_extend(64));
  }
  case 0b11000: return put_integer(floats_.to_integer(a, integer_width, !in_[20], rounding()));
  case 0b11010: {
    const auto converted = [&](Rounding how) {
      return floats_.rounded(how).of_integer(integer.low(integer_width), !in_[20], width_);
    };
    if (rounding() != Rounding::TiesAway) return put(converted(rounding()));
    // `round` converts back in this mode, where nothing is left to round.
    guest_.trap_if(ne(converted(Rounding::Down), converted(Rounding::Up)), ir::Jump::Unsupported);
    return put(converted(Rounding::Nearest));
  }
  case 0b11100: return put_integer(variant == 0 ? get(first, 64).low(width_) : class_of(a));
  case 0b11110: return put(integer.low(width_));
  default: guest_.give_up(Guest::Trouble::Unsupported);
  }
}

} // namespace

bool lift_float(Guest& guest, Encoding in) {
  if (in.is("xxxxx 0x xxxxx xxxxx xxx xxxxx 100xx11")) return FloatInstruction(guest, in).lift_fused(), true;
  return in.is("xxxxx 0x xxxxx xxxxx xxx xxxxx 1010011") && (FloatInstruction(guest, in).lift(), true);
}

} // namespace clew::lift::riscv
