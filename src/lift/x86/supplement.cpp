#include "lift/x86/supplement.h"

#include "arch/x86_machine.h"
#include "lift/x86/float_state.h"
#include "lift/x86/integers.h"
#include "lift/x86/stack.h"
#include "lift/x86/system.h"
#include "lift/x86/vectors.h"
#include "lift/x86/x87.h"

#include <algorithm>

namespace clew::lift::x86 {
namespace {

using ir::Expr;
using ir::Jump;

void leave(const Instruction& in, Jump jump) {
  in.builder.exit(jump > Jump::Breakpoint ? in.here() : in.following(), jump);
}

/// An AMD K8 with SSE2. glibc reads no features from a vendor that it does not know, and it takes far
/// longer over an Intel CPU's caches.
void identify(const Instruction& in) {
  constexpr uint32_t long_mode = 1U << 29 | 1U << 20 | 1U << 11;
  constexpr struct {
    uint32_t leaf;
    std::array<uint32_t, 4> ax_cx_dx_bx;
  } leaves[] = {{0, {1, 0x444d4163, 0x69746e65, 0x68747541}},
                {1, {0xf61, 0, x86_features, 0x10800}},
                {0x80000000, {0x80000006, 0x444d4163, 0x69746e65, 0x68747541}},
                {0x80000001, {0xf61, 1, (x86_features & 0x0183f3ff) | long_mode, 0}},
                {0x80000005, {0, 0x40020140, 0x40020140, 0}},
                {0x80000006, {0, 0x04008140, 0x00808140, 0}}};
  const Expr asked = in.get_register(ax, 32);
  for (const Register number : {ax, cx, dx, bx}) {
    Expr answer = asked.like(0);
    for (const auto& known : leaves)
      answer = ite(eq(asked, known.leaf), asked.like(known.ax_cx_dx_bx[number]), answer);
    in.put_register(number, answer);
  }
}

void read_time_stamp(const Instruction& in) {
  const Expr ticks = in.builder.ticks();
  in.put_register(ax, ticks.low(32));
  in.put_register(dx, ticks.bits(32, 32));
}

void system_call(const Instruction& in) {
  if (!in.is_long_mode()) return leave(in, Jump::Illegal);
  in.put_register(r11, flags_register(in));
  in.put_register(cx, in.following());
  leave(in, Jump::SystemCall);
}

void interrupt(Instruction& in) {
  const uint8_t number = in.next_byte();
  if (number == 0x80) return leave(in, in.is_long_mode() ? Jump::ForeignSystemCall : Jump::SystemCall);
  leave(in, number == 3 ? Jump::Breakpoint : Jump::Protection);
}

bool is_among(unsigned opcode, std::initializer_list<unsigned> opcodes) {
  return std::find(opcodes.begin(), opcodes.end(), opcode) != opcodes.end();
}

std::optional<Jump> trap_of(const Instruction& in) {
  const unsigned opcode = in.opcode;
  if (is_among(opcode, {0xcc, 0xf1})) return Jump::Breakpoint;
  if (is_among(opcode, {0x0f0b, 0x0fb9, 0x0fff})) return Jump::Illegal;
  const bool uses_port = (opcode & ~0xbU) == 0xe4 || (opcode & ~3U) == 0x6c;
  const bool uses_control_register = (opcode & ~3U) == 0x0f20;
  if (uses_port || uses_control_register ||
      is_among(opcode, {0xf4, 0xfa, 0xfb, 0x0f06, 0x0f08, 0x0f09, 0x0f30, 0x0f32}))
    return Jump::Protection;
  if (!in.is_long_mode()) return std::nullopt;
  if (is_among(opcode, {0x06, 0x07, 0x0e, 0x16, 0x17, 0x1e, 0x1f, 0x27, 0x2f, 0x37,
                        0x3f, 0x60, 0x61, 0x82, 0x9a, 0xce, 0xd4, 0xd5, 0xd6, 0xea}))
    return Jump::Illegal;
  constexpr unsigned avx512_prefix = 0x62;
  return opcode == avx512_prefix ? std::optional(Jump::Unsupported) : std::nullopt;
}

bool can_be_locked(const Instruction& in) {
  const unsigned opcode = in.opcode, extension = in.peek() >> 3 & 7;
  if (in.peek() >= 0xc0) return false;
  switch (opcode) {
  case 0x00 ... 0x37: return (opcode & 6) == 0;
  case 0x80 ... 0x83: return extension != 7;
  case 0xf6:
  case 0xf7: return extension == 2 || extension == 3;
  case 0xfe:
  case 0xff: return extension < 2;
  case 0x0fba: return extension > 4;
  case 0x0fc7: return extension == 1;
  default: return is_among(opcode, {0x86, 0x87, 0x0fab, 0x0fb0, 0x0fb1, 0x0fb3, 0x0fbb, 0x0fc0, 0x0fc1});
  }
}

/// VEX overlooks 16-bit addressing. On an instruction without an address, its prefix is only padding.
bool has_16_bit_address(const Instruction& in) {
  if (!in.has_address_prefix || in.is_long_mode()) return false;
  const bool has_memory_operand = in.peek() < 0xc0;
  switch (in.opcode) {
  case 0x00 ... 0x3f: return has_memory_operand && (in.opcode & 4) == 0;
  case 0xa0 ... 0xa7:
  case 0xaa ... 0xaf:
  case 0x0ff7: return true;
  case 0x80 ... 0x8f:
  case 0xc4 ... 0xc7:
  case 0xd0 ... 0xd3: return has_memory_operand;
  case 0x0f80 ... 0x0f8f:
  case 0x0fc8 ... 0x0fcf: return false;
  default:
    return has_memory_operand && (in.opcode > 0xff || is_among(in.opcode, {0x62, 0x63, 0x69, 0x6b, 0xc0, 0xc1,
                                                                           0xf6, 0xf7, 0xfe, 0xff}));
  }
}

/// MSVC puts `bnd` before some, which does nothing and which VEX does not know there.
bool is_32_bit_branch(const Instruction& in) {
  const unsigned extension = in.peek() >> 3 & 7;
  return !in.is_long_mode() &&
         (is_among(in.opcode, {0xc2, 0xc3, 0xe8, 0xe9, 0xeb}) || in.opcode >> 4 == 0x7 ||
          in.opcode >> 4 == 0x0f8 || (in.opcode == 0xff && (extension == 2 || extension == 4)));
}

bool lift(Instruction& in) {
  if (in.has_lock_prefix && !can_be_locked(in)) return leave(in, Jump::Illegal), true;
  if (has_16_bit_address(in)) return leave(in, Jump::Unsupported), true;
  if (in.avx) return lift_avx(in);
  if (is_whole_machine(in.guest.arch) && lift_system_instruction(in)) return true;
  if (lift_integers(in) || lift_stack_operation(in)) return true;

  const unsigned extension = in.peek() >> 3 & 7;
  const bool has_memory_operand = in.peek() < 0xc0;
  const auto lift_if = [](bool applies, auto&& lift_it) { return applies && (lift_it(), true); };
  switch (in.opcode) {
  case 0x9b: return true; // fwait: exceptions are always masked
  case 0xcd: interrupt(in); return true;
  case 0xd8 ... 0xdf: lift_x87(in); return true;
  case 0x0f01:
    return lift_if(in.peek() == 0xf9, [&] {
      in.next_byte();
      read_time_stamp(in);
      in.put_register(cx, in.guest.word(0));
    });
  case 0x0f05: system_call(in); return true;
  case 0x0f0d:
  case 0x0f18 ... 0x0f1f: in.read_operands(); return true; // hints, endbr and rdssp among them
  case 0x0f31: read_time_stamp(in); return true;
  case 0x0fa2: identify(in); return true;
  case 0x0fae: return lift_if(has_memory_operand && extension < 4, [&] { lift_sse_state(in); });
  default: break;
  }
  const std::optional<Jump> trap = trap_of(in);
  if (!trap) return lift_sse(in);
  leave(in, *trap);
  return true;
}

} // namespace

size_t supplement(Guest& guest, uint64_t address, const uint8_t* code) {
  Instruction instruction(guest, address, code);
  if (code[0] == 0xf2 && is_32_bit_branch(instruction)) return 1;
  return lift(instruction) ? instruction.size() : 0;
}

} // namespace clew::lift::x86
