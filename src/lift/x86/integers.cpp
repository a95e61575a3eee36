#include "lift/x86/integers.h"

#include "base/bits.h"
#include "lift/x86/flags.h"

namespace clew::lift::x86 {
namespace {

using ir::Expr;
using ir::Jump;

constexpr unsigned is_zero = 4; ///< the condition's code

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

template <Op Which>
void count_bits(Instruction& in) {
  in.read_operands();
  const Expr value = in.get_operand(in.operand_width()), count = apply(Which, value);
  const Expr zero = at_bit(eq(Which == Op::PopCount ? value : count, 0), Flags::zero_bit, 8);
  Flags::set(in.guest, Which == Op::PopCount ? zero : zero | eq(value, 0).zero_extend(8));
  in.put_register(in.reg(), count);
}

/// VEX would spill a register to the stack and test it there, and in 32-bit code lose the zero flag.
void test_bit(Instruction& in) {
  const bool has_immediate = in.opcode == 0x0fba;
  in.read_operands(has_immediate ? 1 : 0);
  const unsigned width = in.operand_width(), change = (has_immediate ? in.extension() : in.opcode >> 3) & 3;
  const Expr number = has_immediate ? in.read_immediate(1).low(width) : in.get_register(in.reg(), width);
  // A number in a register reaches beyond a memory operand, in either direction.
  std::optional<Expr> address;
  if (in.has_memory_operand() && !has_immediate)
    address = in.linear_address(
        in.memory_offset() + ashr((number & ~uint64_t{width - 1}).sign_extend(in.guest.arch.word_bits), 3));
  const Expr value = address ? in.builder.load(*address, width) : in.get_operand(width);
  const Expr place = number & (width - 1), mask = value.like(1) << place;
  const Expr zero = Flags(in.guest).condition(is_zero);
  Flags::set(in.guest, at_bit(zero, Flags::zero_bit, 8) | (value >> place).bit(0).zero_extend(8));
  if (change == 0) return;
  const Expr changed = change == 1 ? value | mask : change == 2 ? value & ~mask : value ^ mask;
  address ? in.builder.store(*address, changed) : in.put_operand(changed);
}

/// Where the condition fails, even the upper half of a 64-bit register stays as it is.
void put_register_if(const Instruction& in, Expr condition, unsigned number, Expr value) {
  const unsigned width = value.width == 32 ? in.guest.arch.word_bits : value.width;
  in.put_register(number, ite(condition, value.zero_extend(width), in.get_register(number, width)));
}

void scan_bits(Instruction& in) {
  in.read_operands();
  const Expr value = in.get_operand(in.operand_width());
  const Expr place = in.opcode == 0x0fbc ? apply(Op::TrailingZeros, value)
                                         : value.like(value.width - 1) - apply(Op::LeadingZeros, value);
  Flags::set(in.guest, at_bit(eq(value, 0), Flags::zero_bit, 8));
  put_register_if(in, ne(value, 0), in.reg(), place);
}

void compare_and_exchange_memory(Instruction& in) {
  in.read_operands();
  const unsigned width = in.operand_width();
  const Expr old = in.get_operand(width), expected = in.get_register(ax, width);
  in.put_operand(ite(eq(expected, old), in.get_register(in.reg(), width), old));
  Flags::set_by_subtraction(in.guest, expected, old);
  put_register_if(in, ne(expected, old), ax, old);
}

/// The sum is written last, which shows if both operands are one register.
void exchange_and_add_registers(Instruction& in) {
  in.read_operands();
  const unsigned width = in.opcode == 0x0fc0 ? 8 : in.operand_width();
  const Expr old = in.get_operand(width), added = in.get_register(in.reg(), width);
  Flags::set_by_addition(in.guest, old, added);
  in.put_register(in.reg(), old);
  in.put_operand(old + added);
}

/// VEX takes the count of a 16-bit shld or shrd modulo 16 in 32-bit code.
void shift_word_pair(Instruction& in) {
  const bool has_immediate = in.opcode % 2 == 0, is_left = in.opcode < 0x0fa8;
  in.read_operands(has_immediate ? 1 : 0);
  const Expr count = (has_immediate ? in.read_immediate(1) : in.get_register(cx, 32)).low(5).zero_extend(32);
  const Expr value = in.get_operand(16), filler = in.get_register(in.reg(), 16);
  const auto shifted = [&](Expr by) {
    return is_left ? (concat(value, filler) << by).bits(16, 16) : (concat(filler, value) >> by).low(16);
  };
  const Expr result = shifted(count), before_last = shifted(count - 1);
  const Expr flags = result_flags(result, 32) | before_last.bit(is_left ? 15 : 0).zero_extend(32) |
                     at_bit((result ^ value).sign(), Flags::overflow_bit, 32);
  Flags::set(in.guest,
             count.known().value_or(0) != 0 ? flags : ite(eq(count, 0), Flags(in.guest).all(), flags));
  in.put_operand(result);
}

/// aam and aad, in any base.
void split_or_join_digits(Instruction& in) {
  const Expr base = in.read_immediate(1).low(8), digits = in.get_register(ax, 16), al = digits.low(8);
  const bool splits = in.opcode == 0xd4;
  if (splits && base.known() == 0) return in.builder.exit(in.here(), Jump::Divide);
  const Expr result = splits ? concat(apply(Op::UDiv, al, base), apply(Op::URem, al, base))
                             : (al + digits.bits(8, 8) * base).zero_extend(16);
  Flags::set(in.guest, result_flags(result.low(8), 16));
  in.put_register(ax, result);
}

/// loopne, loope, loop and jcxz, with cx as the counter.
void loop_on_word(Instruction& in) {
  const Expr distance = in.read_immediate(1), counter = in.get_register(cx, 16);
  const bool counts = in.opcode != 0xe3;
  Expr jumps = counts ? ne(counter, 1) : eq(counter, 0);
  if (in.opcode < 0xe2) jumps = jumps & Flags(in.guest).condition(in.opcode == 0xe1 ? is_zero : is_zero + 1);
  if (counts) in.put_register(cx, counter - 1);
  in.builder.exit_if(jumps, in.following() + distance, Jump::Plain);
  in.builder.exit(in.following(), Jump::Plain);
}

void load_word_address(Instruction& in) {
  in.read_operands();
  in.put_register(in.reg(), in.memory_offset().low(16));
}

/// movzx and movsx with nothing to extend.
void move_word(Instruction& in) {
  in.read_operands();
  in.put_register(in.reg(), in.get_operand(16));
}

void translate_byte(Instruction& in) {
  const unsigned word = in.guest.arch.word_bits;
  const Expr offset = in.get_register(bx, word) + in.get_register(ax, 8).zero_extend(word);
  in.put_register(ax, in.builder.load(in.linear_address(offset), 8));
}

} // namespace

bool lift_integers(Instruction& in) {
  const unsigned extension = in.peek() >> 3 & 7;
  const bool has_memory_operand = in.peek() < 0xc0, is_32_bit = !in.is_long_mode();
  const auto lift_if = [&](bool applies, void (*lift)(Instruction&)) { return applies && (lift(in), true); };
  switch (in.opcode) {
  case 0x8d: return lift_if(has_memory_operand && in.operand_width() == 16, load_word_address);
  case 0xd4:
  case 0xd5: return lift_if(is_32_bit, split_or_join_digits);
  case 0xd7: return lift_if(true, translate_byte);
  case 0xe0 ... 0xe3: return lift_if(is_32_bit && in.has_address_prefix, loop_on_word);
  case 0xf6:
  case 0xf7: return lift_if(extension >= 6, divide);
  case 0x0fa3:
  case 0x0fab:
  case 0x0fb3:
  case 0x0fbb: return lift_if(true, test_bit);
  case 0x0fba: return lift_if(extension >= 4, test_bit);
  case 0x0fa4:
  case 0x0fa5:
  case 0x0fac:
  case 0x0fad: return lift_if(is_32_bit && in.operand_width() == 16, shift_word_pair);
  case 0x0fb1: return lift_if(has_memory_operand, compare_and_exchange_memory);
  case 0x0fb7:
  case 0x0fbf: return lift_if(in.operand_width() == 16, move_word);
  case 0x0fb8: return lift_if(in.has_repeat_prefix, count_bits<Op::PopCount>);
  case 0x0fbc: return lift_if(true, in.has_repeat_prefix ? count_bits<Op::TrailingZeros> : scan_bits);
  case 0x0fbd: return lift_if(true, in.has_repeat_prefix ? count_bits<Op::LeadingZeros> : scan_bits);
  case 0x0fc0:
  case 0x0fc1: return lift_if(!has_memory_operand, exchange_and_add_registers);
  default: return false;
  }
}

} // namespace clew::lift::x86
