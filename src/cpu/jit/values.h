#pragma once

#include "cpu/jit/assembler.h"
#include "cpu/jit/plan.h"

namespace clew::jit {

/// Knows where each of a block's values lies, as the block is emitted from start to end. An operand may
/// have stray bits above its width unless it is asked for `clean`; a result never has.
class Values {
public:
  Values(Assembler& code, const Plan& plan);

  /// Moves on to the instruction at `place`.
  void start(unsigned place) { place_ = place; }

  std::optional<uint64_t> constant(ir::Ref ref) const;
  /// The constant, if an instruction of `bits` can hold it.
  std::optional<int32_t> immediate(ir::Ref ref, unsigned bits) const;
  /// A register or memory operand of `bits`. A constant goes through `scratch`. It lasts until the next call.
  const Xbyak::Operand& operand(ir::Ref ref, unsigned bits, const Reg64& scratch);
  /// The value's own register if it has a fit one, and otherwise `scratch`.
  Reg64 in_register(ir::Ref ref, const Reg64& scratch);
  Reg64 clean(ir::Ref ref, const Reg64& scratch);
  Reg64 host_address(unsigned group, const Reg64& scratch);
  /// These keep the host's flags.
  void copy(const Reg64& to, ir::Ref ref);
  void copy_clean(const Reg64& to, ir::Ref ref);
  /// Clears the bits from `width` on. That may change the flags.
  void truncate(const Reg64& reg, unsigned width);

  /// A register for `value`, which the current instruction makes. It holds none of that instruction's
  /// operands but perhaps `reused`. Ask before looking where they are, and end with `define`.
  Reg64 allocate(Plan::ValueId value, std::optional<ir::Ref> reused = {});
  /// The same where the register is written only after all operands have been read.
  Reg64 allocate_late(Plan::ValueId value);
  void define(Plan::ValueId value, const Reg64& reg);
  /// Whether the value lies in the register that the current instruction's result should best go to.
  bool is_in_destination(ir::Ref ref) const;

  void put(Slot slot, ir::Ref ref);

private:
  static constexpr int nowhere = -1;
  struct Location {
    int reg = nowhere;
    int slot = nowhere;
    bool is_spilled = false;
  };

  Plan::ValueId root(ir::Ref ref) const { return plan_.steps[ref].root; }
  bool is_needed(int value, unsigned from) const {
    return value != nowhere && plan_.steps[value].last_use >= from;
  }
  Xbyak::RegExp memory_of(Plan::ValueId value) const;
  Reg64 choose(Plan::ValueId value, int reusable, unsigned needed_from);
  void spill(int reg);
  void rescue(int value);

  Assembler& code_;
  const Plan& plan_;
  unsigned place_ = 0;
  std::vector<Location> locations_;
  std::array<int, 16> in_register_;
  std::array<int, max_slots> in_slot_;
  Xbyak::Reg register_operand_;
  std::optional<Xbyak::Address> memory_operand_;
};

} // namespace clew::jit
