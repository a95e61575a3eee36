#include "os/firmware/idle_loops.h"

#include "os/input/numbers.h"

#include <map>

namespace clew {
namespace {

using ir::Code;

/// Blocks of which each can jump to the next, and the last to the first.
using Cycle = std::vector<const ir::Block*>;

struct IdleLoop {
  Cycle blocks;
  /// What a round may change after it could have left. It is like the one before only if these are the same.
  SlotSet late_writes;
};

/// How far a path has followed a loop since it was at its head.
struct Round {
  size_t blocks = 0;
  uint64_t instructions = 0; ///< at the start of the last of them
  size_t reads = 0;          ///< of devices, likewise
  bool polls = false, reads_memory = false;
  std::vector<Value> late_values;
  auto fields() { return std::tie(blocks, instructions, reads, polls, reads_memory, late_values); }
};

/// The state's component.
struct Rounds {
  std::map<uint64_t, Round> by_head;
  auto fields() { return std::tie(by_head); }
};

bool is_exit(const ir::Instruction& at) { return at.code == Code::Exit || at.code == Code::ExitIf; }

bool has(const ir::Block& block, Code code) {
  return std::ranges::count(block.code, code, &ir::Instruction::code) != 0;
}

/// The known targets of the block's last instruction. None if an earlier one can do more than skip itself.
std::vector<uint64_t> successors(const ir::Block& block) {
  std::vector<uint64_t> targets;
  for (const ir::Instruction& at : block.code) {
    if (at.code == Code::Mark) {
      std::erase(targets, block.address + at.detail);
      if (!targets.empty()) return {};
    }
    if (!is_exit(at) || at.jump() != ir::Jump::Plain) continue;
    const ir::Instruction& target = block.code[at.code == Code::Exit ? at.a : at.b];
    if (target.code == Code::Constant) targets.push_back(target.number());
  }
  return targets;
}

/// Nothing if a round depends on the one before. A flag may, if nothing else uses it: that is how one looks
/// which an instruction leaves alone.
std::optional<IdleLoop> as_idle_loop(const Cycle& cycle, const Arch& arch) {
  SlotSet carried;
  for (const ir::Block* block : cycle) carried = carried | block->writes;
  IdleLoop loop{cycle, carried - cycle[0]->writes};
  for (const ir::Block* block : cycle) {
    std::vector<bool> is_carried(block->code.size());
    for (size_t place = 0; place < block->code.size(); ++place) {
      const ir::Instruction& at = block->code[place];
      const ir::Ref operands[] = {at.a, at.b, at.c};
      is_carried[place] =
          (at.code == Code::Get && carried.contains(at.detail)) ||
          std::any_of(operands, operands + at.arity, [&](ir::Ref ref) { return is_carried[ref]; });
      const bool has_effect =
          is_exit(at) || at.code == Code::Load || (at.code == Code::Put && !arch.flags.contains(at.detail));
      if (has_effect && is_carried[place]) return std::nullopt;
      if (at.code == Code::Put) is_carried[place] ? carried.insert(at.detail) : carried.erase(at.detail);
    }
  }
  return loop;
}

/// Looks for an idle loop that starts at the pc, and leaves the state as it was.
class LoopFinder {
public:
  explicit LoopFinder(Machine& machine) : machine_(machine) {}

  std::optional<IdleLoop> find() {
    const ir::Block* block = blocks_left_-- > 0 ? machine_.block_at_pc() : nullptr;
    if (!block || has(*block, Code::Store) || has(*block, Code::Ticks)) return std::nullopt;
    cycle_.push_back(block);
    std::vector<uint64_t> targets = successors(*block);
    // A loop's own code mostly lies before that which follows it.
    std::ranges::sort(targets);
    std::optional<IdleLoop> loop;
    for (const uint64_t target : targets) {
      if (target == cycle_[0]->address)
        loop = as_idle_loop(cycle_, machine_.arch());
      else if (std::ranges::count(cycle_, target, &ir::Block::address) == 0)
        loop = find_after(*block, target);
      if (loop) break;
    }
    cycle_.pop_back();
    return loop;
  }

private:
  std::optional<IdleLoop> find_after(const ir::Block& block, uint64_t target) {
    Thread before = machine_.state().thread();
    // The next block is lifted for the modes that this one sets.
    for (const ir::Instruction& at : block.code)
      if (at.code == Code::Put && block.code[at.a].code == Code::Constant)
        machine_.registers().set(at.detail, block.code[at.a].number());
    machine_.jump(target);
    std::optional<IdleLoop> loop = find();
    machine_.state().thread() = std::move(before);
    return loop;
  }

