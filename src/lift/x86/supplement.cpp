#include "lift/x86/supplement.h"

#include "arch/x86.h"
#include "base/bits.h"
#include "lift/x86/flags.h"
#include "lift/x86/float_state.h"
#include "lift/x86/x87.h"

#include <algorithm>

namespace clew::lift::x86 {
namespace {

using ir::Expr;
using ir::Jump;

enum Register : unsigned { ax, cx, dx, bx, r11 = 11 };

void leave(const Instruction& in, Jump jump) {
  in.builder.exit(jump > Jump::Breakpoint ? in.here() : in.following(), jump);
}

struct Division {
  Expr traps, quotient, remainder;
};

Division divide_unsigned(Expr high, Expr low, Expr divisor) {
  if (high.known() == 0)
    return {eq(divisor, 0), apply(Op::UDiv, low, divisor), apply(Op::URem, low, divisor)};
  return {ule(divisor, high), apply(Op::UDivWide, high, low, divisor),
          apply(Op::URemWide, high, low, divisor)};
}

Division divide_signed(Expr high, Expr low, Expr divisor) {
  const uint64_t least = sign_bit(low.width);
  if (high.ref == ashr(low, low.width - 1).ref)
    return {eq(divisor, 0) | (eq(low, least) & eq(divisor, ~uint64_t{0})), apply(Op::SDiv, low, divisor),
            apply(Op::SRem, low, divisor)};
  const Expr negative = high.sign();
  const Division magnitudes =
      divide_unsigned(ite(negative, ~high + eq(low, 0).zero_extend(low.width), high),
                      ite(negative, -low, low), ite(divisor.sign(), -divisor, divisor));
  const Expr largest = (negative ^ divisor.sign()).zero_extend(low.width) + (least - 1);
  return {magnitudes.traps | ult(largest, magnitudes.quotient), apply(Op::SDivWide, high, low, divisor),
          apply(Op::SRemWide, high, low, divisor)};
}

void divide(Instruction& in) {
  in.read_operands();
  const unsigned width = in.opcode == 0xf6 ? 8 : in.operand_width();
  const Expr divisor = in.get_operand(width), low = in.get_register(ax, width);
  const Expr high = width == 8 ? in.get_register(ax, 16).bits(8, 8) : in.get_register(dx, width);
  const Division result = (in.extension() == 6 ? divide_unsigned : divide_signed)(high, low, divisor);
  in.builder.exit_if(result.traps, in.here(), Jump::Divide);
  in.put_register(ax, width == 8 ? concat(result.remainder, result.quotient) : result.quotient);
  if (width != 8) in.put_register(dx, result.remainder);
}

/// VEX would spill the register to the stack and test it there.
void test_register_bit(Instruction& in) {
  in.read_operands();
  const unsigned width = in.operand_width(), change = in.opcode >> 3 & 3;
  const Expr value = in.get_operand(width), place = in.get_register(in.reg(), width) & (width - 1);
  const Expr mask = value.like(1) << place;
  constexpr unsigned is_zero = 4;
  const Expr zero = Flags(in.guest).condition(is_zero);
  Flags::set(in.guest, at_bit(zero, Flags::zero_bit, 8) | (value >> place).bit(0).zero_extend(8));
  if (change != 0)
    in.put_register(in.operand_register(), change == 1   ? value | mask
                                           : change == 2 ? value & ~mask
                                                         : value ^ mask);
}

void count_bits(Instruction& in, Op op) {
  in.read_operands();
  const Expr value = in.get_operand(in.operand_width()), count = apply(op, value);
  const Expr zero = at_bit(eq(op == Op::PopCount ? value : count, 0), Flags::zero_bit, 8);
  Flags::set(in.guest, op == Op::PopCount ? zero : zero | eq(value, 0).zero_extend(8));
  in.put_register(in.reg(), count);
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
  constexpr unsigned interrupts_on = 0x202, direction_bit = 10, id_bit = 21;
  in.put_register(r11, Flags(in.guest).all() | interrupts_on |
                           at_bit(in.builder.get(x86_slot::direction).sign(), direction_bit, 64) |
                           at_bit(in.builder.get(x86_slot::id_flag), id_bit, 64));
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

bool lift(Instruction& in) {
  const unsigned extension = in.peek() >> 3 & 7;
  const bool has_memory_operand = in.peek() < 0xc0;
  const auto lift_if = [](bool applies, auto&& lift_it) { return applies && (lift_it(), true); };
  switch (in.opcode) {
  case 0x9b: return true; // fwait: exceptions are always masked
  case 0xcd: interrupt(in); return true;
  case 0xd8 ... 0xdf: lift_x87(in); return true;
  case 0xf6:
  case 0xf7: return lift_if(extension >= 6, [&] { divide(in); });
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
  case 0x0fa3:
  case 0x0fab:
  case 0x0fb3:
  case 0x0fbb: return lift_if(!has_memory_operand, [&] { test_register_bit(in); });
  case 0x0fae: return lift_if(has_memory_operand && extension < 4, [&] { lift_sse_state(in); });
  case 0x0fb8: return lift_if(in.has_repeat_prefix, [&] { count_bits(in, Op::PopCount); });
  case 0x0fbc: return lift_if(in.has_repeat_prefix, [&] { count_bits(in, Op::TrailingZeros); });
  case 0x0fbd: return lift_if(in.has_repeat_prefix, [&] { count_bits(in, Op::LeadingZeros); });
  default: break;
  }
  const std::optional<Jump> trap = trap_of(in);
  if (trap) leave(in, *trap);
  return trap.has_value();
}

} // namespace

size_t supplement(Guest& guest, uint64_t address, const uint8_t* code) {
  Instruction instruction(guest, address, code);
  return lift(instruction) ? instruction.size() : 0;
}

} // namespace clew::lift::x86
