#include "analysis/function_code.h"

#include "cpu/constant_flow.h"
#include "os/stand_ins/stand_ins.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <set>

namespace clew {
namespace {

/// The operand of the `ret` that ends the block.
uint64_t operand_of_return(const ir::Block& block) {
  constexpr char return_and_pop = '\xc2';
  const size_t start =
      std::ranges::find(block.code | std::views::reverse, ir::Code::Mark, &ir::Instruction::code)->detail;
  const size_t size = block.bytes.size();
  if (size - start < 3 || block.bytes[size - 3] != return_and_pop) return 0;
  return static_cast<uint8_t>(block.bytes[size - 2]) | static_cast<uint8_t>(block.bytes[size - 1]) << 8;
}

/// Null where there is no code, or only a stand-in.
const ir::Block* block_at(Machine& machine, uint64_t address) {
  const Mapping* mapping = machine.memory().mappings().find(address);
  if (!mapping || mapping->name == stand_ins_name) return nullptr;
  const uint64_t pc = machine.pc();
  machine.jump(address);
  const ir::Block* block = machine.block_at_pc();
  machine.jump(pc);
  return block;
}

} // namespace

uint64_t popped_by_code(Machine& machine) {
  constexpr size_t most_blocks = 4096;
  if (machine.arch().id != ArchId::X86) return 0;
  std::set<uint64_t> seen;
  for (std::deque open{machine.pc()}; !open.empty() && seen.size() < most_blocks;) {
    const uint64_t address = open.front();
    open.pop_front();
    const ir::Block* block = seen.insert(address).second ? block_at(machine, address) : nullptr;
    if (!block) continue;
    for (const BlockExit& exit : effects_of(*block, {}, machine.memory(), machine.arch()).exits) {
      if (exit.jump == ir::Jump::Return) return operand_of_return(*block);
      // What follows a call comes last, since that is another function if the call never returns.
      if (exit.jump == ir::Jump::Call || exit.jump == ir::Jump::SystemCall)
        open.push_back(address + block->bytes.size());
      else if (exit.jump == ir::Jump::Plain && exit.target)
        open.push_front(*exit.target);
    }
  }
  return 0;
}

Clobbers clobbered_by_code(Machine& machine) {
  constexpr size_t most_blocks = 256;
  Clobbers clobbers;
  std::set<uint64_t> seen;
  for (std::deque open{machine.pc()}; !open.empty(); open.pop_front()) {
    const uint64_t address = open.front();
    if (!seen.insert(address).second) continue;
    const ir::Block* block = seen.size() <= most_blocks ? block_at(machine, address) : nullptr;
    clobbers.are_all_seen = clobbers.are_all_seen && block;
    if (!block) continue;
    clobbers.seen = clobbers.seen | block->writes;
    for (const BlockExit& exit : effects_of(*block, {}, machine.memory(), machine.arch()).exits) {
      const bool is_call = exit.jump == ir::Jump::Call, goes_on = is_call || exit.jump == ir::Jump::Plain;
      if (is_call) open.push_back(address + block->bytes.size());
      if (goes_on && exit.target && (!is_call || clobbers.are_all_seen))
        open.push_back(*exit.target);
      else if (goes_on || exit.jump == ir::Jump::SystemCall || exit.jump == ir::Jump::Unsupported)
        clobbers.are_all_seen = false;
    }
  }
  return clobbers;
}

} // namespace clew
