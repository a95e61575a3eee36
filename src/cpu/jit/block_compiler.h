#pragma once

#include "cpu/jit/assembler.h"
#include "cpu/jit/plan.h"

namespace clew::jit {

/// A jump to a guest address. Until it is aimed at code for that address, it leaves generated code.
struct Link {
  uint64_t target;
  uint8_t* jump;
};

struct CompiledBlock {
  const uint8_t* entry;
  uint8_t* body; ///< past the check of its assumptions; its first five bytes may be overwritten
  std::vector<Link> mismatches; ///< taken if an assumption does not hold
  std::vector<Link> links;
};

/// Appends the block's exit points to `exits`. With `guards_slots`, it retreats if it would touch a
/// slot that is in `Data::symbolic`. With a `piece`, it writes that number to `Data::pieces`.
CompiledBlock compile_block(Assembler& code, const Plan& plan, Translation& translation, const Tlb& tlb,
                            bool guards_slots, std::optional<uint32_t> piece, std::vector<ExitPoint>& exits);

} // namespace clew::jit
