#include "lift/x86/flags.h"

#include "arch/x86.h"
#include "base/bits.h"

#include <bit>

namespace clew::lift::x86 {
namespace {

using ir::Expr;
using namespace x86_slot;

unsigned size_count(const Guest& guest) { return guest.arch.word_bits == 64 ? 4 : 3; }

Expr even_parity(Expr result) { return ~apply(Op::PopCount, result.low(8)).bit(0); }

} // namespace

Expr result_flags(Expr result, unsigned width) {
  return at_bit(result.sign(), Flags::sign_bit, width) | at_bit(eq(result, 0), Flags::zero_bit, width) |
         at_bit(even_parity(result), Flags::parity_bit, width);
}

Flags::Flags(Guest& guest) : guest_(guest) {
  ir::Builder& builder = guest.builder;
  const uint64_t number = guest.assumed(builder.assume_flag(cc_op));
  // VEX numbers each kind once for each size: from bytes on for the old ones, from 32 bits for BMI's.
  const unsigned sizes = size_count(guest), first_new = 1 + sizes * unsigned(Kind::Andn);
  unsigned width = guest.arch.word_bits;
  if (number >= first_new) {
    kind_ =
        static_cast<Kind>(std::min(unsigned(Kind::Andn) + (number - first_new) / 2, uint64_t(Kind::Copy)));
    width = std::min(32U << (number - first_new) % 2, width);
  } else if (number > 0) {
    kind_ = static_cast<Kind>((number - 1) / sizes);
    width = 8 << (number - 1) % sizes;
  }
  a_ = builder.get(cc_dep1).low(width);
  b_ = builder.get(cc_dep2).low(width);
  rest_ = builder.get(cc_ndep);
}

void Flags::set(Guest& guest, Expr flags) {
  for (const Slot slot : {cc_op, cc_dep2, cc_ndep}) guest.builder.put(slot, 0);
  guest.builder.put(cc_dep1, flags.zero_extend(guest.arch.word_bits));
}

void Flags::set(Guest& guest, Kind kind, Expr a, Expr b) {
  const unsigned word = guest.arch.word_bits;
  guest.builder.put(cc_op, 1 + size_count(guest) * unsigned(kind) + std::countr_zero(a.width / 8U));
  guest.builder.put(cc_dep1, a.zero_extend(word));
  guest.builder.put(cc_dep2, b.zero_extend(word));
  guest.builder.put(cc_ndep, 0);
}

/// VEX keeps the second operand of an addition with carry XORed with that carry.
Expr Flags::second() const {
  const bool carries = kind_ == Kind::Adc || kind_ == Kind::Sbb || kind_ == Kind::Adcx || kind_ == Kind::Adox;
  return carries ? b_ ^ carry_in().zero_extend(b_.width) : b_;
}

Expr Flags::result() const {
  switch (kind_) {
  case Kind::Add: return a_ + b_;
  case Kind::Sub: return a_ - b_;
  case Kind::Adc:
  case Kind::Adcx:
  case Kind::Adox: return a_ + second() + carry_in().zero_extend(a_.width);
  case Kind::Sbb: return a_ - second() - carry_in().zero_extend(a_.width);
  case Kind::UMul:
  case Kind::SMul: return a_ * b_;
  default: return a_;
  }
}

Expr Flags::carry() const {
  switch (kind_) {
  case Kind::Add: return ult(result(), a_);
  case Kind::Sub: return ult(a_, b_);
  case Kind::Adc:
  case Kind::Adcx:
  case Kind::Adox: return ite(carry_in(), ule(result(), a_), ult(result(), a_));
  case Kind::Sbb: return ite(carry_in(), ule(a_, second()), ult(a_, second()));
  case Kind::Inc:
  case Kind::Dec: return carry_in();
  case Kind::Shl: return b_.sign();
  case Kind::Shr: return b_.bit(0);
  case Kind::Rol: return a_.bit(0);
  case Kind::Ror: return a_.sign();
  case Kind::UMul: return ne(apply(Op::UMulHigh, a_, b_), 0);
  case Kind::SMul: return ne(apply(Op::SMulHigh, a_, b_), ashr(result(), a_.width - 1));
  case Kind::Blsi: return ne(b_, 0);
  case Kind::Blsmsk:
  case Kind::Blsr: return eq(b_, 0);
  default: return guest_.builder.constant(0, 1);
  }
}

Expr Flags::overflow() const {
  switch (kind_) {
  case Kind::Add:
  case Kind::Adc: return (~(a_ ^ second()) & (a_ ^ result())).sign();
  case Kind::Sub:
  case Kind::Sbb: return ((a_ ^ second()) & (a_ ^ result())).sign();
  case Kind::Inc: return eq(a_, clew::sign_bit(a_.width));
  case Kind::Dec: return eq(a_, low_mask(a_.width - 1));
  case Kind::Shl:
  case Kind::Shr: return (a_ ^ b_).sign();
  case Kind::Rol: return a_.sign() ^ a_.bit(0);
  case Kind::Ror: return a_.sign() ^ a_.bit(a_.width - 2);
  case Kind::UMul:
  case Kind::SMul:
  case Kind::Adox: return carry();
  default: return guest_.builder.constant(0, 1);
  }
}

Expr Flags::adjust() const {
  if (kind_ <= Kind::Sbb) return (a_ ^ second() ^ result()).bit(4);
  if (kind_ == Kind::Inc || kind_ == Kind::Dec) return eq(a_.low(4), kind_ == Kind::Inc ? 0 : 0xf);
  return guest_.builder.constant(0, 1);
}

/// The flag, if the operation left it as it was.
std::optional<Expr> Flags::kept(unsigned bit) const {
  if (kind_ == Kind::Copy) return a_.bit(bit);
  const bool rotates = kind_ == Kind::Rol || kind_ == Kind::Ror;
  if ((rotates && bit != carry_bit && bit != overflow_bit) || (kind_ == Kind::Adcx && bit != carry_bit) ||
      (kind_ == Kind::Adox && bit != overflow_bit))
    return rest_.bit(bit);
  return std::nullopt;
}

Expr Flags::flag(unsigned bit) const {
  if (const auto old = kept(bit)) return *old;
  switch (bit) {
  case carry_bit: return carry();
  case parity_bit: return even_parity(result());
  case adjust_bit: return adjust();
  case zero_bit: return kind_ == Kind::Sub ? eq(a_, b_) : eq(result(), 0);
  case sign_bit: return slt(result(), 0);
  default: return overflow();
  }
}

Expr Flags::holds(unsigned even_code) const {
  enum : unsigned { o = 0, b = 2, z = 4, be = 6, s = 8, p = 10, l = 12 };
  const bool compares = kind_ == Kind::Sub;
  switch (even_code) {
  case o: return flag(overflow_bit);
  case b: return flag(carry_bit);
  case z: return flag(zero_bit);
  case be: return compares ? ule(a_, b_) : flag(carry_bit) | flag(zero_bit);
  case s: return flag(sign_bit);
  case p: return flag(parity_bit);
  case l: return compares ? slt(a_, b_) : flag(sign_bit) ^ flag(overflow_bit);
  default:
    if (kind_ == Kind::Logic) return sle(a_, 0);
    return compares ? sle(a_, b_) : holds(l) | flag(zero_bit);
  }
}

Expr Flags::condition(unsigned code) const {
  constexpr unsigned always = 16;
  if (code >= always) return guest_.builder.constant(1, 1);
  const Expr positive = holds(code & ~1U);
  return guest_.builder.from_flags(code % 2 == 0 ? positive : ~positive);
}

Expr Flags::all() const {
  if (kind_ == Kind::Copy) return guest_.builder.from_flags(a_ & status_bits);
  Expr flags = guest_.word(0);
  for (const unsigned bit : {carry_bit, parity_bit, adjust_bit, zero_bit, sign_bit, overflow_bit})
    flags = flags | at_bit(flag(bit), bit, flags.width);
  return guest_.builder.from_flags(flags);
}

} // namespace clew::lift::x86
