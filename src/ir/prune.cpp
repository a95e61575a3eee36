#include "ir/prune.h"

namespace clew::ir {
namespace {

enum Fate : Ref { Dead, Live, LiveForResuming };

bool has_effect(const Instruction& instruction) {
  return instruction.code >= Code::Put && instruction.code != Code::Ticks && instruction.code != Code::Decide;
}

/// What the code from some place on needs of the slots. It is fed a block from its end to its start.
class Demand {
public:
  explicit Demand(const SlotSet& flags) : flags_(flags) {}

  bool uses_flags() const { return !used_flags_.empty(); }

  Fate of_put(Slot slot) {
    const Fate fate = resumed_flags_.contains(slot) ? LiveForResuming
                      : overwritten_.contains(slot) ? Dead
                                                    : Live;
    overwritten_.insert(slot);
    used_flags_.erase(slot);
    resumed_flags_.erase(slot);
    return fate;
  }

  void pass(const Instruction& live) {
    if (can_stop(live)) {
      stops_ = true;
    } else if (live.code == Code::ExitIf) {
      overwritten_ = {};
    } else if (is_flag_use(live)) {
      used_flags_ = flags_;
    } else if (live.code == Code::Mark && stops_) {
      overwritten_ = overwritten_ & flags_;
      resumed_flags_ = used_flags_;
      stops_ = false;
    }
  }

private:
  SlotSet flags_, overwritten_, used_flags_;
  SlotSet resumed_flags_; ///< those used after a place where execution may resume
  bool stops_ = false;    ///< in the current guest instruction
};

/// Returns how many instructions are left.
size_t decide_fates(std::span<const Instruction> draft, Demand& demand, std::vector<Ref>& fates) {
  fates.assign(draft.size(), Dead);
  size_t left = 0;
  for (size_t place = draft.size(); place-- > 0;) {
    const Instruction& instruction = draft[place];
    if (instruction.code == Code::Put)
      fates[place] = demand.of_put(instruction.detail);
    else if (has_effect(instruction))
      fates[place] = Live;
    if (fates[place] == Dead) continue;
    demand.pass(instruction);
    left += is_flag_use(instruction) ? 0 : 1;
    if (instruction.arity > 0) fates[instruction.a] = Live;
    if (instruction.arity > 1) fates[instruction.b] = Live;
    if (instruction.arity > 2) fates[instruction.c] = Live;
  }
  return left;
}

} // namespace

bool prune(std::span<const Instruction> draft, const SlotSet& flags, std::vector<Ref>& scratch,
           Block& block) {
  Demand demand(flags);
  block.code.reserve(decide_fates(draft, demand, scratch));

  // Each instruction's fate gives way to its new place.
  for (size_t place = 0; place < draft.size(); ++place) {
    if (scratch[place] == Dead) continue;
    const auto new_place = static_cast<Ref>(block.code.size());
    if (scratch[place] == LiveForResuming) block.resume_puts.push_back(new_place);
    Instruction instruction = draft[place];
    if (instruction.arity > 0) instruction.a = scratch[instruction.a];
    if (instruction.arity > 1) instruction.b = scratch[instruction.b];
    if (instruction.arity > 2) instruction.c = scratch[instruction.c];
    scratch[place] = is_flag_use(instruction) ? instruction.a : new_place;
    if (!is_flag_use(instruction)) block.code.push_back(instruction);
  }
  return demand.uses_flags();
}

void summarise(Block& block) {
  block.reads = block.writes = block.kills = {};
  block.guest_instructions = 0;
  for (const Assumption& assumption : block.assumptions) block.reads.insert(assumption.slot);
  bool may_have_left = false;
  for (const Instruction& instruction : block.code) {
    switch (instruction.code) {
    case Code::Mark: ++block.guest_instructions; break;
    case Code::Get: block.reads.insert(instruction.detail); break;
    case Code::Put:
      block.writes.insert(instruction.detail);
      if (!may_have_left) block.kills.insert(instruction.detail);
      break;
    case Code::ExitIf: may_have_left = may_have_left || !has_no_effect(instruction.jump()); break;
    default: break;
    }
  }
}

} // namespace clew::ir
