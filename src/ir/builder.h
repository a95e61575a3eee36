#pragma once

#include "ir/block.h"

#include <optional>
#include <span>

namespace clew::ir {

class Builder;

/// A value in the block that is being built. ir/expr.h has its operators.
struct Expr {
  Builder* builder = nullptr;
  Ref ref = 0;
  uint8_t width = 0;

  /// Its number, if it is a constant.
  std::optional<uint64_t> known() const;
  /// A constant of the same width.
  Expr like(uint64_t number) const;

  Expr bits(unsigned low_bit, unsigned count) const;
  Expr low(unsigned count) const { return bits(0, count); }
  Expr bit(unsigned place) const { return bits(place, 1); }
  Expr sign() const { return bit(width - 1); }
  /// These truncate if `to` is narrower.
  Expr zero_extend(unsigned to) const;
  Expr sign_extend(unsigned to) const;
};

/// Builds blocks, one after another, and optimises them on the way: values are simplified and shared, a
/// slot is read at most once, and Puts wait for the end of their guest instruction.
class Builder {
public:
  Builder(std::vector<uint8_t> slot_widths, const SlotSet& flags);

  /// `slots` are the values that the block may assume.
  void start_block(std::span<const uint64_t> slots);
  void start_instruction(unsigned offset);
  void end_instruction();
  /// Drops the current guest instruction. Only a Mark and the Exit may follow.
  void abandon_instruction();
  /// Removes dead code, and fills in all that `block` says about its IR.
  void finish(Block& block);

  size_t size() const { return code_.size(); }
  bool has_exited() const { return !code_.empty() && code_.back().code == Code::Exit; }
  /// False if the current guest instruction can stop after an exit has forced out its Puts.
  bool is_atomic() const { return atomic_; }
  const Instruction& operator[](Ref ref) const { return code_[ref]; }
  Expr at(Ref ref) { return {this, ref, code_[ref].width}; }

  Expr constant(uint64_t number, unsigned width);
  Expr apply(Operation operation, Expr a, Expr b = {}, Expr c = {});
  Expr lanes(Op op, unsigned lane_width, Expr a, Expr b = {}, Expr c = {});

  unsigned width_of(Slot slot) const { return slot_widths_[slot]; }
  Expr get(Slot slot);
  void put(Slot slot, Expr value);
  void put(Slot slot, uint64_t number) { put(slot, constant(number, width_of(slot))); }

  /// The slot's number, with an assumption if it comes from before the block. Nothing if the block
  /// computes it.
  std::optional<uint64_t> assume(Slot slot);
  /// The same for a flag, but the assumption is made only if a result of `from_flags` needs it.
  std::optional<uint64_t> assume_flag(Slot slot);
  /// Whatever is computed from the flags must pass through here. If it turns out to be dead, so are the
  /// assumption and the Puts that it stands on.
  Expr from_flags(Expr value);
  /// Whether `value` is what `from_flags` made of that slot as it stands.
  bool is_unchanged_flag(Slot slot, Expr value) const;

  Expr load(Expr address, unsigned width);
  void store(Expr address, Expr value);
  Expr ticks();
  /// The condition, which at run time is never symbolic.
  Expr decided(Expr condition);
  void exit_if(Expr condition, Expr target, Jump jump);
  /// Leaves with the Puts so far, in an instruction that otherwise goes on to do more.
  void exit_early(Expr condition, Expr target, Jump jump);
  void exit(Expr target, Jump jump);

private:
  Expr append(const Instruction& instruction);
  Expr shared(const Instruction& instruction);
  void note_stop() { atomic_ = atomic_ && !committed_; }
  void commit();

  std::vector<uint8_t> slot_widths_;
  SlotSet flags_;
  std::span<const uint64_t> entry_;
  std::vector<Instruction> code_;
  std::vector<Ref> scratch_;

  std::array<Ref, max_slots> values_{};
  /// For each pending slot, what it held before the instruction, if that has a value in the block.
  std::array<std::optional<Ref>, max_slots> earlier_values_{};
  SlotSet valued_, written_, pending_, assumed_, assumed_flags_;
  size_t instruction_start_ = 0;
  bool committed_ = false, atomic_ = true;

  /// Places by hash. An entry is checked against `code_` when it is used, so none needs clearing.
  std::array<Ref, 4096> recent_{};
};

inline std::optional<uint64_t> Expr::known() const {
  const Instruction& instruction = (*builder)[ref];
  return instruction.code == Code::Constant ? std::optional(instruction.number()) : std::nullopt;
}

inline Expr Expr::like(uint64_t number) const { return builder->constant(number, width); }

} // namespace clew::ir
