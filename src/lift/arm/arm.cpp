// 32-bit ARM, in ARM and in Thumb code.
#include "arch/arm.h"

#include "lift/arm/flags.h"
#include "lift/arm/usage_faults.h"
#include "lift/encoding.h"
#include <algorithm>
#include <libvex_guest_offsets.h>

namespace clew::lift {
namespace {

using ir::Expr;
using ir::Jump;
using namespace arm;
using namespace arm_slot;

class ArmGuest final : public Guest {
public:
  ArmGuest(const Arch& architecture, ir::Builder& output) : Guest(architecture, output, 4) {
    map_run(OFFSET_arm_R0, 4, r0, 15);
    map_run(OFFSET_arm_CC_OP, 4, cc_op, 4);
    map_run(OFFSET_arm_QFLAG32, 4, saturated, 5);
    map_run(OFFSET_arm_D0, 8, d0, 32);
    map(OFFSET_arm_TPIDRURO, 4, tpidruro);
    map(OFFSET_arm_EMNOTE, OFFSET_arm_D0 - OFFSET_arm_EMNOTE, ignored);
  }

  Wide get(unsigned offset, unsigned width) override;
  void put(unsigned offset, const Wide& value) override;
  Expr call(std::string_view helper, std::span<const Expr> in) override {
    if (helper == "calculate_flag_qc") return ne(in[0], in[2]) | ne(in[1], in[3]);
    const std::optional<Expr> result = call_flag_helper(*this, helper, in);
    return result ? *result : give_up(Trouble::Unsupported);
  }
  Expr quotient(Op op, Expr a, Expr b) override { return ite(eq(b, 0), b, apply(op, a, b)); }
  void raise_inexact(Expr condition) override {
    raise_bit(fpscr_status, 4, condition & Flags::holds(*this, condition_));
  }
  Floats float_rules() override { return floats_under(*this, assumed(builder.assume(fpscr_mode))); }
  /// NEON always flushes, rounds to nearest and gives the default NaN.
  Floats vector_floats() override { return outdate_float_flags(), floats_under(*this, 0x03000000); }

private:
  size_t decode(uint64_t address, const uint8_t* code) override;
  bool lift_short_thumb(Encoding in);
  bool lift_long_thumb(Encoding in);
  bool lift_arm(Encoding in);
  bool lift_float(Encoding in);
  bool decline_inexact(Encoding in);
  bool move_special_register(Encoding in, bool reads);
  Expr get_float(Encoding in, unsigned field, unsigned extra_bit);
  /// For an instruction of our own decoding: moves on in an IT block, and returns whether it is to run.
  Expr begin();
  void put_if(Expr guard, Slot slot, Expr value) { builder.put(slot, ite(guard, value, builder.get(slot))); }
  void enter_kernel(Jump jump);

