#pragma once

#include "arch/arch.h"
#include "lift/floats.h"
#include "lift/vex/wide.h"

#include <memory>
#include <span>

namespace clew::lift {

class Converter;

/// What lifting needs to know of one architecture: how VEX's registers and helpers map to our IR, and
/// the instructions that VEX lacks or gets wrong.
class Guest {
public:
  /// What keeps the current instruction out of the block.
  enum class Trouble : uint8_t {
    None,
    NeedsAssumption, ///< on a slot that the block has computed; the instruction can start the next one
    Unsupported,
  };

  Guest(const Arch& architecture, ir::Builder& output, unsigned longest);
  virtual ~Guest();

  void start_block();
  /// Lifts the instruction at the start of the `size` bytes of `code`, which are followed by padding. Returns
  /// its size, or 0 if it cannot be decoded.
  size_t lift(uint64_t address, const uint8_t* code, size_t size);

  /// By its offset in VEX's guest state.
  virtual Wide get(unsigned offset, unsigned width);
  virtual void put(unsigned offset, const Wide& value);
  /// Into some element of the array at `offset`.
  virtual void put_element(unsigned /*offset*/, ir::Expr /*value*/) { give_up(Trouble::Unsupported); }
  /// What VEX's pure helper function would return. Its name lacks the architecture's prefix.
  virtual ir::Expr call(std::string_view /*helper*/, std::span<const ir::Expr> /*arguments*/) {
    return give_up(Trouble::Unsupported);
  }
  /// `op` is UDiv or SDiv.
  virtual ir::Expr quotient(Op op, ir::Expr a, ir::Expr b) { return apply(op, a, b); }
  /// Floating-point arithmetic in the mode that is in force.
  Floats floats() { return outdate_float_flags(), float_rules(); }
  virtual Floats vector_floats() { return floats(); }
  ir::Expr float_mode() { return builder.constant(floats().mode, 8); }
  void outdate_float_flags() { builder.put(arch.stale_float_flags, 1); }
  /// Raises the flag for an inexact result if `condition` holds.
  virtual void raise_inexact(ir::Expr condition) = 0;

  /// Records `what`, and returns a value to go on with until the instruction is abandoned.
  ir::Expr give_up(Trouble what, unsigned width = 64) {
    trouble = std::max(trouble, what);
    return builder.constant(0, width);
  }
  uint64_t assumed(std::optional<uint64_t> number) {
    if (!number) give_up(Trouble::NeedsAssumption);
    return number.value_or(0);
  }
  ir::Expr word(uint64_t number) { return builder.constant(number, arch.word_bits); }

  /// These are in the guest's byte order.
  ir::Expr load(ir::Expr address, unsigned width) { return in_byte_order(builder.load(address, width)); }
  void store(ir::Expr address, ir::Expr value) { builder.store(address, in_byte_order(value)); }
  /// Ends the block at the current instruction, which traps or cannot be run.
  void trap(ir::Jump jump) { builder.exit(word(address_), jump); }
  void trap_if(ir::Expr condition, ir::Jump jump) { builder.exit_if(condition, word(address_), jump); }
  /// The pc of the current instruction.
  uint64_t here() const { return address_; }

  const Arch& arch;
  ir::Builder& builder;
  const unsigned longest_instruction;
  Trouble trouble = Trouble::None;
  bool reads_float_flags = false; ///< whether the current instruction does

protected:
  static constexpr Slot ignored = max_slots + 1;

  virtual Floats float_rules() = 0;
  void raise_bit(Slot slot, unsigned bit, ir::Expr condition);
  /// Lifts the instruction and returns its size, or returns 0 to leave it to VEX.
  virtual size_t decode(uint64_t address, const uint8_t* code) = 0;
  /// Has VEX lift one instruction. It works ahead, but no further than `size` bytes.
  size_t lift_by_vex(uint64_t address, const uint8_t* code, size_t size);
  /// `size` bytes of VEX's guest state are `slot`, or are `ignored`.
  void map(unsigned offset, unsigned size, Slot slot);
  /// The same for `count` registers, one after another.
  void map_run(unsigned offset, unsigned size, Slot first, unsigned count);
  std::optional<Slot> slot_at(unsigned offset) const;

  /// Whether VEX keeps the most significant byte of a register first.
  bool has_big_endian_state_ = false;
  size_t bytes_left_ = 0; ///< from the current instruction on

private:
  static constexpr Slot unknown = max_slots;
  struct Place {
    Slot slot = unknown;
    uint8_t bytes_before = 0, bytes_from = 0; ///< of the register
  };

  ir::Expr in_byte_order(ir::Expr value) const {
    return arch.big_endian && value.width > 8 ? apply(Op::ByteSwap, value) : value;
  }
  Place place_of(unsigned offset, unsigned width, unsigned part) const;
  unsigned low_bit(Place place, unsigned width) const;

  std::unique_ptr<Converter> converter_;
  std::vector<Place> places_;
  // Of the current instruction:
  SlotSet flags_put_;
  bool may_keep_flags_ = false;
  uint64_t address_ = 0;
};

std::unique_ptr<Guest> make_x86_guest(const Arch& arch, ir::Builder& builder);
std::unique_ptr<Guest> make_aarch64_guest(const Arch& arch, ir::Builder& builder);
std::unique_ptr<Guest> make_arm_guest(const Arch& arch, ir::Builder& builder);
std::unique_ptr<Guest> make_mips_guest(const Arch& arch, ir::Builder& builder);
std::unique_ptr<Guest> make_powerpc_guest(const Arch& arch, ir::Builder& builder);
std::unique_ptr<Guest> make_riscv_guest(const Arch& arch, ir::Builder& builder);
std::unique_ptr<Guest> make_s390x_guest(const Arch& arch, ir::Builder& builder);

} // namespace clew::lift
