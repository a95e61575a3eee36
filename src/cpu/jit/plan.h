#pragma once

#include "arch/arch.h"
#include "ir/block.h"

#include <optional>

namespace clew {
class AccessTape;
}

namespace clew::jit {

/// What the compiler works out about a block before it emits anything.
struct Plan {
  /// An IR instruction by its place, or after those, a group's host address.
  using ValueId = uint32_t;

  struct Step {
    bool is_live = false;
    /// The value that holds these bits: cutting and zero-extending mostly need no code.
    ValueId root = 0;
    unsigned last_use = 0;
    /// The slot that the value will be put in before anything can see the slot's old value.
    std::optional<Slot> destination;
    unsigned group = 0; ///< of a load or store
    int32_t offset = 0; ///< from its group's base
  };

  /// Accesses at small offsets from one base. The first looks up the page for all of them.
  struct Group {
    std::optional<ir::Ref> base;
    uint64_t page = 0; ///< the base, if that is a constant
    int32_t low = 0, high = 0;
    bool writes = false;
    std::vector<ir::Ref> members;
  };

  Plan(const ir::Block& planned, const SlotSet& flags, bool flags_die, bool groups_accesses,
       AccessTape* access_tape);

  ValueId host_address_of(unsigned group) const { return block.code.size() + group; }
  bool leads_group(unsigned place) const { return groups[steps[place].group].members[0] == place; }
  /// Whether the root has bits above the value's own.
  bool is_dirty(ir::Ref ref) const { return block.code[steps[ref].root].width > block.code[ref].width; }
  /// A comparison is made anew by each jump or choice that depends on it.
  bool is_comparison(ir::Ref ref) const {
    return block.code[ref].is_operation() && info(block.code[ref].operation().op).shape == Shape::Compare;
  }

  const ir::Block& block;
  AccessTape* tape; ///< if there is one that needs each address
  std::vector<Step> steps;
  std::vector<Group> groups;

private:
  void join_group(unsigned place, bool may_share);
  void use(ir::Ref ref, unsigned place);
  void use_operands(unsigned place);
  void find_live_code(const SlotSet& flags, bool flags_die);
};

} // namespace clew::jit
