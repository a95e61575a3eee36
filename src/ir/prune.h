// The last passes over a block.
#pragma once

#include "ir/block.h"

#include <span>

namespace clew::ir {

/// Whether a guest instruction that leaves by `jump` must leave everything as it was.
constexpr bool has_no_effect(Jump jump) { return jump > Jump::Breakpoint; }

/// Whether execution can stop at `instruction`, to resume at its Mark.
inline bool can_stop(const Instruction& instruction) {

  return instruction.code == Code::Load || instruction.code == Code::Store ||
         instruction.code == Code::Decide ||
         (instruction.code == Code::ExitIf && has_no_effect(instruction.jump()));
}

/// Stands for `value` until `prune` removes it, and says that the guest read the flags to get it.
constexpr Instruction flag_use(Ref value, uint8_t width) {
  return {.code = Code::Get, .width = width, .arity = 1, .a = value};
}

constexpr bool is_flag_use(const Instruction& instruction) {
  return instruction.code == Code::Get && instruction.arity == 1;
}

/// Sets `block.code` to what is live in `draft`, and `block.resume_puts`. Returns whether that code uses
/// the flags from before the block.
bool prune(std::span<const Instruction> draft, const SlotSet& flags, std::vector<Ref>& scratch, Block& block);

/// Derives the block's sets of slots from its code and assumptions.
void summarise(Block& block);

} // namespace clew::ir
