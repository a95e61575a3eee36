#include "lift/powerpc/powerpc.h"

#include <libvex_guest_offsets.h>

namespace clew::lift {
namespace {

using ir::Expr;
using ir::Jump;
using namespace powerpc;
using namespace powerpc_slot;

#define CLEW_OFFSET(name)                                                                                    \
  std::array<unsigned, 2>{OFFSET_ppc32_##name, OFFSET_ppc64_##name}[arch.word_bits == 64]

class PowerPcGuest final : public Guest {
public:
  PowerPcGuest(const Arch& architecture, ir::Builder& output);

  Wide get(unsigned offset, unsigned width) override;
  void put(unsigned offset, const Wide& value) override;
  void raise_inexact(Expr condition) override { raise_bit(fpscr_status, 25, condition); }
  Floats float_rules() override {
    const uint64_t control = assumed(builder.assume(fpscr_mode));
    // The next bit leaves IEEE 754.
    if (control > 3) give_up(Trouble::Unsupported);
    return {*this, mode_of_ieee_order(control), NanRule::First, MisfitRule::ClampNanToLeast};
  }

private:
  size_t decode(uint64_t address, const uint8_t* code) override;
  void lift_branch(Encoding in);
  bool lift_extended(Encoding in);
  bool lift_permutation(Encoding in);
  bool lift_condition_logic(Encoding in);
  /// The first bit of the field of the condition register of which VEX keeps three bits at `offset`.
  std::optional<unsigned> field_at(unsigned offset) const {
    const unsigned distance = offset - CLEW_OFFSET(CR0_321);
    return distance < 16 && distance % 2 == 0 ? std::optional(2 * distance) : std::nullopt;
  }
};

PowerPcGuest::PowerPcGuest(const Arch& architecture, ir::Builder& output) : Guest(architecture, output, 4) {
  has_big_endian_state_ = arch.big_endian;
  map_run(CLEW_OFFSET(GPR0), arch.word_bytes(), r0, 32);
  map_run(CLEW_OFFSET(LR), arch.word_bytes(), lr, 2);
  for (unsigned half = 0; half < 128; ++half)
    map(CLEW_OFFSET(VSR0) + 8 * half, 8, vectors + (half ^ arch.big_endian));
  // Between them lie the carry and overflow of the low word, which only POWER9 has.
  map(CLEW_OFFSET(XER_SO), 6, ignored);
  map_run(CLEW_OFFSET(XER_SO), 1, xer_so, 2);
  map(CLEW_OFFSET(XER_CA), 1, xer_ca);
  map(CLEW_OFFSET(XER_BC), 1, xer_count);
  for (unsigned field = 0; field < 8; ++field) map(CLEW_OFFSET(CR0_0) + 2 * field, 1, cr(4 * field + 3));
  map_run(CLEW_OFFSET(VRSAVE), 4, vrsave, 2);
  map(CLEW_OFFSET(EMNOTE), CLEW_OFFSET(NRADDR) - CLEW_OFFSET(EMNOTE), ignored);
}

Wide PowerPcGuest::get(unsigned offset, unsigned width) {
  if (offset == CLEW_OFFSET(FPROUND)) return builder.constant(assumed(builder.assume(fpscr_mode)) & 3, width);
  const std::optional<unsigned> first = field_at(offset);
  if (!first) return Guest::get(offset, width);
  return concat(builder.get(cr(*first)), builder.get(cr(*first + 1)), builder.get(cr(*first + 2)),
                builder.constant(0, 1))
      .zero_extend(width);
}

void PowerPcGuest::put(unsigned offset, const Wide& value) {
  const std::optional<unsigned> first = field_at(offset);
  if (!first) return Guest::put(offset, value);
  for (unsigned i = 0; i < 3; ++i) builder.put(cr(*first + i), value.scalar().bit(3 - i));
}

#undef CLEW_OFFSET

void PowerPcGuest::lift_branch(Encoding in) {
  const bool is_plain = in(31, 26) == 18, is_indirect = in(31, 26) == 19, links = in[0];
  const Expr following = word(here() + 4);
  const Expr target = is_indirect ? builder.get(in[10] ? ctr : lr) & ~uint64_t{3}
                                  : word((in[1] ? 0 : here()) + 4 * in.signed_field(is_plain ? 25 : 15, 2));
  Expr taken = builder.constant(1, 1);
  if (!is_plain && !in[23]) {
    builder.put(ctr, builder.get(ctr) - 1);
    taken = in[22] ? eq(builder.get(ctr), 0) : ne(builder.get(ctr), 0);
  }
  if (!is_plain && !in[25])
    taken = taken & (in[24] ? builder.get(cr(in(20, 16))) : ~builder.get(cr(in(20, 16))));
  if (links) builder.put(lr, following);

  if (!is_indirect && !taken.known()) {
    builder.exit_if(taken, target, Jump::Plain);
    return builder.exit(following, Jump::Plain);
  }
  builder.exit_early(~taken, following, Jump::Plain);
  // Code branches to the next instruction to learn its own address.
  const bool calls = links && target.known() != following.known();
  builder.exit(target, calls ? Jump::Call : is_indirect && !in[10] ? Jump::Return : Jump::Plain);
}

/// Four bits of the opcode are the truth table.
bool PowerPcGuest::lift_condition_logic(Encoding in) {
  if (!in.is("010011 xxxxx xxxxx xxxxx 0xxxx00001 0")) return false;
  const Expr a = builder.get(cr(in(20, 16))), b = builder.get(cr(in(15, 11)));
  const auto row = [&](unsigned low) { return in[low] == in[low + 1] ? a.like(in[low]) : in[low] ? ~b : b; };
  return builder.put(cr(in(25, 21)), in(9, 6) == 0b1110 ? a | b : ite(a, row(8), row(6))), true;
}

bool PowerPcGuest::lift_permutation(Encoding in) {
  if (in(31, 26) != 4) return false;
  // VEX mistakes these later additions for older instructions.
  if (in(5, 0) == 0x0b || in(5, 0) == 0x0d) return give_up(Trouble::Unsupported), true;
  const auto half = [&](unsigned field, unsigned part) {
    return builder.get(vector(32 + in(field + 4, field), part));
  };
  if (in.is("11x10001100")) { // `vmrgew` and `vmrgow`, which VEX confuses with packing
    const Wide merged =
        Wide::of(4, [&](unsigned i) { return half(i % 2 == 0 ? 11 : 16, i / 2).bits(in[8] ? 32 : 0, 32); });
    for (unsigned part = 0; part < 2; ++part) builder.put(vector(32 + in(25, 21), part), merged.part(part));
    return true;
  }
  // `vbpermq` counts bits and bytes from the most significant.
  if (!in.is("10101001100")) return false;
  const Wide bits = Wide::of(16, [&](unsigned i) {
    const Expr index = half(11, i / 8).bits(i % 8 * 8, 8);
    return ~index.sign() &
           (ite(index.bit(6), half(16, 0), half(16, 1)) << index.low(6).zero_extend(64)).sign();
  });
  builder.put(vector(32 + in(25, 21), 1), bits.scalar().zero_extend(64));
  return builder.put(vector(32 + in(25, 21), 0), 0), true;
}

bool PowerPcGuest::lift_extended(Encoding in) {
  if (in(31, 26) != 31) return false;
  const unsigned number = in(25, 21);
  if (in(5, 1) == 15)
    return builder.put(r(number),
                       ite(builder.get(cr(in(10, 6))), get_base(*this, in), get_general(*this, in, 11))),
           true;
  switch (in(10, 1)) {
  case 54:
  case 86:
  case 246:
  case 278:
  case 598:
  case 854:
  case 982: return true; // hints for caches, and barriers
  case 6:
  case 38: { // `lvsl` and `lvsr`
    const Expr offset = ((get_base(*this, in) + get_general(*this, in, 11)) & 15).zero_extend(64);
    const Expr first = (in[6] ? offset.like(16) - offset : offset) * 0x0101010101010101;
    builder.put(vector(32 + number, 1), first + 0x0001020304050607);
    return builder.put(vector(32 + number, 0), first + 0x08090a0b0c0d0e0f), true;
  }
  case 179:
  case 211:
  case 243: { // moves to the first half of a VSX register
    const Expr value = get_general(*this, in, 16);
    return builder.put(f(32 * in[0] + number),
                       in[7] ? (in[6] ? value.low(32).zero_extend(64) : value.low(32).sign_extend(64))
                             : value.zero_extend(64)),
           true;
  }
  case 339:
  case 371: {
    constexpr unsigned time_base = 268, upper_time_base = 269, version = 287;
    const unsigned name = in(15, 11) << 5 | in(20, 16);
    if (name == version) return builder.put(r(number), arch.word_bits == 64 ? 0x004d0200 : 0x00080301), true;
    if (name != time_base && name != upper_time_base) return false;
    return builder.put(r(number), (builder.ticks() >> (name == time_base ? 0 : 32)).low(arch.word_bits)),
           true;
  }
  default: return false;
  }
}

size_t PowerPcGuest::decode(uint64_t /*address*/, const uint8_t* code) {
  const Encoding in = Encoding::read(code, arch.big_endian);
  if (in.is("0100x0 xxxxx xxxxx xxxxx xxxxxxxxxx x") || in.is("010011 xxxxx xxxxx xxxxx x000010000 x"))
    return lift_branch(in), 4;
  if (in.bits == 0x44000002) return builder.exit(word(here() + 4), Jump::SystemCall), 4;
  if (in(31, 26) == 0) return trap(Jump::Illegal), 4;
  // AltiVec's saturation flag, which `mfvscr` reads, is kept no more than those of floats.
  if (in.is("000100 xxxxx 00000 00000 11000000100"))
    reads_float_flags = true;
  else if (in(31, 26) == 4)
    outdate_float_flags();
  return lift_extended(in) || lift_condition_logic(in) || lift_permutation(in) || lift_float(*this, in) ? 4
                                                                                                        : 0;
}

} // namespace

std::unique_ptr<Guest> make_powerpc_guest(const Arch& arch, ir::Builder& builder) {
  return std::make_unique<PowerPcGuest>(arch, builder);
}

} // namespace clew::lift
