#include "lift/x86/stack.h"

#include "arch/x86_machine.h"
#include "lift/x86/flags.h"

namespace clew::lift::x86 {
namespace {

using ir::Expr;

unsigned item_width(const Instruction& in) { return in.operand_width() == 16 ? 16 : in.guest.arch.word_bits; }

Expr stack_pointer(const Instruction& in) { return in.get_register(sp, in.guest.arch.word_bits); }

Expr pop(const Instruction& in) {
  const Expr value = in.builder.load(stack_pointer(in), item_width(in));
  in.put_register(sp, stack_pointer(in) + value.width / 8);
  return value;
}

/// The operand's address is worked out after the stack pointer has moved.
void pop_operand(Instruction& in) {
  const Expr value = pop(in);
  in.read_operands();
  in.put_operand(value);
}

void enter_frame(Instruction& in) {
  const unsigned word = in.guest.arch.word_bits;
  const Expr size = in.read_immediate(2).low(16).zero_extend(word), outer = in.get_register(bp, word);
  const unsigned depth = in.next_byte() % 32;
  push(in, outer);
  const Expr frame = stack_pointer(in);
  for (unsigned level = 1; level < depth; ++level) push(in, in.builder.load(outer - level * word / 8, word));
  if (depth > 0) push(in, frame);
  in.put_register(bp, frame);
  in.put_register(sp, stack_pointer(in) - size);
}

} // namespace

void push(const Instruction& in, Expr value) {
  in.put_register(sp, stack_pointer(in) - value.width / 8);
  in.builder.store(stack_pointer(in), value);
}

Expr pop_flags(const Instruction& in) {
  const Expr flags = pop(in);
  // The real CPU would go on to trap after every instruction.
  in.builder.exit_if(flags.bit(x86_flag::trap), in.here(), ir::Jump::Unsupported);
  Flags::set(in.guest, flags & Flags::status_bits);
  in.builder.put(x86_slot::direction,
                 flags.bit(x86_flag::direction).sign_extend(in.guest.arch.word_bits) | 1);
  if (flags.width > x86_flag::id) in.builder.put(x86_slot::id_flag, flags.bit(x86_flag::id));
  return flags;
}

Expr flags_register(const Instruction& in) {
  constexpr unsigned always_set = 2;
  const unsigned word = in.guest.arch.word_bits;
  const Expr system = is_whole_machine(in.guest.arch)
                          ? in.builder.get(x86_slot::system_flags).zero_extend(word) | always_set |
                                at_bit(in.builder.get(x86_slot::interrupt_flag), x86_flag::interrupt, word)
                          : in.guest.word(always_set | 1 << x86_flag::interrupt);
  return Flags(in.guest).all() | system |
         at_bit(in.builder.get(x86_slot::direction).sign(), x86_flag::direction, word) |
         at_bit(in.builder.get(x86_slot::id_flag), x86_flag::id, word);
}

bool lift_stack_operation(Instruction& in) {
  const unsigned extension = in.peek() >> 3 & 7;
  if (in.opcode == 0x9c)
    push(in, flags_register(in).low(item_width(in)));
  else if (in.opcode == 0x9d)
    pop_flags(in);
  else if (in.opcode == 0x8f && extension == 0)
    pop_operand(in);
  else if (in.opcode == 0xc8 && !in.has_size_prefix)
    enter_frame(in);
  else
    return false;
  return true;
}

} // namespace clew::lift::x86
