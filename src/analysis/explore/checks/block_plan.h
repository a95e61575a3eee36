#pragma once

#include "analysis/explore/checks/call_stack.h"
#include "analysis/explore/checks/code_map.h"
#include "analysis/explore/explore.h"

namespace clew {

/// What the checks need to know of a block, and which of its instructions they see.
struct BlockPlan {
  BlockPlan(const ir::Block& planned, const Arch& arch, const CodeMap& code, const Checks& checks);

  /// One of the values that are added to make an address.
  struct Addend {
    ir::Ref ref = 0;
    PointerCell cell;
  };
  struct Step {
    enum class Kind : uint8_t { Access, SaveLink, Division, FloatDivision, Branch };
    Kind kind = Kind::Access;
    ir::Ref operand = 0; ///< the divisor, or the condition
    std::vector<Addend> addends;
    uint64_t constant = 0;
    uint8_t constants = 0; ///< that it is the sum of
    uint8_t ordinal = 0;   ///< among the accesses of its instruction
  };
  const Step& step_at(unsigned place) const {
    return std::ranges::lower_bound(steps_, place, {}, &PlacedStep::first)->second;
  }
  /// Whether the block puts anything there but a pointer that has moved.
  bool replaces(PointerCell cell) const;

  const ir::Block& block;
  CodeMap::Owner owner;
  const FrameLayout* frame = nullptr;
  std::optional<Slot> frame_pointer; ///< where the function is known to have one
  std::vector<uint8_t> marks;        ///< empty if there are no steps
  /// Whether it may run unseen. That ends once a call or a return is seen to lead to it.
  bool is_simple = true;
  /// How far a load of a word may go past its object, since it may be part of an inlined string function.
  uint64_t word_slack = 0;

private:
  using PlacedStep = std::pair<unsigned, Step>;

  void mark(unsigned place, Step step);
  void split(ir::Ref sum, Step& step, unsigned depth) const;
  PointerCell cell_of(ir::Ref value) const;
  PointerCell cell_at(ir::Ref address) const;
  bool moves(ir::Ref value, PointerCell cell) const;
  void plan_access(unsigned place, uint8_t ordinal, const Arch& arch);
  void note_exposure(ir::Ref value, const Arch& arch, const CodeMap& code) const;
  void plan_division(unsigned place, unsigned mark_place);

  std::vector<PlacedStep> steps_; ///< in order
  SlotSet replaced_slots_, written_slots_;
  std::vector<PointerCell> replaced_cells_;
};

} // namespace clew
