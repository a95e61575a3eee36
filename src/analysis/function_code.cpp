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

/// The blocks from the pc on, each once, as its user leads from one to the next.
class BlockWalk {
public:
  BlockWalk(Machine& machine, size_t most_blocks)
      : open{machine.pc()}, machine_(machine), most_blocks_(most_blocks) {}

  /// Null at the end.
  const ir::Block* next() {
    while (!open.empty()) {
      const uint64_t address = open.front();
      open.pop_front();
      if (!seen_.insert(address).second) continue;
      if (const ir::Block* block = seen_.size() <= most_blocks_ ? block_at(machine_, address) : nullptr)
        return block;
      is_whole = false;
    }
    return nullptr;
  }
  auto exits_of(const ir::Block& block) const {
    return effects_of(block, {}, machine_.memory(), machine_.arch()).exits;
  }

  std::deque<uint64_t> open;
  bool is_whole = true; ///< whether nothing was passed over

private:
  Machine& machine_;
  size_t most_blocks_;
  std::set<uint64_t> seen_;
};

uint64_t end_of(const ir::Block& block) { return block.address + block.bytes.size(); }

} // namespace

uint64_t popped_by_code(Machine& machine) {
  if (machine.arch().id != ArchId::X86) return 0;
  BlockWalk walk(machine, 4096);
  while (const ir::Block* block = walk.next())
    for (const BlockExit& exit : walk.exits_of(*block)) {
      if (exit.jump == ir::Jump::Return) return operand_of_return(*block);
      // What follows a call comes last, since that is another function if the call never returns.
      if (exit.jump == ir::Jump::Call || exit.jump == ir::Jump::SystemCall)
        walk.open.push_back(end_of(*block));
      else if (exit.jump == ir::Jump::Plain && exit.target)
        walk.open.push_front(*exit.target);
    }
  return 0;
}

Clobbers clobbered_by_code(Machine& machine) {
  SlotSet written;
  BlockWalk walk(machine, 256);
  while (const ir::Block* block = walk.next()) {
    written = written | block->writes;
    for (const BlockExit& exit : walk.exits_of(*block)) {
      const bool is_call = exit.jump == ir::Jump::Call, goes_on = is_call || exit.jump == ir::Jump::Plain;
      if (is_call) walk.open.push_back(end_of(*block));
      if (goes_on && exit.target && (!is_call || walk.is_whole))
        walk.open.push_back(*exit.target);
      else if (goes_on || exit.jump == ir::Jump::SystemCall || exit.jump == ir::Jump::Unsupported)
        walk.is_whole = false;
    }
  }
  return {.seen = written, .are_all_seen = walk.is_whole};
}

} // namespace clew