  Machine& machine_;
  Cycle cycle_;
  int blocks_left_ = 24;
};

std::vector<Value> late_values(Machine& machine, const IdleLoop& loop) {
  std::vector<Value> values;
  loop.late_writes.for_each([&](Slot slot) { values.push_back(machine.registers().get(slot)); });
  return values;
}

/// The condition that `block`, if it were given the newest read of a device, would come to the pc with the
/// registers as they are.
Value would_arrive(Machine& machine, const ir::Block& block, const DrawnNumbers::Draw& newest) {
  Registers registers = machine.registers();
  std::vector<Value> values(block.code.size());
  Value stays = Value::truth(true), arrives = Value::truth(false);
  for (size_t place = 0; place < block.code.size(); ++place) {
    const ir::Instruction& at = block.code[place];
    if (at.code == Code::Constant) {
      values[place] = Value(at.number(), at.width);
    } else if (at.is_operation()) {
      values[place] = apply(at.operation(), values[at.a], at.arity > 1 ? values[at.b] : Value(),
                            at.arity > 2 ? values[at.c] : Value());
    } else if (at.code == Code::Get) {
      values[place] = registers.get(at.detail);
    } else if (at.code == Code::Put) {
      registers.set(at.detail, values[at.a]);
    } else if (at.code == Code::Load && values[at.a].is(newest.address) && at.width == newest.value.width()) {
      values[place] = machine.in_byte_order(newest.value);
    } else if (is_exit(at)) {
      const Value taken = at.code == Code::Exit ? Value::truth(true) : values[at.a];
      Value is_same = eq(values[at.code == Code::Exit ? at.a : at.b], machine.pc());
      block.writes.for_each(
          [&](Slot slot) { is_same = is_same & eq(registers.get(slot), machine.registers().get(slot)); });
      if (at.jump() == ir::Jump::Plain) arrives = arrives | (stays & taken & is_same);
      stays = stays & ~taken;
    } else if (at.code != Code::Mark) {
      break;
    }
  }
  return arrives;
}

/// The path is where the loop's first block can leave to. If it has come from a later copy of an unrolled
/// test, the path that left at the first stands for it.
void leave(Machine& machine, const IdleLoop& loop) {
  constexpr uint64_t most_conflicts = 100;
  State& state = machine.state();
  const uint64_t head = loop.blocks[0]->address, here = machine.pc();
  const Rounds* rounds = state.components.find<Rounds>();
  if (!rounds || !rounds->by_head.contains(head)) return;
  const Round round = std::move(state.components.edit<Rounds>().by_head.extract(head).mapped());
  const DrawnNumbers& device = drawn_numbers(machine, {InputId::Kind::Device});
  if (round.blocks < 2 || device.kind != NumberInput::Kind::Symbolic || device.count() == 0 ||
      state.instructions - round.instructions != loop.blocks[round.blocks - 1]->guest_instructions ||
      round.late_values != late_values(machine, loop))
    return;
  machine.jump(head);
  const ir::Block* first = machine.block_at_pc();
  machine.jump(here);
  if (!first || first->bytes != loop.blocks[0]->bytes) return;
  const Value differs = ~would_arrive(machine, *first, device.at(device.count() - 1));
  PathCondition trial = state.path;
  if (machine.solver().assume(trial, differs, most_conflicts) == Verdict::Unsat)
    machine.end({Ending::Kind::Stuck, {}, "it waits for a device"});
}

/// The path is at the start of that block of the loop.
void follow(Machine& machine, const IdleLoop& loop, size_t index) {
  const DrawnNumbers& device = drawn_numbers(machine, {InputId::Kind::Device});
  const uint64_t now = machine.state().instructions;
  Round& round = machine.state().components.edit<Rounds>().by_head[loop.blocks[0]->address];
  if (round.blocks == index + 1 && round.instructions == now) return;
  const size_t before = index == 0 ? loop.blocks.size() : index;
  const ir::Block& last = *loop.blocks[before - 1];
  const bool has_followed = round.blocks == before && now - round.instructions == last.guest_instructions &&
                            machine.block_at_pc() &&
                            machine.block_at_pc()->bytes == loop.blocks[index]->bytes;
  const bool has_polled = std::exchange(round.reads, device.count()) != device.count();
  round.polls |= has_polled;
  round.reads_memory |= !has_polled && has(last, Code::Load);
  round.instructions = now;
  round.blocks = has_followed ? index + 1 : 0;
  if (index != 0) return;

  Round next{.blocks = 1, .instructions = now, .reads = round.reads};
  next.late_values = late_values(machine, loop);
  const bool is_same = has_followed && next.late_values == round.late_values;
  const Round done = std::exchange(round, std::move(next));
  const bool is_symbolic = device.kind == NumberInput::Kind::Symbolic;
  if (!is_same || (done.polls && !is_symbolic)) return;
  if (done.reads_memory && is_symbolic)
    machine.report({Caveat::Kind::Gap,
                    "the firmware waits for memory to change, as an interrupt or DMA might do",
                    "mark that memory with --device, or --skip the wait"});
  machine.end(
      {Ending::Kind::Stuck, {}, done.polls || done.reads_memory ? "it waits for ever" : "it loops for ever"});
}

} // namespace

void IdleLoops::on_new_code(Machine& machine, Arrival /*arrival*/) {
  const std::optional<IdleLoop> found = LoopFinder(machine).find();
  if (!found) return;
  const std::lock_guard lock(mutex_);
  if (!hooked_.insert(machine.pc()).second) return;
  const auto loop = std::make_shared<const IdleLoop>(*found);
  for (size_t index = 0; index < loop->blocks.size(); ++index)
    hooks_.add(
        {loop->blocks[index]->address, [loop, index](Machine& running) { follow(running, *loop, index); }});
  if (loop->blocks.size() == 1) return;
  for (const uint64_t target : successors(*loop->blocks[0]))
    if (std::ranges::count(loop->blocks, target, &ir::Block::address) == 0)
      hooks_.add({target, [loop](Machine& running) { leave(running, *loop); }});
}

} // namespace clew
