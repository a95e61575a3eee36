#include "lift/riscv/riscv.h"

#include <libvex_guest_offsets.h>

namespace clew::lift {
namespace {

using ir::Expr;
using ir::Jump;
using namespace riscv;
using namespace riscv_slot;

class RiscVGuest final : public Guest {
public:
  RiscVGuest(const Arch& architecture, ir::Builder& output) : Guest(architecture, output, 4) {
    map(OFFSET_riscv64_x0, 8, ignored);
    map_run(OFFSET_riscv64_x1, 8, x(1), 31);
    map_run(OFFSET_riscv64_f0, 8, f0, 32);
  }

  void raise_inexact(Expr condition) override { raise_bit(fflags, 0, condition); }
  /// Each instruction says how it rounds.
  Floats float_rules() override {
    return {*this, float_mode::nearest, NanRule::Default, MisfitRule::ClampNanToGreatest};
  }

private:
  size_t decode(uint64_t address, const uint8_t* code) override;
  bool lift_long(Encoding in);
  void jump(Expr target, unsigned link, unsigned size, bool is_through_link);
  Expr multiply_or_divide(Encoding in);
  void access_status(Encoding in);
};

void RiscVGuest::jump(Expr target, unsigned link, unsigned size, bool is_through_link) {
  put_general(*this, link, word(here() + size));
  builder.exit(target & ~uint64_t{1}, link != 0 ? Jump::Call : is_through_link ? Jump::Return : Jump::Plain);
}

Expr RiscVGuest::multiply_or_divide(Encoding in) {
  const Expr a = get_general(*this, in(19, 15)).low(in[3] ? 32 : 64),
             b = get_general(*this, in(24, 20)).low(a.width);
  switch (in(14, 12)) {
  case 0: return a * b;
  case 1: return apply(Op::SMulHigh, a, b);
  case 2: return apply(Op::UMulHigh, a, b) - (b & a.sign().sign_extend(a.width));
  case 3: return apply(Op::UMulHigh, a, b);
  case 4: return ite(eq(b, 0), ~b, apply(Op::SDiv, a, b));
  case 5: return apply(Op::UDiv, a, b);
  case 6: return apply(Op::SRem, a, b);
  default: return apply(Op::URem, a, b);
  }
}

void RiscVGuest::access_status(Encoding in) {
  constexpr unsigned flags = 1, rounding = 2, both = 3, cycles = 0xc00, time = 0xc01;
  const unsigned name = in(31, 20);
  const bool writes = in(13, 12) == 1 || in(19, 15) != 0;
  if ((name == cycles || name == time) && !writes) return put_general(*this, in(11, 7), builder.ticks());
  if (name < flags || name > both) return void(give_up(Trouble::Unsupported));
  reads_float_flags = name != rounding && in(11, 7) != 0;
  const Expr old = name == both ? concat(builder.get(frm), builder.get(fflags))
                                : builder.get(name == flags ? fflags : frm);
  const Expr given = (in[14] ? word(in(19, 15)) : get_general(*this, in(19, 15))).low(old.width);
  const Expr fresh = !in[13] ? given : in[12] ? old & ~given : old | given;
  if (writes && name != rounding) builder.put(fflags, fresh.low(5));
  if (writes && name != flags) builder.put(frm, fresh.bits(fresh.width - 3, 3));
  put_general(*this, in(11, 7), old.zero_extend(64));
}

bool RiscVGuest::lift_long(Encoding in) {
  if (in(6, 0) == 0b1101111) {
    const uint64_t distance =
        to_signed(in(31, 31) << 20 | in(19, 12) << 12 | in(20, 20) << 11 | in(30, 21) << 1, 21);
    return jump(word(here() + distance), in(11, 7), 4, false), true;
  }
  if (in.is("xxxxxxxxxxxx xxxxx 000 xxxxx 1100111"))
    return jump(get_general(*this, in(19, 15)) + in.signed_field(31, 20), in(11, 7), 4, in(19, 15) == 1),
           true;
  if (in.is("0000001 xxxxx xxxxx xxx xxxxx 011x011"))
    return put_general(*this, in(11, 7), multiply_or_divide(in)), true;
  if (in.is("xxxxxxxxxxxx xxxxx 00x xxxxx 0001111")) return true; // fences
  // VEX drops a load whose result goes nowhere, and with it the fault that it is there for.
  if (in.is("xxxxxxxxxxxx xxxxx xxx 00000 0000011"))
    return load(get_general(*this, in(19, 15)) + in.signed_field(31, 20), 8 << in(13, 12)), true;
  if (in.bits == 0x00000073) return builder.exit(word(here() + 4), Jump::SystemCall), true;
  if (in.bits == 0x00100073) return trap(Jump::Breakpoint), true;
  if (in(6, 0) == 0b1110011 && in(13, 12) != 0) return access_status(in), true;
  return lift_float(*this, in);
}

size_t RiscVGuest::decode(uint64_t /*address*/, const uint8_t* code) {
  const Encoding in = Encoding::read(code);
  if (in(1, 0) == 3) return lift_long(in) ? 4 : 0;
  if (in(15, 0) == 0) return trap(Jump::Illegal), 2;
  if (in(15, 0) == 0x9002) return trap(Jump::Breakpoint), 2;
  if (!in.is("100x xxxxx 00000 10") || in(11, 7) == 0) return 0;
  return jump(get_general(*this, in(11, 7)), in[12], 2, in(11, 7) == 1), 2;
}

} // namespace

std::unique_ptr<Guest> make_riscv_guest(const Arch& arch, ir::Builder& builder) {
  return std::make_unique<RiscVGuest>(arch, builder);
}

} // namespace clew::lift
