#include "os/firmware/idle_loops.h"

#include "os/input/numbers.h"

namespace clew {
namespace {

using ir::Code;

/// The state's component: when it was last at the head of such a loop.
struct LastRound {
  uint64_t pc = 0;
  uint64_t instructions = 0;
  size_t reads = 0;
  auto fields() { return std::tie(pc, instructions, reads); }
};

/// Whether the block ends in a jump to its own start, and no round depends on the one before. A flag may, if
/// nothing else uses it: that is how one looks which an instruction leaves alone.
bool is_idle_loop(const ir::Block& block, const Arch& arch) {
  std::vector<bool> is_carried(block.code.size());
  bool loops = false, has_left = false;
  for (size_t place = 0; place < block.code.size(); ++place) {
    const ir::Instruction& at = block.code[place];
    const ir::Ref operands[] = {at.a, at.b, at.c};
    is_carried[place] =
        (at.code == Code::Get && block.writes.contains(at.detail)) ||
        std::any_of(operands, operands + at.arity, [&](ir::Ref ref) { return is_carried[ref]; });
    const bool is_exit = at.code == Code::Exit || at.code == Code::ExitIf;
    const bool has_effect =
        is_exit || at.code == Code::Load || (at.code == Code::Put && !arch.flags.contains(at.detail));
    if (at.code == Code::Store || at.code == Code::Ticks || (has_effect && is_carried[place]) ||
        (at.code == Code::Mark && has_left))
      return false;
    if (!is_exit || at.jump() != ir::Jump::Plain) continue;
    const ir::Instruction& target = block.code[at.code == Code::Exit ? at.a : at.b];
    has_left = true;
    loops = loops || (target.code == Code::Constant &&
                      arch.code_address(target.number()) == arch.code_address(block.address));
  }
  return loops;
}

} // namespace

void IdleLoops::on_new_code(Machine& machine, Arrival /*arrival*/) {
  const ir::Block* block = machine.block_at_pc();
  if (!block || !is_idle_loop(*block, machine.arch())) return;
  const std::lock_guard lock(mutex_);
  if (!hooked_.insert(machine.pc()).second) return;
  const bool loads = std::ranges::count(block->code, Code::Load, &ir::Instruction::code) != 0;
  hooks_.add({machine.pc(), [this, block, loads](Machine& running) {
                const DrawnNumbers& device = drawn_numbers(running, {InputId::Kind::Device});
                const LastRound now{running.pc(), running.state().instructions, device.count()};
                const LastRound last = std::exchange(running.state().components.edit<LastRound>(), now);
                if (last.pc != now.pc || now.instructions - last.instructions != block->guest_instructions)
                  return;
                const bool polls = last.reads != now.reads;
                if ((polls && device.kind != NumberInput::Kind::Symbolic) ||
                    running.block_at_pc()->bytes != block->bytes)
                  return;
                if (loads && !polls && device.kind == NumberInput::Kind::Symbolic && !sees_interrupts_)
                  running.report({Caveat::Kind::Gap,
                                  "the firmware waits for memory to change, as an interrupt might do",
                                  "mark that memory with --device, or --skip the wait"});
                running.end({Ending::Kind::Stuck, {}, loads ? "it waits for ever" : "it loops for ever"});
              }});
}

} // namespace clew
