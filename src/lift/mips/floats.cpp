// Coprocessor 1. VEX leaves its status to a run time that only a MIPS host has.
#include "lift/mips/mips.h"

namespace clew::lift::mips {
namespace {

using ir::Expr;
using namespace mips_slot;

class FloatInstruction {
public:
  FloatInstruction(Guest& guest, Encoding in) : guest_(guest), builder_(guest.builder), in_(in) {}

  bool lift();

private:
  /// Where the register whose number starts at bit `field` lies.
  std::pair<Slot, unsigned> place(unsigned field, unsigned width) const {
    const unsigned number = in_(field + 4, field);
    if (guest_.arch.word_bits == 64) return {f(number), 0};
    return {f(number & ~1U), width == 32 ? number % 2 * 32 : 0};
  }
  Expr get(unsigned field, unsigned width) const {
    const auto [slot, low_bit] = place(field, width);
    return builder_.get(slot).bits(low_bit, width);
  }
  void put(unsigned field, Expr value) const {
    const auto [slot, low_bit] = place(field, value.width);
    builder_.put(slot, insert(builder_.get(slot), low_bit, value));
  }
  Expr general(unsigned field) const { return get_general(guest_, in_(field + 4, field)); }
  Expr is_chosen() const {
    return in_[16] ? builder_.get(conditions + in_(20, 18)) : ~builder_.get(conditions + in_(20, 18));
  }
  void decline() const { guest_.give_up(Guest::Trouble::Unsupported); }

  void move() const;
  void move_control(bool reads) const;
  void compute() const;
  Expr result(Expr a) const;
  void lift_extended() const;

  Guest& guest_;
  ir::Builder& builder_;
  Encoding in_;
};

constexpr unsigned d = 6, s = 11, t = 16, base = 21;

void FloatInstruction::move_control(bool reads) const {
  constexpr unsigned implementation = 0, status = 31;
  const auto bit_of = [](unsigned condition) { return condition == 0 ? 23 : 24 + condition; };
  if (reads && in_(15, 11) == implementation)
    return put_general(guest_, in_(20, 16), builder_.constant(0x00739300, 32));
  if (in_(15, 11) != status) return decline();
  if (reads) guest_.reads_float_flags = true;
  Expr value = reads ? builder_.get(fcsr) : general(t).low(32);
  constexpr uint32_t enabled_traps = 0xf80;
  if (!reads) guest_.trap_if(ne(value & enabled_traps, 0), ir::Jump::Unsupported);
  for (unsigned i = 0; i < 8; ++i) {
    if (reads)
      value = value | builder_.get(conditions + i).zero_extend(32) << bit_of(i);
    else
      builder_.put(conditions + i, value.bit(bit_of(i)));
  }
  reads ? put_general(guest_, in_(20, 16), value) : builder_.put(fcsr, value & 0x0103ffff);
}

void FloatInstruction::move() const {
  const bool reads = !in_[23];
  const unsigned kind = in_(22, 21), width = kind == 1 ? 64 : 32;
  if (width > guest_.arch.word_bits) return decline();
  if (kind == 2) return move_control(reads);
  if (reads) return put_general(guest_, in_(20, 16), kind == 3 ? get(s, 64).bits(32, 32) : get(s, width));
  put(s, kind == 3 ? insert(get(s, 64), 32, general(t).low(32)) : general(t).low(width));
}

Expr FloatInstruction::result(Expr a) const {
  constexpr Op arithmetic[] = {Op::FloatAdd, Op::FloatSub, Op::FloatMul, Op::FloatDiv};
  constexpr Rounding roundings[] = {Rounding::Nearest, Rounding::TowardZero, Rounding::Up, Rounding::Down};
  const unsigned function = in_(5, 0), new_width = 32 << function % 2;
  switch (function) {
  case 5: return magnitude(a);
  case 6: return a;
  case 7: return negated(a);
  case 17: return ite(is_chosen(), a, get(d, a.width));
  case 18: return ite(eq(general(t), 0), a, get(d, a.width));
  case 19: return ite(ne(general(t), 0), a, get(d, a.width));
  default: break;
  }
  const Floats floats = guest_.floats();
  switch (function) {
  case 0 ... 3: return floats.compute(arithmetic[function], a, get(t, a.width));
  case 4: return floats.square_root(a);
  case 8 ... 15: return floats.to_integer(a, function < 12 ? 64 : 32, true, roundings[function % 4]);
  case 21: return floats.compute(Op::FloatDiv, power_of_two_like(a, 0), a);
  case 22: return floats.compute(Op::FloatDiv, power_of_two_like(a, 0), floats.square_root(a));
  case 32:
  case 33:
    return in_[23]                ? floats.of_integer(a, true, new_width)
           : new_width != a.width ? floats.resize(a, new_width)
                                  : (decline(), a);
  case 36:
  case 37: return floats.to_integer(a, new_width, true, floats.rounding());
  default: return decline(), a;
  }
}

void FloatInstruction::compute() const {
  const Expr a = get(s, 32 << in_(21, 21));
  if (in_(5, 4) != 3) return put(d, result(a));
  if (in_(7, 6) != 0) return decline();
  const FloatOrder order = guest_.floats().compare(a, get(t, a.width));
  builder_.put(conditions + in_(10, 8),
               (order.unordered() & in_[0]) | (order.equal() & in_[1]) | (order.less() & in_[2]));
}

/// Indexed accesses, and multiply-add, which rounds twice.
void FloatInstruction::lift_extended() const {
  const unsigned width = 32 << in_(0, 0);
  if (in_(5, 0) == 0x0f) return;
  if (in_(2, 1) != 0 || in_(5, 4) == 1) return decline();
  if (!in_[5]) {
    const Expr address = general(base) + general(t);
    return in_[3] ? guest_.store(address, get(s, width)) : put(d, guest_.load(address, width));
  }
  const Floats floats = guest_.floats();
  const Expr sum =
      floats.compute(in_[3] ? Op::FloatSub : Op::FloatAdd,
                     floats.compute(Op::FloatMul, get(s, width), get(t, width)), get(base, width));
  put(d, in_[4] ? negated(sum) : sum);
}

bool FloatInstruction::lift() {
  if (in_.is("11xx01 xxxxx xxxxx xxxxxxxxxxxxxxxx")) {
    const Expr address = general(base) + in_.signed_field(15, 0);
    const unsigned width = 32 << in_(28, 28);
    return (in_[29] ? guest_.store(address, get(t, width)) : put(t, guest_.load(address, width))), true;
  }
  if (in_.is("000000 xxxxx xxx0x xxxxx 00000 000001"))
    return put_general(guest_, in_(15, 11), ite(is_chosen(), general(base), general(s))), true;
  if (in_(31, 26) == 0x13) return lift_extended(), true;
  if (in_(31, 26) != 0x11) return false;
  if (in_(25, 24) == 0)
    move();
  else if (in_.is("010001 10x0x xxxxx xxxxx xxxxx xxxxxx"))
    compute();
  else
    decline();
  return true;
}

} // namespace

bool lift_float(Guest& guest, Encoding in) { return FloatInstruction(guest, in).lift(); }

} // namespace clew::lift::mips
