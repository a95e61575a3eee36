// Registers hold every float as a double. VEX would round single precision twice, and keeps little of FPSCR.
#include "lift/powerpc/powerpc.h"

namespace clew::lift::powerpc {
namespace {

using ir::Expr;
using namespace powerpc_slot;

constexpr unsigned t = 21, a = 16, b = 11, c = 6;

class FloatInstruction {
public:
  FloatInstruction(Guest& guest, Encoding in)
      : guest_(guest), builder_(guest.builder), in_(in), is_vsx_(in(31, 26) == 60) {}

  bool lift();

private:
  /// The register whose number starts at bit `field`. VSX has one more bit for each.
  Slot slot(unsigned field) const {
    return f(in_(field + 4, field) + (is_vsx_ && in_[field == 21 ? 0 : field == 16 ? 2 : 1] ? 32 : 0));
  }
  Expr get(unsigned field) const { return builder_.get(slot(field)); }
  bool put(Expr value) const;
  /// Calls `compute(lane)` for each lane of a VSX instruction, where `lane(field)` gives an operand.
  template <class Compute>
  bool put_lanes(Compute&& compute) const {
    const unsigned width = in_[8] ? 64 : 32;
    const Wide result = Wide::of(128 / width, [&](unsigned i) {
      return compute([&](unsigned field) {
        return builder_.get(slot(field) - 1 + i * width / 64).bits(i * width % 64, width);
      });
    });
    for (unsigned part = 0; part < 2; ++part) builder_.put(slot(t) - 1 + part, result.part(part));
    return true;
  }
  bool decline() const { return guest_.give_up(Guest::Trouble::Unsupported), true; }
  Floats exact() const {
    return {guest_, float_mode::toward_zero, NanRule::First, MisfitRule::ClampNanToLeast};
  }

  Expr widened(Expr single) const;
  Expr narrowed(Expr value) const;
  Expr rounded_to(bool is_single, Expr value) const;
  Expr fused(bool is_single, Expr a, Expr b, Expr c, bool subtracts, bool negates) const;
  bool to_integer(unsigned width, bool is_signed, std::optional<Rounding> how) const;
  bool of_integer(bool is_single, bool is_signed) const;
  bool compare() const;
  bool access(unsigned form, Expr offset) const;
  bool lift_arithmetic() const;
  bool lift_other() const;
  bool lift_status() const;
  bool lift_vsx() const;

