#include "lift/x86/instruction.h"

#include "arch/x86.h"

namespace clew::lift::x86 {

using ir::Expr;

Instruction::Instruction(Guest& owner, uint64_t address, const uint8_t* code)
    : guest(owner), builder(owner.builder), address_(address), code_(code) {
  read_legacy_prefixes();
  opcode = next_byte();
  if (is_long_mode() && (opcode == 0xc4 || opcode == 0xc5)) {
    read_avx_opcode();
    return;
  }
  if (opcode == 0x0f) opcode = opcode << 8 | next_byte();
  if (opcode == 0x0f38 || opcode == 0x0f3a) opcode = opcode << 8 | next_byte();
}

void Instruction::read_avx_opcode() {
  const bool is_short = opcode == 0xc5;
  const uint8_t first = next_byte(), last = is_short ? first : next_byte();
  const unsigned inverted_rex = ~first >> 5 & 7, map = is_short ? 1 : first & 31;
  rex_ = 0x40 | (is_short ? inverted_rex & 4 : inverted_rex | (last >> 4 & 8));
  avx = {.second_register = ~last >> 3 & 15U, .is_wide = (last & 4) != 0};
  has_size_prefix = (last & 3) == 1;
  has_repeat_prefix = (last & 3) == 2;
  has_repeat_unless_prefix = (last & 3) == 3;
  opcode = (map == 1 ? 0x0f00 : map == 2 ? 0x0f3800 : 0x0f3a00) | next_byte();
}

void Instruction::read_legacy_prefixes() {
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
      has_address_prefix = true;
    else if (byte == 0xf2 || byte == 0xf3)
      has_repeat_prefix = byte == 0xf3, has_repeat_unless_prefix = byte == 0xf2;
    else if (byte == 0xf0)
      has_lock_prefix = true;
    else if (byte == 0x64 || byte == 0x65)
      segment_base_ = byte == 0x64 ? x86_slot::fs_base : x86_slot::gs_base;
    else if ((byte & 0xe7) != 0x26)
      break;
    rex_ = 0;
  }
}

Expr Instruction::read_immediate(unsigned bytes) {
  uint64_t number = 0;
  for (unsigned i = 0; i < bytes; ++i) number |= uint64_t{next_byte()} << 8 * i;
  return builder.constant(number, 8 * bytes).sign_extend(guest.arch.word_bits);
}

Expr Instruction::effective_address(unsigned immediate_bytes) {
  const unsigned word = guest.arch.word_bits, mode = modrm_ >> 6;
  const bool has_sib = (modrm_ & 7) == 4;
  const uint8_t sib = has_sib ? next_byte() : 0, base = (has_sib ? sib : modrm_) & 7;
  const unsigned index = (sib >> 3 & 7) | (rex_ & 2) << 2;
  const Expr scaled = has_sib && index != 4 ? get_register(index, word) << (sib >> 6) : guest.word(0);
  if (mode == 0 && base == 5) {
    const Expr offset = read_immediate(4);
    return (has_sib || !is_long_mode() ? scaled : following() + immediate_bytes) + offset;
  }
  const Expr sum = get_register(base | (rex_ & 1) << 3, word) + scaled;
  return mode == 0 ? sum : sum + read_immediate(mode == 1 ? 1 : 4);
}

Expr Instruction::linear_address(Expr offset) const {
  if (has_address_prefix) offset = offset.low(offset.width / 2).zero_extend(offset.width);
  return segment_base_ ? builder.get(*segment_base_) + offset : offset;
}

void Instruction::read_operands(unsigned immediate_bytes) {
  modrm_ = next_byte();
  if (!has_memory_operand()) return;
  if (has_address_prefix && !is_long_mode()) guest.give_up(Guest::Trouble::Unsupported);
  offset_ = effective_address(immediate_bytes);
}

Expr Instruction::get_operand(unsigned width) const {
  return has_memory_operand() ? builder.load(memory_address(), width)
                              : get_register(operand_register(), width);
}

void Instruction::put_operand(Expr value) const {
  has_memory_operand() ? builder.store(memory_address(), value) : put_register(operand_register(), value);
}

Slot Instruction::vector_slot(unsigned number, unsigned part) const {
  return x86_slot::vector(guest.arch.word_bits, number, part);
}

Expr Instruction::get_vector_operand(unsigned part) const {
  return has_memory_operand() ? builder.load(memory_address() + 8 * part, 64)
                              : builder.get(vector_slot(operand_register(), part));
}

Expr Instruction::get_register(unsigned number, unsigned width) const {
  if (is_high_byte(number, width)) return get_register(number - 4, 16).bits(8, 8);
  return builder.get(x86_slot::general + number).low(width);
}

void Instruction::put_register(unsigned number, Expr value) const {
  if (is_high_byte(number, value.width))
    return put_register(number - 4, concat(value, get_register(number - 4, 8)));
  const Slot slot = x86_slot::general + number;
  builder.put(slot, value.width >= 32 ? value.zero_extend(guest.arch.word_bits)
                                      : insert(builder.get(slot), 0, value));
}

} // namespace clew::lift::x86
