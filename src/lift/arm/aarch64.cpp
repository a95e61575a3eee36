#include "lift/arm/aarch64.h"

#include "lift/checksum.h"
#include <libvex_guest_offsets.h>

namespace clew::lift {
namespace {

using ir::Expr;
using ir::Jump;
using namespace arm;
using namespace aarch64_slot;

constexpr unsigned saturation_bit = 27;

class AArch64Guest final : public Guest {
public:
  AArch64Guest(const Arch& architecture, ir::Builder& output) : Guest(architecture, output, 4) {
    map_run(OFFSET_arm64_X0, 8, x0, 32);
    map_run(OFFSET_arm64_CC_OP, 8, cc_op, 4);
    map_run(OFFSET_arm64_Q0, 8, vectors, 64);
    map(OFFSET_arm64_TPIDR_EL0, 8, tpidr);
    map(OFFSET_arm64_EMNOTE, OFFSET_arm64_FPCR - OFFSET_arm64_EMNOTE, ignored);
  }

  Wide get(unsigned offset, unsigned width) override {
    if (offset == OFFSET_arm64_FPCR) return builder.constant(assumed(builder.assume(fpcr)), width);
    if (offset != OFFSET_arm64_QCFLAG) return Guest::get(offset, width);
    return Wide::of(2, [&](unsigned) { return builder.get(fpsr).bit(saturation_bit).zero_extend(64); });
  }
  void put(unsigned offset, const Wide& value) override {
    if (offset != OFFSET_arm64_QCFLAG) return Guest::put(offset, value);
    builder.put(fpsr, insert(builder.get(fpsr), saturation_bit, ne(value.part(0) | value.part(1), 0)));
  }
  Expr call(std::string_view helper, std::span<const Expr> arguments) override {
    const std::optional<Expr> result = call_flag_helper(*this, helper, arguments);
    return result ? *result : give_up(Trouble::Unsupported);
  }
  Expr quotient(Op op, Expr a, Expr b) override { return ite(eq(b, 0), b, apply(op, a, b)); }
  void raise_inexact(Expr condition) override { raise_bit(fpsr, 4, condition); }
  Floats float_rules() override { return floats_under(*this, assumed(builder.assume(fpcr))); }

private:
  size_t decode(uint64_t address, const uint8_t* code) override;
  bool lift_system(Encoding in);
  bool lift_authentication(Encoding in);
  bool lift_atomic(Encoding in);
  bool lift_probe(Encoding in);
  bool lift_integer(Encoding in);
  void move_bit_field(Encoding in);
  void compare_and_swap(Encoding in);
  Expr base(Encoding in) { return builder.get(x(in(9, 5))); }
};

bool AArch64Guest::lift_system(Encoding in) {
  // Hints, which the signing of return addresses and `bti` are among, barriers, and cleaning of caches.
  if (in.is("1101 0101 0000 0011 0011 xxxx 010 11111")) return builder.put(reservation, 0), true;
  if (in.is("1101 0101 0000 0011 001x xxxx xxx 11111") || in.is("1101 0101 0000 1011 0111 1x1x 001 xxxxx") ||
      in.is("1101 0101 0000 1011 0111 0101 001 xxxxx"))
    return true;
  if (in.is("1101 0100 000 xxxxxxxxxxxxxxxx 000 01"))
    return builder.exit(word(here() + 4), Jump::SystemCall), true;
  if (in.is("0000 0000 0000 0000 xxxxxxxxxxxxxxxx")) return trap(Jump::Illegal), true;
  if (!in.is("1101 0101 00x1 1011 xxxx xxxx xxx xxxxx")) return false;

  constexpr unsigned cache_type = 0x001, zeroing = 0x007, control = 0x220, status = 0x221, frequency = 0x700,
                     count = 0x702;
  const unsigned name = in(15, 5), number = in(4, 0);
  if (name == control || name == status) {
    const Slot slot = name == control ? fpcr : fpsr;
    if (!in[21] && name == control) trap_if(enables_traps(get_general(*this, number, 32)), Jump::Unsupported);
    reads_float_flags = in[21] && name == status;
    if (in[21])
      put_general(*this, number, builder.get(slot));
    else
      builder.put(slot, get_general(*this, number, 32) & (name == control ? 0x07c00000 : 0x0800009f));
    return true;
  }
  if (!in[21]) return false;
  switch (name) {
  case cache_type: return put_general(*this, number, word(0x8444c004)), true;
  case zeroing: return put_general(*this, number, word(0x14)), true; // `dc zva` is forbidden
  case frequency: return put_general(*this, number, word(3'000'000'000)), true;
  case count: return put_general(*this, number, builder.ticks()), true;
  default: return false;
  }
}

/// As on a CPU whose keys are switched off: signing and checking leave a pointer as it is.
bool AArch64Guest::lift_authentication(Encoding in) {
  if (in.is("1101 1010 1100 0001 00 xxxx xxxxx xxxxx")) return true;
  if (in.is("1101 1010 1100 0001 01 000x 11111 xxxxx"))
    return put_general(*this, in(4, 0), get_general(*this, in(4, 0), 48)), true;
  if (in.is("1101 0110 0101 1111 0000 1x 11111 11111"))
    return builder.exit(builder.get(x(30)), Jump::Return), true;
  if (in.is("1101 011x 00x1 1111 0000 1x xxxxx xxxxx")) {
    const Expr target = get_general(*this, in(9, 5));
    if (in[21]) builder.put(x(30), here() + 4);
    return builder.exit(target, in[21] ? Jump::Call : Jump::Plain), true;
  }
  if (!in.is("1111 1000 xx1 xxxxxxxxx x1 xxxxx xxxxx")) return false;
  const Expr address = base(in) + 8 * to_signed(in(22, 22) << 9 | in(20, 12), 10);
  put_general(*this, in(4, 0), load(address, 64));
  if (in[11]) builder.put(x(in(9, 5)), address);
  return true;
}

void AArch64Guest::compare_and_swap(Encoding in) {
  const unsigned count = in[23] ? 1 : 2, width = in[23] ? 8 << in(31, 30) : 32 << in(30, 30);
  const auto place = [&](unsigned i) { return base(in) + i * width / 8; };
  trap_if(ne(base(in) & (count * width / 8 - 1), 0), Jump::Protection);
  Expr old[2], matches = builder.constant(1, 1);
  for (unsigned i = 0; i < count; ++i) {
    old[i] = load(place(i), width);
    matches = matches & eq(old[i], get_general(*this, in(20, 16) | i, width));
  }
  for (unsigned i = 0; i < count; ++i)
    store(place(i), ite(matches, get_general(*this, in(4, 0) | i, width), old[i]));
  for (unsigned i = 0; i < count; ++i) put_general(*this, in(20, 16) | i, old[i]);
}

bool AArch64Guest::lift_atomic(Encoding in) {
  if (in.is("xx 0010001 x1 xxxxx x 11111 xxxxx xxxxx") || in.is("0x 0010000 x1 xxxx0 x 11111 xxxxx xxxx0"))
    return compare_and_swap(in), true;
  constexpr unsigned swap = 8, only_load = 12;
  const unsigned kind = in(15, 12), width = 8 << in(31, 30);
  if (!in.is("xx 111000 xx1 xxxxx xxxx 00 xxxxx xxxxx") || (kind > swap && kind != only_load)) return false;
  trap_if(ne(base(in) & (width / 8 - 1), 0), Jump::Protection);
  const Expr old = load(base(in), width), given = get_general(*this, in(20, 16), width);
  const Expr is_less = in[13] ? ult(old, given) : slt(old, given);
  const Expr greater = ite(is_less, given, old), lesser = ite(is_less, old, given);
  const Expr results[] = {old + given, old & ~given, old ^ given, old | given, greater,
                          lesser,      greater,      lesser,      given};
  if (kind != only_load) store(base(in), results[kind]);
  return put_general(*this, in(4, 0), old), true;
}

/// VEX spells these out with rotations and masks, and they are every shift and extension.
void AArch64Guest::move_bit_field(Encoding in) {
  const unsigned width = 32 << in(31, 31), rotation = in(21, 16), top = in(15, 10);
  const Expr source = get_general(*this, in(9, 5), width);
  const Expr field = top >= rotation ? source.bits(rotation, top - rotation + 1) : source.low(top + 1);
  const unsigned place = top >= rotation ? 0 : width - rotation;
  Expr result;
  if (in[29])
    result = insert(get_general(*this, in(4, 0), width), place, field);
  else if (top == width - 1)
    result = in[30] ? source >> rotation : ashr(source, rotation);
  else if (place + field.width == width)
    result = source << place;
  else
    result = (in[30] ? field.zero_extend(width) : field.sign_extend(width)) << place;
  put_general(*this, in(4, 0), result);
}

/// VEX drops a load whose result goes nowhere, and with it the fault that it may be there for.
bool AArch64Guest::lift_probe(Encoding in) {
  if (in.is("0x 011000 xxxxxxxxxxxxxxxxxxx 11111") || in.is("10 011000 xxxxxxxxxxxxxxxxxxx 11111"))
    return load(word(here() + 4 * in.signed_field(23, 5)), in[30] ? 64 : 32), true;
  const bool prefetches = in(31, 30) == 3 && in[23];
  if (!in.is("xx 11100x xx xxxxxxxxxxxx xxxxx 11111") || in(23, 22) == 0 || prefetches) return false;
  if (!in[24] && in[21]) return give_up(Trouble::Unsupported), true;
  const Expr moved = base(in) + (in[24] ? in(21, 10) << in(31, 30) : in.signed_field(20, 12));
  load(!in[24] && in(11, 10) == 1 ? base(in) : moved, 8 << in(31, 30));
  if (!in[24] && in[10]) builder.put(x(in(9, 5)), moved);
  return true;
}

bool AArch64Guest::lift_integer(Encoding in) {
  const unsigned width = 32 << in(31, 31);
  const auto source = [&](unsigned bits) { return get_general(*this, in(9, 5), bits); };
  if ((in.is("1 xx 100110 1 xxxxxx xxxxxx xxxxx xxxxx") ||
       in.is("0 xx 100110 0 0xxxxx 0xxxxx xxxxx xxxxx")) &&
      in(30, 29) != 3)
    return move_bit_field(in), true;
  // VEX rounds `sqrdmlah` and `sqrdmlsh` twice.
  if (in.is("0x1x 1111 xxxx xxxx 11x1 x0 xxxxx xxxxx") || in.is("0x1x 1110 xx0x xxxx 1000 x1 xxxxx xxxxx"))
    return give_up(Trouble::Unsupported), true;
  // With VEX, what sets the flags would be known only at run time.
  if (in.is("x x 1 11010010 xxxxx xxxx x0 xxxxx 0 xxxx")) {
    const Expr other = in[11] ? builder.constant(in(20, 16), width) : get_general(*this, in(20, 16), width);
    const Expr compared = Flags(*this, source(width), other, !in[30]).all();
    return Flags::set(*this, ite(Flags::holds(*this, in(15, 12)), compared, compared.like(in(3, 0)))), true;
  }
  if (in.is("0 10 11010110 00000 000010 xxxxx xxxxx") || in.is("1 10 11010110 00000 000011 xxxxx xxxxx"))
    return put_general(*this, in(4, 0), apply(Op::ByteSwap, source(width))), true;
  if (!in.is("x 00 11010110 xxxxx 010 x xx xxxxx xxxxx")) return false;
  const Expr data = get_general(*this, in(20, 16), 8 << in(11, 10));
  return put_general(*this, in(4, 0),
                     crc32_step(source(32), data, in[12] ? castagnoli_polynomial : ieee_polynomial)),
         true;
}

size_t AArch64Guest::decode(uint64_t address, const uint8_t* code) {
  if (address % 4 != 0) return trap(Jump::Protection), 4;
  const Encoding in = Encoding::read(code);
  return lift_integer(in) || lift_system(in) || lift_authentication(in) || lift_atomic(in) ||
                 lift_probe(in) || lift_aarch64_float(*this, in)
             ? 4
             : 0;
}

} // namespace

std::unique_ptr<Guest> make_aarch64_guest(const Arch& arch, ir::Builder& builder) {
  return std::make_unique<AArch64Guest>(arch, builder);
}

} // namespace clew::lift
