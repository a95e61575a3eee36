#include "lift/mips/mips.h"

#include "lift/mips/branches.h"

#include <libvex_guest_offsets.h>

namespace clew::lift {
namespace {

using ir::Expr;
using ir::Jump;
using namespace mips;
using namespace mips_slot;

class MipsGuest final : public Guest {
public:
  MipsGuest(const Arch& architecture, ir::Builder& output) : Guest(architecture, output, 8) {
    const bool is_wide = arch.word_bits == 64;
    map_run(is_wide ? OFFSET_mips64_r0 : OFFSET_mips32_r0, arch.word_bytes(), r0, 32);
    map_run(is_wide ? OFFSET_mips64_HI : OFFSET_mips32_HI, arch.word_bytes(), hi, 2);
  }

  void raise_inexact(Expr condition) override { raise_bit(fcsr, 2, condition); }
  Floats float_rules() override {
    constexpr uint64_t flushes = 1 << 24;
    const uint64_t control = assumed(builder.assume(fcsr));
    const unsigned mode =
        mode_of_ieee_order(control) | ((control & flushes) != 0 ? float_mode::flush_results : 0);
    return {*this, static_cast<uint8_t>(mode), NanRule::Legacy, MisfitRule::Greatest};
  }

private:
  size_t decode(uint64_t address, const uint8_t* code) override;
  void lift_plain(uint64_t address, const uint8_t* code, size_t size);
  void lift_branch(Encoding in, const uint8_t* code);
  bool lift_system(Encoding in, uint64_t address);
  bool lift_accumulating(Encoding in);
  bool lift_unaligned(Encoding in);
  bool lift_linked(Encoding in);
  void check_faults(Encoding in);
  Expr branch_condition(Encoding in);
  Expr first(Encoding in) { return get_general(*this, in(25, 21)); }
  Expr second(Encoding in) { return get_general(*this, in(20, 16)); }
  Expr accessed(Encoding in) { return first(in) + in.signed_field(15, 0); }
};

/// Linux takes a trap with one of these codes for an arithmetic fault.
Jump trap_of(unsigned code) { return code == 6 || code == 7 ? Jump::Divide : Jump::Breakpoint; }

bool MipsGuest::lift_system(Encoding in, uint64_t address) {
  if (in.is("000000 xxxxxxxxxxxxxxxxxxxx 001100"))
    return builder.exit(word(address + 4), Jump::SystemCall), true;
  if (in.is("000000 xxxxxxxxxxxxxxxxxxxx 001101")) return trap(trap_of(in(25, 16))), true;
  if (in.is("111011 xxxxx xxxxx xxxxxxxxxxxxxxxx")) return trap(Jump::Illegal), true;
  // Barriers, prefetches and `synci`.
  if (in.is("000000 xxxxxxxxxxxxxxxxxxxx 001111") || in(31, 26) == 0x33 ||
      in.is("000001 xxxxx 11111 xxxxxxxxxxxxxxxx"))
    return true;
  if (in.is("011111 00000 xxxxx xxxxx 00000 111011")) {
    constexpr unsigned cache_step = 1, counter = 2, thread = 29;
    const unsigned name = in(15, 11);
    const Expr value = name == thread       ? builder.get(user_local)
                       : name == counter    ? builder.ticks().low(32)
                       : name == cache_step ? word(0)
                                            : give_up(Trouble::Unsupported);
    return put_general(*this, in(20, 16), value), true;
  }
  const bool has_immediate = in.is("000001 xxxxx 01xxx xxxxxxxxxxxxxxxx");
  if (!has_immediate && !in.is("000000 xxxxx xxxxx xxxxxxxxxx 110xxx")) return false;
  const Expr a = first(in), b = has_immediate ? word(in.signed_field(15, 0)) : second(in);
  const Expr holds[] = {sle(b, a), ule(b, a), slt(a, b), ult(a, b), eq(a, b), eq(a, b), ne(a, b), ne(a, b)};
  const Jump jump = trap_of(has_immediate ? 0 : in(15, 6));
  trap_if(holds[has_immediate ? in(18, 16) : in(2, 0)], jump);
  if (jump == Jump::Breakpoint && address == here()) builder.exit(word(address + 4), Jump::Plain);
  return true;
}

/// What works on `hi` and `lo`. In 32-bit code, VEX keeps those twice.
bool MipsGuest::lift_accumulating(Encoding in) {
  if (in.is("000000 00000 00000 xxxxx 00000 0100x0"))
    return put_general(*this, in(15, 11), builder.get(in[1] ? lo : hi)), true;
  if (in.is("000000 xxxxx 00000 00000 00000 0100x1")) return builder.put(in[1] ? lo : hi, first(in)), true;
  const bool accumulates = in.is("011100 xxxxx xxxxx 00000 00000 000x0x"), is_wide = !accumulates && in[2],
             is_signed = !in[0];
  if (!accumulates &&
      (!in.is("000000 xxxxx xxxxx 00000 00000 011xxx") || (is_wide && arch.word_bits == 32))) {
    // Their other encodings belong to extensions with more accumulators.
    const bool is_relative = in.is("000000 xxxxxxxxxxxxxxxxxxxx 0100xx") ||
                             in.is("000000 xxxxxxxxxxxxxxxxxxxx 011xxx") ||
                             in.is("011100 xxxxxxxxxxxxxxxxxxxx 000x0x");
    return is_relative && (give_up(Trouble::Unsupported), true);
  }
  const Expr a = first(in).low(is_wide ? 64 : 32), b = second(in).low(a.width);
  Expr high, low;
  if (in[1]) {
    low = apply(is_signed ? Op::SDiv : Op::UDiv, a, b);
    high = apply(is_signed ? Op::SRem : Op::URem, a, b);
  } else if (accumulates) {
    const Expr product =
        is_signed ? a.sign_extend(64) * b.sign_extend(64) : a.zero_extend(64) * b.zero_extend(64);
    const Expr total =
        apply(in[2] ? Op::Sub : Op::Add, concat(builder.get(hi).low(32), builder.get(lo).low(32)), product);
    high = total.bits(32, 32), low = total.low(32);
  } else {
    high = apply(is_signed ? Op::SMulHigh : Op::UMulHigh, a, b), low = a * b;
  }
  builder.put(hi, high.sign_extend(arch.word_bits));
  return builder.put(lo, low.sign_extend(arch.word_bits)), true;
}

/// `lwl` and its relatives, each of which moves a part of one aligned word.
bool MipsGuest::lift_unaligned(Encoding in) {
  const unsigned opcode = in(31, 26);
  const bool is_narrow = in.is("10xx10 xxxxx xxxxx xxxxxxxxxxxxxxxx");
  if (!is_narrow && (arch.word_bits == 32 || (opcode / 2 != 0x0d && opcode / 2 != 0x16))) return false;
  const bool is_left = is_narrow ? !in[28] : !in[26], stores = opcode >= 0x28;
  const unsigned width = is_narrow ? 32 : 64, last = width / 8 - 1;
  const Expr address = accessed(in), aligned = address & ~uint64_t{last};
  const Expr by = ((is_left == arch.big_endian ? address : ~address).low(width) & last) << 3;
  const Expr memory = load(aligned, width), held = second(in).low(width);
  const Op shift = is_left != stores ? Op::Shl : Op::LShr;
  const Expr result = apply(shift, stores ? held : memory, by) |
                      ((stores ? memory : held) & ~apply(shift, ~held.like(0), by));
  return (stores ? store(aligned, result) : put_general(*this, in(20, 16), result)), true;
}

bool MipsGuest::lift_linked(Encoding in) {
  const unsigned width = in[28] ? 64 : 32;
  if (!in.is("11xx00 xxxxx xxxxx xxxxxxxxxxxxxxxx") || width > arch.word_bits) return false;
  if (!in[29])
    return put_general(*this, in(20, 16), load(accessed(in), width)), builder.put(reservation, 1), true;
  const uint64_t succeeds = assumed(builder.assume(reservation));
  if (succeeds != 0) store(accessed(in), second(in).low(width));
  return put_general(*this, in(20, 16), word(succeeds)), builder.put(reservation, 0), true;
}

/// VEX omits the trap on overflow, and drops a load whose result goes nowhere.
void MipsGuest::check_faults(Encoding in) {
  if (in.is("100x0x xxxxx 00000 xxxxxxxxxxxxxxxx") || in.is("100x11 xxxxx 00000 xxxxxxxxxxxxxxxx"))
    load(accessed(in), 8 * (in(27, 26) + 1));
  if (in.is("110111 xxxxx 00000 xxxxxxxxxxxxxxxx")) load(accessed(in), 64);
  const bool has_immediate = in.is("0x1000 xxxxx xxxxx xxxxxxxxxxxxxxxx");
  if (!has_immediate && !in.is("000000 xxxxx xxxxx xxxxx xxxxx 1000x0") &&
      !in.is("000000 xxxxx xxxxx xxxxx xxxxx 1011x0"))
    return;
  const Expr a = first(in).low(in[has_immediate ? 30 : 3] ? arch.word_bits : 32);
  const Expr b = has_immediate ? a.like(in.signed_field(15, 0)) : second(in).low(a.width);
  trap_if((!has_immediate && in[1] ? (a ^ b) & (a ^ (a - b)) : ~(a ^ b) & (a ^ (a + b))).sign(),
          Jump::Divide);
}

void MipsGuest::lift_plain(uint64_t address, const uint8_t* code, size_t size) {
  const Encoding in = Encoding::read(code, arch.big_endian);
  if (in.bits == 0 || lift_system(in, address) || lift_accumulating(in) || lift_unaligned(in) ||
      lift_linked(in) || lift_float(*this, in))
    return;
  check_faults(in);
  // VEX carries a branch over to the next instruction in global variables, so it is shown none.
  size_t run = 0;
  while (run + 4 <= size && !is_branch(Encoding::read(code + run, arch.big_endian))) run += 4;
  if (run == 0 || lift_by_vex(address, code, run) == 0) give_up(Trouble::Unsupported);
}

Expr MipsGuest::branch_condition(Encoding in) {
  if (in(31, 26) == 0x11)
    return in[16] ? builder.get(conditions + in(20, 18)) : ~builder.get(conditions + in(20, 18));
  const Expr a = first(in);
  if (in(31, 26) == 1) return in[16] ? ~slt(a, 0) : slt(a, 0);
  const Expr holds = in[27] ? sle(a, 0) : eq(a, second(in));
  return in[26] ? ~holds : holds;
}

/// A branch and its delay slot are one instruction.
void MipsGuest::lift_branch(Encoding in, const uint8_t* code) {
  const unsigned opcode = in(31, 26);
  const Expr following = word(here() + 8);
  Expr taken = builder.constant(1, 1), target = word(here() + 4 + 4 * in.signed_field(15, 0));
  if (opcode == 0)
    target = first(in);
  else if (opcode / 2 == 1)
    target = word(((here() + 4) & ~low_mask(28)) | in(25, 0) << 2);
  else
    taken = branch_condition(in);

  const unsigned link = opcode == 0 ? in[0] * in(15, 11) : opcode == 3 || (opcode == 1 && in[20]) ? 31 : 0;
  put_general(*this, link, following);
  if (is_likely_branch(in)) {
    builder.exit_early(~taken, following, Jump::Plain);
    taken = taken.like(1);
  }
  lift_plain(here() + 4, code + 4, 4);
  if (builder.has_exited() || !builder.is_atomic()) return void(give_up(Trouble::Unsupported));

  if (!taken.known()) builder.exit_if(taken, target, Jump::Plain);
  if (taken.known() != 1) return builder.exit(following, Jump::Plain);
  // Code branches to the next instruction to learn its own address.
  const bool calls = link != 0 && target.known() != following.known();
  builder.exit(target, calls ? Jump::Call : opcode == 0 && in(25, 21) == 31 ? Jump::Return : Jump::Plain);
}

size_t MipsGuest::decode(uint64_t address, const uint8_t* code) {
  // An odd address means MIPS16 or microMIPS.
  if (address % 4 != 0) return trap(address % 2 != 0 ? Jump::Unsupported : Jump::Protection), 4;
  const Encoding in = Encoding::read(code, arch.big_endian);
  if (is_branch(in)) return lift_branch(in, code), 8;
  return lift_plain(address, code, bytes_left_), 4;
}

} // namespace

std::unique_ptr<Guest> make_mips_guest(const Arch& arch, ir::Builder& builder) {
  return std::make_unique<MipsGuest>(arch, builder);
}

} // namespace clew::lift
