#include "cpu/jit/plan.h"

#include "base/bits.h"
#include "cpu/access_tape.h"
#include "memory/page.h"

#include <algorithm>

namespace clew::jit {
namespace {

using ir::Code;

/// A wider group would more often lie in two pages.
constexpr int32_t widest_group = 256;

constexpr auto is_access = AccessTape::is_access;

} // namespace

Plan::Plan(const ir::Block& planned, const SlotSet& flags, bool flags_die, bool groups_accesses,
           AccessTape* access_tape)
    : block(planned), tape(access_tape), steps(planned.code.size()) {
  for (unsigned place = 0; place < block.code.size(); ++place) {
    const ir::Instruction& at = block.code[place];
    const bool is_alias = at.code == Code::Decide || (at.code == Code::Extract && at.detail == 0) ||
                          (at.code == Code::ZeroExtend && !is_dirty(at.a));
    steps[place].root = is_alias ? steps[at.a].root : place;
    if (is_access(at)) join_group(place, groups_accesses);
  }
  for (const Group& group : groups) steps.push_back({.is_live = true, .last_use = group.members.back()});
  find_live_code(flags, flags_die);
}

void Plan::join_group(unsigned place, bool may_share) {
  const ir::Instruction &access = block.code[place], &address = block.code[access.a];
  Group alone{.base = access.a};
  if (address.code == Code::Constant) {
    alone = {.page = page_of(address.number()),
             .low = static_cast<int32_t>(offset_in_page(address.number()))};
  } else if (address.code == Code::Add && block.code[address.b].code == Code::Constant) {
    // A sum that wraps around at 32 bits misses the TLB, so small offsets can be added at 64.
    const int64_t offset = to_signed(block.code[address.b].number(), address.width);
    if (offset > -0x8000 && offset < 0x8000) alone = {.base = address.a, .low = static_cast<int32_t>(offset)};
  }
  alone.high = alone.low + access.width / 8;
  auto group = std::ranges::find_if(groups, [&](const Group& other) {
    const int32_t low = std::min(other.low, alone.low), high = std::max(other.high, alone.high);
    return may_share && other.base == alone.base && other.page == alone.page &&
           (alone.base ? high - low <= widest_group : high <= int{page_size});
  });
  if (group == groups.end()) group = groups.insert(group, alone);
  group->low = std::min(group->low, alone.low);
  group->high = std::max(group->high, alone.high);
  group->writes = group->writes || access.code == Code::Store;
  group->members.push_back(place);
  steps[place].group = group - groups.begin();
  steps[place].offset = alone.low;
}

void Plan::use(ir::Ref ref, unsigned place) {
  Step& root = steps[steps[ref].root];
  root.is_live = true;
  root.last_use = std::max(root.last_use, place);
}

void Plan::use_operands(unsigned place) {
  const ir::Instruction& at = block.code[place];
  if (is_access(at)) {
    if (const std::optional<ir::Ref> base = groups[steps[place].group].base;
        base && (leads_group(place) || tape))
      use(*base, place);
  } else if ((at.code == Code::ExitIf || at.code == Code::Ite) && is_comparison(at.a)) {
    use(block.code[at.a].a, place);
    use(block.code[at.a].b, place);
  } else if (at.arity > 0) {
    use(at.a, place);
  }
  if (at.arity > 1) use(at.b, place);
  if (at.arity > 2) use(at.c, place);
}

void Plan::find_live_code(const SlotSet& flags, bool flags_die) {
  const SlotSet dead_at_exits = flags_die ? flags : SlotSet{};
  SlotSet overwritten = dead_at_exits;
  bool may_resume = false;
  std::vector<ValueId> destined; ///< the values with a destination that are still to come
  const auto forget_destinations = [&](auto&& is_spoilt) {
    std::erase_if(destined, [&](ValueId value) {
      return is_spoilt(steps[value]) && (steps[value].destination.reset(), true);
    });
  };
  for (unsigned place = block.code.size(); place-- > 0;) {
    const ir::Instruction& at = block.code[place];
    Step& step = steps[place];
    std::erase(destined, place);
    if (at.code == Code::Put) {
      step.is_live = !overwritten.contains(at.detail) ||
                     (may_resume && std::ranges::count(block.resume_puts, place) != 0);
      overwritten.insert(at.detail);
    } else if (at.code > Code::Put && at.code != Code::Decide) {
      step.is_live = true;
    }
    if (!step.is_live) continue;
    use_operands(place);
    if (at.code == Code::Put) {
      forget_destinations([&](const Step& value) { return value.destination == at.detail; });
      if (is_dirty(at.a) || flags.contains(at.detail)) continue;
      steps[steps[at.a].root].destination = at.detail;
      destined.push_back(steps[at.a].root);
    } else if (at.code == Code::ExitIf || (is_access(at) && leads_group(place))) {
      const bool leaves = at.code == Code::ExitIf && at.jump() <= ir::Jump::Breakpoint;
      overwritten = overwritten & (leaves ? dead_at_exits : flags);
      may_resume = may_resume || !leaves;
      forget_destinations([](const Step&) { return true; });
    }
  }
}

} // namespace clew::jit