  Guest& guest_;
  ir::Builder& builder_;
  Encoding in_;
  bool is_vsx_;
};

bool FloatInstruction::put(Expr value) const {
  builder_.put(slot(t), value);
  if (guest_.arch.word_bits == 64) builder_.put(slot(t) - 1, 0);
  return true;
}

/// As a load has it: a signalling NaN stays one.
Expr FloatInstruction::widened(Expr single) const {
  const Floats plain = exact().rounded(Rounding::Nearest);
  const Expr nan =
      concat(single.sign(), builder_.constant(0x7ff, 11), single.low(23), builder_.constant(0, 29));
  return ite(is_nan(single), nan, plain.resize(single, 64));
}

/// As a store has it: the bits are picked, not rounded.
Expr FloatInstruction::narrowed(Expr value) const {
  constexpr unsigned least_normal_exponent = 897;
  const Expr exponent = value.bits(52, 11).zero_extend(64);
  const Expr shifted =
      ((value & low_mask(52)) | uint64_t{1} << 52) >> (exponent.like(least_normal_exponent + 29) - exponent);
  return ite(ult(exponent, least_normal_exponent), concat(value.sign(), shifted.low(31)),
             concat(value.bits(62, 2), value.bits(29, 30)));
}

/// One operation on singles, done in double precision, rounds to the same single.
Expr FloatInstruction::rounded_to(bool is_single, Expr value) const {
  return is_single ? exact().rounded(Rounding::Nearest).resize(guest_.floats().resize(value, 32), 64) : value;
}

Expr FloatInstruction::fused(bool is_single, Expr x, Expr y, Expr addend, bool subtracts,
                             bool negates) const {
  if (is_single) x = narrowed(x), y = narrowed(y), addend = narrowed(addend);
  const Expr sum = guest_.floats().multiply_add(x, y, subtracts ? negated(addend) : addend, {x, addend, y});
  const Expr result = negates ? ite(is_nan(sum), sum, negated(sum)) : sum;
  return is_single ? widened(result) : result;
}

bool FloatInstruction::to_integer(unsigned width, bool is_signed, std::optional<Rounding> how) const {
  const Floats floats = guest_.floats();
  const Expr integer = floats.to_integer(get(b), width, is_signed, how.value_or(floats.rounding()));
  return put(width == 64 ? integer
             : is_vsx_   ? concat(integer, integer)
             : is_signed ? ite(is_nan(get(b)), integer.zero_extend(64), integer.sign_extend(64))
                         : integer.zero_extend(64));
}

bool FloatInstruction::of_integer(bool is_single, bool is_signed) const {
  const Expr value = guest_.floats().of_integer(get(b), is_signed, is_single ? 32 : 64);
  return put(is_single ? widened(value) : value);
}

bool FloatInstruction::compare() const {
  const FloatOrder order = guest_.floats().compare(get(a), get(b));
  for (unsigned bit = 4 * in_(25, 23);
       const Expr holds : {order.less(), order.greater(), order.equal(), order.unordered()})
    builder_.put(cr(bit++), holds);
  return true;
}

/// The bits of `form` mean to update the base, double precision, and to store.
bool FloatInstruction::access(unsigned form, Expr offset) const {
  const Expr address = get_base(guest_, in_) + offset;
  const bool is_double = (form & 2) != 0;
  if ((form & 4) != 0)
    guest_.store(address, is_double ? get(t) : narrowed(get(t)));
  else
    put(is_double ? guest_.load(address, 64) : widened(guest_.load(address, 32)));
  if ((form & 1) != 0) builder_.put(r(in_(20, 16)), address);
  return true;
}

bool FloatInstruction::lift_arithmetic() const {
  const bool is_single = in_(31, 26) == 59;
  const auto computed = [&](Op op, unsigned other) {
    return put(rounded_to(is_single, guest_.floats().compute(op, get(a), get(other))));
  };
  switch (in_(5, 1)) {
  case 18: return computed(Op::FloatDiv, b);
  case 20: return computed(Op::FloatSub, b);
  case 21: return computed(Op::FloatAdd, b);
  case 22: return put(rounded_to(is_single, guest_.floats().square_root(get(b))));
  case 23: return put(ite(is_nan(get(a)) | (get(a).sign() & ne(magnitude(get(a)), 0)), get(b), get(c)));
  case 25: return computed(Op::FloatMul, c);
  case 28 ... 31: return put(fused(is_single, get(a), get(c), get(b), !in_[1], in_[2]));
  default: return decline();
  }
}

bool FloatInstruction::lift_status() const {
  const Expr old = builder_.get(fpscr_status) | builder_.get(fpscr_mode).zero_extend(32);
  const auto change = [&](uint32_t mask, Expr bits) {
    const Expr fresh = (old & ~mask) | (bits & mask);
    constexpr uint32_t enabled_traps = 0xf8;
    if ((mask & enabled_traps) != 0) guest_.trap_if(ne(fresh & enabled_traps, 0), ir::Jump::Unsupported);
    if ((mask & 0xff) != 0) builder_.put(fpscr_mode, fresh.low(8));
    return builder_.put(fpscr_status, fresh & ~0xffU), true;
  };
  switch (in_(10, 1)) {
  case 583: {
    // glibc uses POWER9's forms on every CPU, since older ones take them for a plain `mffs`.
    constexpr unsigned plain = 0, sets_rounding = 22, sets_rounding_to_number = 23, light = 24;
    const unsigned form = in_(20, 16);
    guest_.reads_float_flags = true;
    if (form == sets_rounding || form == sets_rounding_to_number)
      change(3, form == sets_rounding ? get(b).low(32) : old.like(in_(12, 11)));
    else if (form != plain && form != light)
      return decline();
    return put(old.zero_extend(64));
  }
  case 38:
  case 70: return change(0x80000000U >> in_(25, 21), old.like(in_[6] ? ~0U : 0));
  case 134:
    return in_[16] ? decline() : change(0xf0000000U >> 4 * in_(25, 23), old.like(0x11111111U * in_(15, 12)));
  case 711: {
    uint32_t mask = 0;
    for (unsigned field = 0; field < 8; ++field) mask |= (in_[25] || in_[17 + field] ? 0xfU : 0) << 4 * field;
    return in_[16] ? decline() : change(mask, get(b).low(32));
  }
  default: return decline();
  }
}

bool FloatInstruction::lift_other() const {
  constexpr Rounding roundings[] = {Rounding::TiesAway, Rounding::TowardZero, Rounding::Up, Rounding::Down};
  const std::optional<Rounding> how = in_[1] ? std::optional(Rounding::TowardZero) : std::nullopt;
  const unsigned function = in_(10, 1);
  if (function == 846 || function == 974) return of_integer(in_(31, 26) == 59, function == 846);
  if (in_(31, 26) == 59) return decline();
  switch (function) {
  case 0:
  case 32: return compare();
  case 8: return put(with_sign(get(b), get(a).sign()));
  case 12: return put(rounded_to(true, get(b)));
  case 14:
  case 15:
  case 142:
  case 143: return to_integer(32, !in_[8], how);
  case 814:
  case 815:
  case 942:
  case 943: return to_integer(64, !in_[8], how);
  case 40: return put(negated(get(b)));
  case 72: return put(get(b));
  case 136: return put(negated(magnitude(get(b))));
  case 264: return put(magnitude(get(b)));
  case 392:
  case 424:
  case 456:
  case 488: return put(guest_.floats().round(get(b), roundings[in_(7, 6)]));
  default: return lift_status();
  }
}

bool FloatInstruction::lift_vsx() const {
  constexpr Op arithmetic[] = {Op::FloatAdd, Op::FloatSub, Op::FloatMul, Op::FloatDiv};
  const bool is_single = !in_[8];
  if (in_.is("00xxx000 xxx"))
    return put(rounded_to(is_single, guest_.floats().compute(arithmetic[in_(7, 6)], get(a), get(b))));
  if (in_.is("x0xxx001 xxx"))
    return put(fused(is_single, get(a), get(in_[6] ? t : b), get(in_[6] ? b : t), in_[7], in_[10]));
  if (in_.is("01xxx000 xxx"))
    return put_lanes(
        [&](auto lane) { return guest_.floats().compute(arithmetic[in_(7, 6)], lane(a), lane(b)); });
  if (in_.is("x1xxx001 xxx"))
    return put_lanes([&](auto lane) {
      return fused(false, lane(a), lane(in_[6] ? t : b), lane(in_[6] ? b : t), in_[7], in_[10]);
    });
  if (in_.is("01x001011 xx"))
    return put_lanes([&](auto lane) { return guest_.floats().square_root(lane(b)); });
  if (in_.is("0010x011 xxx")) return compare();
  switch (in_(10, 2)) {
  case 11:
  case 75: return put(rounded_to(is_single, guest_.floats().square_root(get(b))));
  case 72:
  case 88: return to_integer(32, in_[6], Rounding::TowardZero);
  case 328:
  case 344: return to_integer(64, in_[6], Rounding::TowardZero);
  case 296:
  case 312:
  case 360:
  case 376: return of_integer(is_single, in_[6]);
  case 73: return put(guest_.floats().round(get(b), Rounding::TiesAway));
  case 89: return put(guest_.floats().round(get(b), Rounding::TowardZero));
  case 105: return put(guest_.floats().round(get(b), Rounding::Up));
  case 107: return put(guest_.floats().round(get(b), guest_.floats().rounding()));
  case 121: return put(guest_.floats().round(get(b), Rounding::Down));
  case 281: return put(rounded_to(true, get(b)));
  case 265:
  case 267: {
    const Expr single = in_[3] ? narrowed(get(b)) : guest_.floats().resize(get(b), 32);
    return put(concat(single, single));
  }
  case 329: return put(guest_.floats().resize(get(b).bits(32, 32), 64));
  case 331:
    return put(widened(get(b).bits(32, 32)));
    // VEX converts vectors as its host would.
  default: return in_(5, 2) == 8 && decline();
  }
}

bool FloatInstruction::lift() {
  const unsigned opcode = in_(31, 26);
  if (opcode / 8 == 6) return access(opcode % 8, guest_.word(in_.signed_field(15, 0)));
  if (in_.is("011111 xxxxx xxxxx xxxxx 10xxx10111 0")) return access(in_(8, 6), get_general(guest_, in_, 11));
  if (is_vsx_) return lift_vsx();
  // AltiVec's floats have a mode of their own, and VEX orders pairs wrongly.
  if (opcode == 57 || opcode == 61 || in_.is("000100 xxxxx xxxxx xxxxx xxxxx 001010") ||
      in_.is("000100 xxxxx xxxxx xxxxx xxxxx 10111x"))
    return decline();
  if (opcode != 59 && opcode != 63) return false;
  // A recording form copies the exception flags, which the engine does not keep.
  if (in_[0]) return decline();
  return in_[5] ? lift_arithmetic() : lift_other();
}

} // namespace

bool lift_float(Guest& guest, Encoding in) { return FloatInstruction(guest, in).lift(); }

} // namespace clew::lift::powerpc