  // Of the current instruction:
  unsigned condition_ = Flags::always, size_ = 0;
  uint64_t it_state_ = 0;
};

Wide ArmGuest::get(unsigned offset, unsigned width) {
  if (offset == OFFSET_arm_ITSTATE) return word(it_state_);
  if (offset == OFFSET_arm_FPSCR) return builder.get(fpscr_status) | assumed(builder.assume(fpscr_mode));
  return Guest::get(offset, width);
}

void ArmGuest::put(unsigned offset, const Wide& value) {
  if (offset == OFFSET_arm_ITSTATE) {
    // VEX goes back to the old state around each access, which atomic instructions have no need of.
    if (value.scalar().known() != it_state_) builder.put(it_state, value.scalar());
  } else if (offset == OFFSET_arm_FPSCR) {
    // Only `vmsr` changes the mode, and VEX does not lift that.
    builder.put(fpscr_status, value.scalar() & ~fpscr_mode_bits);
  } else {
    Guest::put(offset, value);
  }
}

Expr ArmGuest::begin() {
  put(OFFSET_arm_ITSTATE, word(it_state_ >> 8));
  return Flags::holds(*this, condition_);
}

void ArmGuest::enter_kernel(Jump jump) {
  const Expr following = word(here() + size_);
  builder.exit_early(~begin(), following, Jump::Plain);
  builder.exit(jump >= Jump::Breakpoint ? word(here()) : following, jump);
}

/// Those of a Cortex-M, but for the flags.
bool ArmGuest::move_special_register(Encoding in, bool reads) {
  enum : uint8_t {
    exception = 5,
    main_stack = 8,
    process_stack,
    mask = 16,
    priority,
    raised_priority,
    fault_mask,
    settings
  };
  const unsigned name = in(7, 0), number = reads ? in(11, 8) : in(19, 16);
  if (number >= 13 ||
      (name != exception && name != main_stack && name != process_stack && (name < mask || name > settings)))
    return false;
  const Expr guard = begin(), given = builder.get(r(number)), on_process_stack = builder.get(control).bit(1);
  if (name == exception) return reads && (put_if(guard, r(number), word(0)), true);
  if (name < mask) {
    const Expr is_current = name == process_stack ? on_process_stack : ~on_process_stack;
    if (reads) return put_if(guard, r(number), ite(is_current, builder.get(sp), builder.get(other_sp))), true;
    put_if(guard & is_current, sp, given & ~3U);
    return put_if(guard & ~is_current, other_sp, given & ~3U), true;
  }
  constexpr Slot slots[] = {primask, basepri, basepri, faultmask, control};
  const Slot slot = slots[name - mask];
  const Expr old = builder.get(slot), fresh = given.low(old.width);
  if (reads) return put_if(guard, r(number), old.zero_extend(32)), true;
  if (slot == control) {
    const Expr switches = guard & ne(fresh.bit(1), on_process_stack), current = builder.get(sp);
    put_if(switches, sp, builder.get(other_sp));
    put_if(switches, other_sp, current);
  }
  return put_if(name == raised_priority ? guard & ult(fresh - 1, old - 1) : guard, slot, fresh), true;
}

bool ArmGuest::lift_short_thumb(Encoding in) {
  if (in.is("1011 1111 xxxx 0000")) return begin(), true; // hints, `wfi` among them
  if (in.is("1011 1110 xxxx xxxx")) return trap(Jump::Breakpoint), true;
  if (in.is("1101 1110 xxxx xxxx"))
    return enter_kernel(in(7, 0) == 1 ? Jump::Breakpoint : Jump::Illegal), true;
  if (in.is("1101 1111 xxxx xxxx")) return enter_kernel(Jump::SystemCall), true;
  if (!in.is("1011 0110 011x 0xxx")) return false;
  begin();
  if (in[1]) builder.put(primask, in[4]);
  if (in[0]) builder.put(faultmask, in[4]);
  return true;
}

bool ArmGuest::lift_long_thumb(Encoding in) {
  if (in.is("1111 0011 1010 1111 1000 0000 xxxx xxxx") || in.is("1111 0011 1011 1111 1000 1111 01xx xxxx"))
    return begin(), true;
  if (in.is("1111 0111 1111 xxxx 1010 xxxx xxxx xxxx")) return trap(Jump::Illegal), true;
  if (in.is("1111 0011 1110 1111 1000 xxxx xxxx xxxx")) return move_special_register(in, true);
  if (in.is("1111 0011 1000 xxxx 1000 1000 xxxx xxxx")) return move_special_register(in, false);
  if (in.is("111x 1111 xxxx xxxx xxxx xxxx xxxx xxxx"))
    return decline_inexact({0xf2000000 | in(28, 28) << 24 | in(23, 0)});
  if (in(31, 24) == 0xfe) return decline_inexact(in);
  return in(31, 28) == Flags::always && lift_float(in);
}

bool ArmGuest::lift_arm(Encoding in) {
  if (condition_ > Flags::always) return decline_inexact(in);
  if (in.is("xxxx 0011 0010 0000 1111 0000 xxxx xxxx")) return true;
  if (in.is("1110 0001 0010 xxxx xxxx xxxx 0111 xxxx") || in.bits == 0xe7f001f0)
    return trap(Jump::Breakpoint), true;
  if (in.is("1110 0111 1111 xxxx xxxx xxxx 1111 xxxx")) return trap(Jump::Illegal), true;
  // VEX writes the base back unshifted for these, which only kernels use.
  if (in.is("xxxx 0110 xx1x xxxx xxxx xxxx xxx0 xxxx")) return give_up(Trouble::Unsupported), true;
  if (in(27, 24) == 0xf)
    return enter_kernel(in(23, 0) == 0 ? Jump::SystemCall : Jump::ForeignSystemCall), true;
  return lift_float(in);
}

/// VEX takes half precision for single, runs ARMv8's vector rounding and extremes in the scalar mode, never
/// rounds ties away, and miscounts rounding shifts of 64 bits.
bool ArmGuest::decline_inexact(Encoding in) {
  constexpr Pattern wrong[] = {
      "1111 1110 1x11 1x00 xxxx 101x x1x0 xxxx", "1111 001x 0x11 xxxx xxxx 0101 xxxx xxxx",
      "1111 001x 0xx1 xxxx xxxx 11xx xxxx xxxx", "1111 0011 0xxx xxxx xxxx 1111 xxx1 xxxx",
      "1111 0011 1x11 01x1 xxxx 01xx xxx0 xxxx", "1111 0011 1x11 xx10 xxxx 01xx xxx0 xxxx",
      "1111 0011 1x11 xx11 xxxx 00xx xxx0 xxxx", "1111 001x 1x01 xxxx xxxx xx01 x1x0 xxxx"};
  return std::ranges::any_of(wrong, [&](Pattern pattern) { return in.is(pattern); }) &&
         (give_up(Trouble::Unsupported), true);
}

Expr ArmGuest::get_float(Encoding in, unsigned field, unsigned extra_bit) {
  const unsigned number = in(field + 3, field);
  return in[8] ? builder.get(d(in[extra_bit] * 16 + number))
               : builder.get(d(number)).bits(in[extra_bit] * 32, 32);
}

/// Both modes encode these alike.
bool ArmGuest::lift_float(Encoding in) {
  if (in.is("xxxx 1110 1111 0001 xxxx 1010 0001 0000")) reads_float_flags = in(15, 12) != 15;
  if (in.is("xxxx 1110 1110 0001 xxxx 1010 0001 0000") && in(15, 12) != 15) {
    const Expr guard = begin(), given = builder.get(r(in(15, 12)));
    trap_if(guard & enables_traps(given), ir::Jump::Unsupported);
    put_if(guard, fpscr_mode, given & fpscr_mode_bits);
    return put_if(guard, fpscr_status, given & 0xf800009f), true;
  }
  if (in.is("xxxx 1110 1x11 010x xxxx 101x x1x0 xxxx")) {
    const Expr value = get_float(in, 12, 22);
    const FloatOrder order = floats().compare(value, in[16] ? value.like(0) : get_float(in, 0, 5));
    return put_if(begin(), fpscr_status, insert(builder.get(fpscr_status), 28, Flags::of_order(order))), true;
  }
  // VEX rounds the product of a fused multiply-add.
  if (!in.is("xxxx 1110 1xxx xxxx xxxx 101x xxx0 xxxx") || in[21] == in[20]) return false;
  const Expr addend = get_float(in, 12, 22), factor = get_float(in, 16, 7);
  const Expr result = multiply_add(floats(), in[20] ? negated(addend) : addend,
                                   in[6] ? negated(factor) : factor, get_float(in, 0, 5));
  const Slot slot = d(in[8] ? in[22] * 16 + in(15, 12) : in(15, 12));
  return put_if(begin(), slot, insert(builder.get(slot), in[8] ? 0 : in[22] * 32, result)), true;
}

size_t ArmGuest::decode(uint64_t address, const uint8_t* code) {
  const Encoding in = Encoding::read(code);
  size_ = 4;
  it_state_ = address % 2 == 0 ? 0 : assumed(builder.assume(it_state));
  // Only a Cortex-M has traps, and it has no ARM mode.
  if (address % 2 == 0 && assumed(builder.assume(traps)) != 0) return trap(Jump::Illegal), size_;
  if (address % 4 == 2) return trap(Jump::Protection), size_;
  if (address % 2 == 0) return condition_ = in(31, 28), lift_arm(in) ? size_ : 0;
  condition_ = (it_state_ >> 4 & 15) ^ Flags::always;
  size_ = in(15, 11) >= 0b11101 ? 4 : 2;
  const Encoding thumb{size_ == 4 ? std::rotl(in.bits, 16) : in(15, 0)};
  check_usage(*this, thumb, condition_);
  return (size_ == 4 ? lift_long_thumb(thumb) : lift_short_thumb(thumb)) ? size_ : 0;
}

} // namespace

std::unique_ptr<Guest> make_arm_guest(const Arch& arch, ir::Builder& builder) {
  return std::make_unique<ArmGuest>(arch, builder);
}

} // namespace clew::lift
