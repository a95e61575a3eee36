#include "lift/x86/instruction.h"

#include "arch/x86.h"

namespace clew::lift::x86 {

using ir::Expr;

Instruction::Instruction(Guest& owner, uint64_t address, const uint8_t* code)
    : guest(owner), builder(owner.builder), address_(address), code_(code) {
  constexpr size_t most_prefixes = 14;
  for (; size_ < most_prefixes; ++size_) {
    const uint8_t byte = peek();
    if (is_long_mode() && byte >> 4 == 4) {
      rex_ = byte;
      continue;
    }
    if (byte == 0x66)
      has_size_prefix = true;
    else if (byte == 0x67)
      has_address_prefix_ = true;
    else if (byte == 0xf2 || byte == 0xf3)
      has_repeat_prefix = byte == 0xf3;
    else if (byte == 0x64 || byte == 0x65)
      segment_base_ = byte == 0x64 ? x86_slot::fs_base : x86_slot::gs_base;
    else if ((byte & 0xe7) != 0x26)
      break;
    rex_ = 0;
  }
  opcode = next_byte();
  if (opcode == 0x0f) opcode = 0x0f00 | next_byte();
}

Expr Instruction::displacement(unsigned bytes) {
  uint64_t number = 0;
  for (unsigned i = 0; i < bytes; ++i) number |= uint64_t{next_byte()} << 8 * i;
  return builder.constant(number, 8 * bytes).sign_extend(guest.arch.word_bits);
}

Expr Instruction::effective_address() {
  const unsigned word = guest.arch.word_bits, mode = modrm_ >> 6;
  const bool has_sib = (modrm_ & 7) == 4;
  const uint8_t sib = has_sib ? next_byte() : 0, base = (has_sib ? sib : modrm_) & 7;
  const unsigned index = (sib >> 3 & 7) | (rex_ & 2) << 2;
  const Expr scaled = has_sib && index != 4 ? get_register(index, word) << (sib >> 6) : guest.word(0);
  if (mode == 0 && base == 5) {
    const Expr offset = displacement(4);
    return (has_sib || !is_long_mode() ? scaled : following()) + offset;
  }
  const Expr sum = get_register(base | (rex_ & 1) << 3, word) + scaled;
  return mode == 0 ? sum : sum + displacement(mode == 1 ? 1 : 4);
}

void Instruction::read_operands() {
  modrm_ = next_byte();
  if (!has_memory_operand()) return;
  if (has_address_prefix_ && !is_long_mode()) guest.give_up(Guest::Trouble::Unsupported);
  memory_address_ = effective_address();
  if (has_address_prefix_) memory_address_ = memory_address_.low(32).zero_extend(guest.arch.word_bits);
  if (segment_base_) memory_address_ = builder.get(*segment_base_) + memory_address_;
}

Expr Instruction::get_operand(unsigned width) const {
  if (has_memory_operand()) return builder.load(memory_address_, width);
  const unsigned number = operand_register();
  const bool is_high_byte = width == 8 && rex_ == 0 && number >= 4;
  return is_high_byte ? get_register(number - 4, 16).bits(8, 8) : get_register(number, width);
}

Expr Instruction::get_register(unsigned number, unsigned width) const {
  return builder.get(x86_slot::general + number).low(width);
}

void Instruction::put_register(unsigned number, Expr value) const {
  const Slot slot = x86_slot::general + number;
  builder.put(slot, value.width >= 32 ? value.zero_extend(guest.arch.word_bits)
                                      : insert(builder.get(slot), 0, value));
}

} // namespace clew::lift::x86
