// The ways in which a path splits.
#include "cpu/bus.h"
#include "cpu/fault_origin.h"
#include "cpu/follower.h"
#include "cpu/machine_parts.h"
#include "op/evaluate.h"
#include "term/rule.h"

#include <algorithm>

namespace clew {
namespace {

/// What `prefer` may spend before it leaves the question to the scheduler.
constexpr uint64_t preference_conflicts = 500;
/// A value with more possibilities than this is not worth going through before other work.
constexpr size_t few_values = 256, few_for_steward = 8;

/// A chain `c ? j : d ? k : ...` on several variables, that `value` is computed from.
std::optional<Part> find_search(Part value, unsigned depth) {
  if (value.is_concrete() || value.term()->sole_variable) return std::nullopt;
  if (value.is(Op::Ite) && value[1].is_concrete() && value[2].is(Op::Ite) && value[2][1].is_concrete())
    return value;
  // What is only a byte wide is data, such as a character that indexes a table.
  if (depth == 0 || value.width() <= 8 || value.is_lookup()) return std::nullopt;
  for (unsigned i = value.is(Op::Ite) ? 1 : 0; i < value.term()->arity; ++i)
    if (const std::optional<Part> found = find_search(value[i], depth - 1)) return found;
  return std::nullopt;
}

/// What a word held before a copy of symbolic length that may have reached it. Nothing for any other value.
std::optional<uint64_t> overwritten_number(Part value, bool& is_guarded, unsigned depth) {
  if (value.is_concrete()) return value.number();
  if (depth-- == 0) return std::nullopt;
  if (value.is(Op::Ite) && value.width() == 8)
    return is_guarded = true, overwritten_number(value[2], is_guarded, depth);
  if (!value.is(Op::Concat) && !value.is(Op::ZeroExtend) && !value.is(Op::Add)) return std::nullopt;
  const auto first = overwritten_number(value[0], is_guarded, depth);
  const auto second = !first                     ? first
                      : value.term()->arity == 1 ? 0
                                                 : overwritten_number(value[1], is_guarded, depth);
  return second ? std::optional(evaluate(value.term()->operation, *first, *second)) : std::nullopt;
}

/// A hash of the addresses of known blocks near the top of the stack. Firmware reads all its input through a
/// few functions, so only their callers tell one stage from another. Its small frames hold few stale ones.
uint64_t callers_of(Machine& machine, CodeCache& cache) {
  constexpr uint64_t deepest = 48;
  const Arch& arch = machine.arch();
  const AddressSpace& memory = machine.memory();
  const Mapping* code = memory.mappings().find(machine.pc());
  uint64_t hash = 0;
  const auto add = [&](Value word) {
    const uint64_t address = word.number();
    if (word.is_concrete() && code && address >= code->start && address < code->end &&
        cache.site(address).announced)
      hash = mix(hash, address);
  };
  if (arch.calls.link) add(machine.registers().get(*arch.calls.link));
  const Value top = machine.registers().get(arch.stack_pointer);
  const unsigned word = arch.word_bytes();
  const uint64_t size = top.is_concrete() ? memory.accessible(top.number(), deepest * word, Read) : 0;
  for (uint64_t offset = 0; offset + word <= size; offset += word)
    if (memory.concrete_prefix(top.number() + offset, word) == word)
      add(machine.in_byte_order(memory.read(top.number() + offset, word)));
  return hash;
}

uint64_t follow(Machine& machine, Value value, Follower::Use use) {
  machine.setup().follower->on_use(machine, value, use);
  return machine.state().path.model().evaluate(value);
}

} // namespace

State& Machine::fork(Value condition, bool outcome, Lineage::Kind kind) {
  if (const Value frame = registers().get(arch_.stack_pointer);
      frame.is_concrete() && frame.number() >= state_->headway.frame)
    state_->headway = {frame.number(), state_->headway.forks + 1};
  else
    ++state_->headway.inner_forks;
  state_->last_fork = {restart_pc_ + (setup_.bus ? callers_of(*this, parts_->code()) : 0),
                       state_->instructions, !outcome};
  ++stats_.forks;
  if (state_->lineage) state_->lineage.extend(kind, condition, state_->instructions, !outcome);
  State& other = *forks_.emplace_back(std::make_unique<State>(*state_));
  other.thread().pc = restart_pc_;
  other.unchecked = state_->unchecked & (outcome ? condition : ~condition);
  other.last_fork.outcome = outcome;
  other.lineage.take_other_side();
  if (setup_.bus) setup_.bus->on_fork(*state_, other, condition);
  return other;
}

bool Machine::branch(Value condition) {
  if (condition.is_concrete()) return condition.is(1);
  if (setup_.follower) return follow(*this, condition, Follower::Use::Tested) != 0;
  if (const auto forced = solver_->decide(state_->path, condition)) {
    if (parts_->monitor) parts_->monitor->on_forced({condition, *forced, parts_->open_jump});
    return *forced;
  }
  if (parts_->may_halt) {
    Halt& halt = state_->components.edit<Halt>();
    halt.condition = condition;
    halt.jump = std::exchange(parts_->open_jump, {});
    throw Halted{};
  }
  const bool outcome = state_->path.model().evaluate(condition) != 0;
  State& other = fork(condition, !outcome);
  if (parts_->monitor) parts_->monitor->on_fork({condition, outcome, parts_->open_jump}, other);
  solver_->assume(state_->path, outcome ? condition : ~condition);
  return outcome;
}

bool Machine::try_first(Value condition, bool defers_rest) {
  if (condition.is_concrete() || setup_.follower) return branch(condition);
  if (const auto forced = solver_->decide(state_->path, condition)) return *forced;
  PathCondition preferred = state_->path;
  switch (solver_->assume(preferred, condition, preference_conflicts)) {
  case Verdict::Sat:
    fork(condition, false).last_fork.deferred = defers_rest;
    if (parts_->monitor) parts_->monitor->on_fork({condition, true, std::nullopt}, *forks_.back());
    state_->path = std::move(preferred);
    return true;
  case Verdict::Unsat: solver_->assume(state_->path, ~condition); return false;
  case Verdict::Unknown: break;
  }
  return branch(condition);
}

uint64_t Machine::concretize(Value value) {
  if (value.is_symbolic()) value = resolve(value);
  if (value.is_concrete()) return value.number();
  if (setup_.follower) return follow(*this, value, Follower::Use::Number);
  const uint64_t number = state_->path.model().evaluate(value);
  // No other path asks for the number that this one's model happens to give.
  parts_->may_halt = false;
  if (solver_->candidates(state_->path, value, setup_.steward ? few_for_steward : few_values))
    return branch(eq(value, number)), number;
  if (setup_.steward) setup_.steward->has_fixed_number = true;
  prefer(eq(value, number));
  return number;
}

Value Machine::resolve(Value value) {
  constexpr unsigned deepest = 8;
  if (setup_.follower) return value;
  for (Value before; (value = simplify(value)) != before;) {
    before = value;
    for (std::optional<Part> search = find_search(Part(value), deepest);
         search && search->is(Op::Ite) && !try_first((*search)[0], false);)
      search = (*search)[2];
  }
  return value;
}

Value Machine::prefer_intact(Value pointer) {
  constexpr unsigned deepest = 16;
  bool is_guarded = false;
  const std::optional<uint64_t> intact = overwritten_number(Part(pointer), is_guarded, deepest);
  const bool is_likely = intact && is_guarded && memory().accessible(*intact, 1, Read) != 0 &&
                         !solver_->candidates(state_->path, pointer, few_values);
  return is_likely && prefer(eq(pointer, *intact)) ? Value(*intact, pointer.width()) : pointer;
}

void Machine::assume(Value condition) {
  const Verdict verdict = solver_->assume(state_->path, condition);
  if (verdict == Verdict::Unsat && parts_->keeps_terms) return require(Value::truth(false));
  if (verdict == Verdict::Unsat) throw std::logic_error("a condition that must be possible is not");
  if (verdict == Verdict::Unknown) end({Ending::Kind::Exhausted, {}, "the search was stopped"});
}

void Machine::jump(Value target) {
  if (target.is_concrete()) return jump(target.number());
  state_->thread().pending_jump = target;
}

void Machine::finish_jump() {
  if (setup_.follower)
    return jump(follow(*this, *std::exchange(state_->thread().pending_jump, {}), Follower::Use::Target));
  const Value target = prefer_intact(simplify(*state_->thread().pending_jump));
  if (target.is_symbolic() && !solver_->candidates(state_->path, target, few_values)) {
    const auto is_next = [&](uint64_t goal) { return prefer(eq(target, goal)); };
    if (std::ranges::none_of(parts_->code().goals(), is_next) && !branch(is_accessible(target, 1, Execute)) &&
        !memory().paging()) {
      // Every such target faults alike, so one stands for all.
      state_->thread().pending_jump.reset();
      const uint64_t chosen = state_->path.model().evaluate(target);
      state_->thread().components.edit<FaultOrigin>() = {target, chosen, chosen};
      return jump(chosen);
    }
  }
  const uint64_t address = concretize(target);
  state_->thread().pending_jump.reset();
  jump(address);
}

} // namespace clew
