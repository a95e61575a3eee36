#pragma once

#include "lift/guest.h"

namespace clew::lift::x86 {

/// Reads the prefixes, the opcode and on request the operands of an instruction in the legacy encoding.
class Instruction {
public:
  Instruction(Guest& owner, uint64_t address, const uint8_t* code);

  uint8_t next_byte() { return code_[size_++]; }
  uint8_t peek() const { return code_[size_]; }
  /// Reads the ModRM byte and what belongs to it. No immediate may follow.
  void read_operands();

  size_t size() const { return size_; }
  ir::Expr here() const { return guest.word(address_); }
  ir::Expr following() const { return guest.word(address_ + size_); }
  bool is_long_mode() const { return guest.arch.word_bits == 64; }
  unsigned operand_width() const { return (rex_ & 8) != 0 ? 64 : has_size_prefix ? 16 : 32; }

  /// The middle field of ModRM, as a part of the opcode and as a register.
  unsigned extension() const { return modrm_ >> 3 & 7; }
  unsigned reg() const { return extension() | (rex_ & 4) << 1; }
  uint8_t modrm() const { return modrm_; }
  bool has_memory_operand() const { return modrm_ < 0xc0; }
  ir::Expr memory_address() const { return memory_address_; }
  /// The operand that the low field names.
  ir::Expr get_operand(unsigned width) const;
  unsigned operand_register() const { return (modrm_ & 7) | (rex_ & 1) << 3; }

  ir::Expr get_register(unsigned number, unsigned width) const;
  void put_register(unsigned number, ir::Expr value) const;

  Guest& guest;
  ir::Builder& builder;
  unsigned opcode = 0; ///< with 0x0f in its upper byte if it has two
  bool has_size_prefix = false;
  bool has_repeat_prefix = false; ///< 0xf3

private:
  ir::Expr displacement(unsigned bytes);
  ir::Expr effective_address();

  uint64_t address_;
  const uint8_t* code_;
  size_t size_ = 0;
  uint8_t rex_ = 0, modrm_ = 0;
  bool has_address_prefix_ = false;
  std::optional<Slot> segment_base_;
  ir::Expr memory_address_;
};

} // namespace clew::lift::x86
