#include "lift/arm/flags.h"

#include "arch/arm.h"

namespace clew::lift::arm {

using ir::Expr;
using namespace arm_slot; // AArch64 keeps its flags in the same slots

Flags::Flags(Guest& guest)
    : guest_(guest), are_current_(true), a_(guest.builder.get(cc_dep1)), b_(guest.builder.get(cc_dep2)),
      rest_(guest.builder.get(cc_ndep)) {
  const uint64_t op = guest.assumed(guest.builder.assume_flag(cc_op));
  if (guest.arch.word_bits == 32) {
    kind_ = static_cast<Kind>(op & 7);
  } else if (op != 0) {
    // Each kind has a number for 32 bits, and the next for 64.
    kind_ = static_cast<Kind>((op + 1) / 2 & 7);
    if (op % 2 == 1) a_ = a_.low(32), b_ = b_.low(32), rest_ = rest_.low(32);
    if (kind_ == Kind::Logic) b_ = rest_ = a_.like(0);
  }
}

Flags::Flags(Guest& guest, Expr a, Expr b, bool adds)
    : guest_(guest), are_current_(false), kind_(adds ? Kind::Add : Kind::Sub), a_(a), b_(b) {}

Expr Flags::result() const {
  switch (kind_) {
  case Kind::Add: return a_ + b_;
  case Kind::Sub: return a_ - b_;
  case Kind::Adc: return a_ + b_ + rest_;
  case Kind::Sbc: return a_ + ~b_ + rest_;
  default: return a_;
  }
}

Expr Flags::negative() const {
  return kind_ == Kind::Copy ? a_.bit(31) : slt(kind_ == Kind::LongMul ? b_ : result(), 0);
}

Expr Flags::zero() const {
  if (kind_ == Kind::Copy) return a_.bit(30);
  return kind_ == Kind::Sub ? eq(a_, b_) : eq(kind_ == Kind::LongMul ? a_ | b_ : result(), 0);
}

Expr Flags::carry() const {
  switch (kind_) {
  case Kind::Copy: return a_.bit(29);
  case Kind::Add: return ult(result(), a_);
  case Kind::Sub: return ule(b_, a_);
  case Kind::Adc: return ite(rest_.bit(0), ule(result(), a_), ult(result(), a_));
  case Kind::Sbc: return ite(rest_.bit(0), ule(b_, a_), ult(b_, a_));
  case Kind::Logic: return b_.bit(0);
  default: return rest_.bit(1);
  }
}

Expr Flags::overflow() const {
  switch (kind_) {
  case Kind::Copy: return a_.bit(28);
  case Kind::Add:
  case Kind::Adc: return ((result() ^ a_) & (result() ^ b_)).sign();
  case Kind::Sub:
  case Kind::Sbc: return ((a_ ^ b_) & (a_ ^ result())).sign();
  default: return rest_.bit(0);
  }
}

Expr Flags::even_condition(unsigned code) const {
  const bool compares = kind_ == Kind::Sub;
  switch (code) {
  case 0: return zero();
  case 2: return carry();
  case 4: return negative();
  case 6: return overflow();
  case 8: return compares ? ult(b_, a_) : carry() & ~zero();
  case 10: return compares ? sle(b_, a_) : eq(negative(), overflow());
  default: return compares ? slt(b_, a_) : ~zero() & eq(negative(), overflow());
  }
}

Expr Flags::condition(unsigned code) const {
  const Expr even = even_condition(code & ~1U);
  return marked(code % 2 == 0 ? even : ~even);
}

Expr Flags::all() const {
  return marked(kind_ == Kind::Copy ? a_.bits(28, 4) : concat(negative(), zero(), carry(), overflow()));
}

void Flags::set(Guest& guest, Expr all) {
  for (const Slot slot : {cc_op, cc_dep2, cc_ndep}) guest.builder.put(slot, 0);
  guest.builder.put(cc_dep1, concat(all, guest.builder.constant(0, 28)).zero_extend(guest.arch.word_bits));
}

Expr Flags::of_order(FloatOrder order) {
  return concat(order.less(), order.equal(), ~order.less(), order.unordered());
}

std::optional<Expr> call_flag_helper(Guest& guest, std::string_view name, std::span<const Expr> arguments) {
  if (name == "calculate_flag_c") return Flags(guest).condition(2);
  if (name == "calculate_flag_v") return Flags(guest).condition(6);
  if (name == "calculate_flags_nzcv") return concat(Flags(guest).all(), guest.builder.constant(0, 28));
  if (name != "calculate_condition") return std::nullopt;
  // The condition is a constant that is joined to `cc_op`, unless it is 0.
  const ir::Instruction origin = guest.builder[arguments[0].ref];
  const Expr code = origin.code == ir::Code::Or ? guest.builder.at(origin.b) : arguments[0];
  return Flags::holds(guest, code.known().value_or(0) >> 4);
}

Floats floats_under(Guest& guest, uint64_t control) {
  constexpr uint64_t flush_to_zero = 1 << 24, default_nan = 1 << 25, short_vectors = 0x370000;
  if (guest.arch.word_bits == 32 && (control & short_vectors) != 0)
    guest.give_up(Guest::Trouble::Unsupported);
  const unsigned flushes =
      (control & flush_to_zero) != 0 ? float_mode::flush_results | float_mode::flush_operands : 0;
  return {guest, static_cast<uint8_t>(static_cast<unsigned>(rounding_of(control >> 22)) | flushes),
          (control & default_nan) != 0 ? NanRule::Default : NanRule::SignallingFirst,
          MisfitRule::ClampNanToZero};
}

Expr multiply_add(const Floats& floats, Expr addend, Expr a, Expr b) {
  // A product that is invalid comes before an addend that is a quiet NaN.
  const Expr is_invalid = ~is_nan(a) & ~is_nan(b) & is_nan(floats.compute(Op::FloatMul, a, b));
  const Expr first = ite(is_invalid & ~floats.is_signalling(addend), addend.like(0), addend);
  return floats.multiply_add(a, b, addend, {first, a, b});
}

} // namespace clew::lift::arm
