#pragma once

#include "lift/guest.h"

namespace clew::lift::x86 {

enum Register : unsigned { ax, cx, dx, bx, sp, bp, si, di, r11 = 11 };

/// Reads the prefixes, the opcode and on request the operands of an instruction.
class Instruction {
public:
  Instruction(Guest& owner, uint64_t address, const uint8_t* code);

  uint8_t next_byte() { return code_[size_++]; }
  uint8_t peek() const { return code_[size_]; }
  /// Reads the ModRM byte and what belongs to it. An immediate of `immediate_bytes` may follow.
  void read_operands(unsigned immediate_bytes = 0);
  /// The same where the byte names two registers whatever its mode.
  void read_register_operands() { modrm_ = next_byte() | 0xc0; }
  /// A signed number, as a word.
  ir::Expr read_immediate(unsigned bytes);
  /// `offset` under the instruction's prefixes for address size and segment.
  ir::Expr linear_address(ir::Expr offset) const;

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
  ir::Expr memory_offset() const { return offset_; }
  ir::Expr memory_address() const { return linear_address(offset_); }
  /// The operand that the low field names.
  ir::Expr get_operand(unsigned width) const;
  void put_operand(ir::Expr value) const;
  /// 64 bits of it, if it is a vector.
  ir::Expr get_vector_operand(unsigned part) const;
  Slot vector_slot(unsigned number, unsigned part) const;
  unsigned operand_register() const { return (modrm_ & 7) | (rex_ & 1) << 3; }

  /// Bytes are numbered as the instruction encodes them, so that 4 may be ah.
  ir::Expr get_register(unsigned number, unsigned width) const;
  void put_register(unsigned number, ir::Expr value) const;

  Guest& guest;
  ir::Builder& builder;
  unsigned opcode = 0; ///< with its escape bytes, as in 0x0f38f0
  bool has_size_prefix = false;
  bool has_address_prefix = false;
  bool has_repeat_prefix = false;        ///< 0xf3
  bool has_repeat_unless_prefix = false; ///< 0xf2
  bool has_lock_prefix = false;
  /// The VEX prefix of AVX, which also stands for the size and repeat prefixes and for REX.
  struct Avx {
    unsigned second_register;
    bool is_wide;
  };
  std::optional<Avx> avx;

private:
  void read_legacy_prefixes();
  void read_avx_opcode();
  ir::Expr effective_address(unsigned immediate_bytes);
  bool is_high_byte(unsigned number, unsigned width) const { return width == 8 && rex_ == 0 && number >= 4; }

  uint64_t address_;
  const uint8_t* code_;
  size_t size_ = 0;
  uint8_t rex_ = 0, modrm_ = 0;
  std::optional<Slot> segment_base_;
  ir::Expr offset_;
};

} // namespace clew::lift::x86
