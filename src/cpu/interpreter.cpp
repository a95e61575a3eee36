#include "cpu/interpreter.h"

#include "cpu/follower.h"
#include "cpu/machine_parts.h"
#include "cpu/sources.h"
#include "op/evaluate.h"

namespace clew {
namespace {

using ir::Code;
using ir::Instruction;

template <class Word>
uint64_t read_as(const uint8_t* host) {
  Word word;
  std::memcpy(&word, host, sizeof word);
  return word;
}

[[gnu::always_inline]] inline uint64_t read_host(const uint8_t* host, unsigned width) {
  if (width == 64) return read_as<uint64_t>(host);
  if (width == 32) return read_as<uint32_t>(host);
  return width == 8 ? *host : read_as<uint16_t>(host);
}

[[gnu::always_inline]] inline void write_host(uint8_t* host, unsigned width, uint64_t number) {
  if (width == 64)
    std::memcpy(host, &number, 8);
  else if (width == 32)
    std::memcpy(host, &number, 4);
  else if (width == 16)
    std::memcpy(host, &number, 2);
  else
    *host = number;
}

/// Only with paging, and where no fork comes first.
std::optional<MemoryFault> page_fault_of(const AddressSpace& memory, Value address, unsigned size,
                                         Access access) {
  if (!memory.paging() || address.is_symbolic()) return std::nullopt;
  const uint64_t allowed = memory.accessible(address.number(), size, access);
  if (allowed == size || memory.device_address(address.number(), access)) return std::nullopt;
  return MemoryFault{address.number() + allowed, access};
}

} // namespace

std::optional<uint64_t> plain_continuation(const ir::Block& block, unsigned place) {
  while (block.code[++place].code == Code::Constant) {
  }
  const Instruction& exit = block.code[place];
  if (exit.code != Code::Exit || exit.jump() != ir::Jump::Plain || block.code[exit.a].code != Code::Constant)
    return std::nullopt;
  return block.code[exit.a].number();
}

Value Interpreter::value(ir::Ref ref) const {
  return is_term_[ref] ? Value(reinterpret_cast<Term>(results_[ref]))
                       : Value(results_[ref], block_->code[ref].width);
}

void Interpreter::define(unsigned place, Value result) {
  is_term_[place] = result.is_symbolic();
  results_[place] = result.is_symbolic() ? reinterpret_cast<uintptr_t>(result.term()) : result.number();
}

/// Puts the state at the start of the current guest instruction, for whatever may fork or fault.
void Interpreter::publish(Progress progress) {
  machine_.restart_pc_ = block_->address + block_->code[progress.mark].detail;
  machine_.jump(machine_.restart_pc_);
  machine_.state().instructions = instructions_before_ + progress.started - 1;
}

Departure Interpreter::depart(Progress progress, Value target, ir::Jump jump) {
  machine_.state().instructions = instructions_before_ + progress.started;
  return {target, jump, block_->address + block_->code[progress.mark].detail};
}

/// Lets pinned input become numbers again, at a cost that does not grow with the term.
Value Interpreter::refreshed(Value read) const {
  constexpr unsigned shallow = 8, longest_choice = 160;
  if (read.is_concrete() || machine_.parts_->keeps_terms) return read;
  const unsigned height = read.term()->height;
  if (height <= shallow) return machine_.simplify(read);
  // No path settles the choices that a merge has made.
  const bool may_settle = settle_ || (read.term()->is(Op::Ite) && height <= longest_choice);
  return may_settle && !machine_.state().components.find<Halt>() ? machine_.simplify(read) : read;
}

Value Interpreter::get_term(Slot slot) {
  const Value held = machine_.registers().get(slot), fresh = refreshed(held);
  if (fresh != held) machine_.registers().set(slot, fresh);
  return fresh;
}

void Interpreter::apply_to_terms(Progress progress) {
  const Instruction& instruction = block_->code[progress.place];
  const ir::Ref refs[] = {instruction.a, instruction.b, instruction.c};
  Value operands[3];
  for (unsigned i = 0; i < instruction.arity; ++i) operands[i] = value(refs[i]);
  if (instruction.code == Code::Lanes)
    return define(progress.place, apply_lanes(static_cast<Op>(instruction.detail), instruction.operand_width,
                                              operands[0], operands[1], operands[2]));
  define(progress.place, apply(instruction.operation(), operands[0], operands[1], operands[2]));
}

Value Interpreter::load(Progress progress, Value address) {
  publish(progress);
  const unsigned size = block_->code[progress.place].width / 8;
  if ((machine_.parts_->page_fault = page_fault_of(machine_.memory(), address, size, Read))) return {};
  const Value held = machine_.load_bytes(address, size), fresh = refreshed(held);
  if (settle_ && address.is_concrete() && fresh != held) machine_.memory().write(address.number(), fresh);
  return fresh;
}

/// Declines a store into the block that is running, into watched memory or to a device that may then
/// interrupt, unless the block has just this one instruction.
bool Interpreter::store(Progress progress, Value address, Value stored) {
  publish(progress);
  const unsigned reach = stored.width() / 8 - 1;
  if ((machine_.parts_->page_fault = page_fault_of(machine_.memory(), address, reach + 1, Write)))
    return false;
  if (address.is_concrete() && block_->guest_instructions > 1 &&
      address.number() + reach - machine_.arch().code_address(block_->address) < block_->bytes.size() + reach)
    return false;
  if (const MemoryWatch& watch = machine_.memory().watch();
      watch.end != 0 && block_->guest_instructions > 1 &&
      (address.is_symbolic() || watch.overlaps(address.number(), address.number() + reach + 1)))
    return false;
  if (machine_.memory().paging() && block_->guest_instructions > 1 && address.is_concrete() &&
      machine_.memory().device_address(address.number(), Write))
    return false;
  machine_.store_bytes(address, stored);
  return true;
}

bool Interpreter::takes_exit(Progress progress) {
  publish(progress);
  const Instruction& exit = block_->code[progress.place];
  if (Follower* follower = machine_.setup().follower) {
    const bool leaves = machine_.state().path.model().evaluate(value(exit.a)) != 0;
    // An exit may be the way to the next instruction, with the condition inverted.
    const bool falls_through = results_[exit.b] - block_->address == block_->bytes.size();
    if (leaves || exit.jump() <= ir::Jump::Return)
      follower->on_use(machine_, value(exit.a),
                       leaves != falls_through ? Follower::Use::Taken : Follower::Use::NotTaken);
    return leaves;
  }
  const auto onward =
      exit.jump() == ir::Jump::Plain ? plain_continuation(*block_, progress.place) : std::nullopt;
  return onward ? decide_jump({value(exit.a), results_[exit.b], *onward}) : machine_.branch(value(exit.a));
}

bool Interpreter::decide_jump(const Halt::Jump& jump) {
  const uint64_t forks_before = machine_.stats().forks;
  machine_.parts_->open_jump = jump;
  const bool taken = machine_.branch(jump.condition);
  machine_.parts_->open_jump.reset();
  // The other side does not run the instruction again, since that may have had effects.
  if (machine_.stats().forks != forks_before) {
    State& other = *machine_.forks().back();
    other.thread().pc = taken ? jump.onward : jump.taken;
    ++other.instructions;
  }
  return taken;
}

template <bool Symbolic, bool Monitored>
Departure Interpreter::run_from(Progress progress) {
  const Instruction* const code = block_->code.data();
  Registers& registers = machine_.registers();
  uint64_t* const slots = registers.words().data();
  uint64_t* const results = results_.data();
  const auto operand = [&](ir::Ref ref) {
    return Symbolic ? value(ref) : Value(results[ref], code[ref].width);
  };

  for (;; ++progress.place) {
    const unsigned place = progress.place;
    const Instruction& at = code[place];
    if (Monitored && marks_[place] != 0) {
      publish(progress);
      machine_.parts_->monitor->on_marked(place, *this);
      if (machine_.state().ending) return depart(progress, machine_.word(machine_.pc()), ir::Jump::Plain);
    }
    if constexpr (Symbolic) {
      is_term_[place] = false;
      const bool computes = at.is_operation() || at.code == Code::Lanes;
      if (computes && (is_term_[at.a] || is_term_[at.b] || is_term_[at.c])) {
        apply_to_terms(progress);
        continue;
      }
    }
    switch (at.code) {
#define CLEW_EVALUATE_CASE(name, ...)                                                                        \
  case Code::name:                                                                                           \
    results[place] =                                                                                         \
        evaluate_inline({Op::name, at.width, at.operand_width, static_cast<uint8_t>(at.detail)},             \
                        results[at.a], results[at.b], results[at.c]);                                        \
    break;
      CLEW_OPS(CLEW_EVALUATE_CASE)
#undef CLEW_EVALUATE_CASE
    case Code::Constant: results[place] = at.number(); break;
    case Code::Lanes:
      results[place] = evaluate_lanes(static_cast<Op>(at.detail), at.operand_width, results[at.a],
                                      results[at.b], results[at.c]);
      break;
    case Code::Get:
      results[place] = slots[at.detail];
      if (Symbolic && registers.symbolic().contains(at.detail)) define(place, get_term(at.detail));
      break;
    case Code::Put:
      if constexpr (Symbolic)
        registers.set(at.detail, value(at.a));
      else
        slots[at.detail] = results[at.a];
      break;
    case Code::Load:
      if (const uint8_t* host =
              Symbolic && is_term_[at.a] ? nullptr : tlb_.readable(results[at.a], at.width / 8)) {
        results[place] = read_host(host, at.width);
        break;
      }
      define(place, load(progress, operand(at.a)));
      if (machine_.parts_->page_fault) return {};
      if (!Symbolic && is_term_[place]) {
        std::fill_n(is_term_.begin(), progress.place++, false);
        return run_from<true, Monitored>(progress);
      }
      break;
    case Code::Store:
      if (uint8_t* host = Symbolic && (is_term_[at.a] || is_term_[at.b])
                              ? nullptr
                              : tlb_.writable(results[at.a], at.width / 8))
        write_host(host, at.width, results[at.b]);
      else if (!store(progress, operand(at.a), operand(at.b)))
        return {.instruction = machine_.pc(), .rewrites_block = true};
      break;
    case Code::Ticks:
      results[place] = machine_.setup().kernel.ticks(machine_);
      if (SourceWatch* sources = machine_.setup().sources) results[place] = sources->on_ticks(results[place]);
      break;
    case Code::Decide:
      if (Symbolic && is_term_[at.a]) publish(progress);
      results[place] = machine_.branch(operand(at.a));
      break;
    case Code::Mark:
      progress.mark = place;
      ++progress.started;
      break;
    case Code::ExitIf:
      if (Symbolic && is_term_[at.a] ? takes_exit(progress) : results[at.a] != 0)
        return depart(progress, operand(at.b), at.jump());
      break;
    case Code::Exit: return depart(progress, operand(at.a), at.jump());
    default: __builtin_unreachable();
    }
  }
}

Departure Interpreter::run(const ir::Block& block, bool settle) {
  block_ = &block;
  settle_ = settle;
  instructions_before_ = machine_.state().instructions;
  Monitor* const monitor = machine_.parts_->monitor.get();
  if (monitor) {
    const uint64_t pc = machine_.pc();
    marks_ = monitor->on_block(block, machine_.parts_->arrival);
    if (machine_.state().ending || machine_.pc() != pc)
      return {machine_.word(machine_.pc()), ir::Jump::Plain, pc};
  }
  const bool symbolic = machine_.registers().symbolic().intersects(block.reads | block.writes);
  if (monitor && marks_) {
    std::fill_n(is_term_.begin(), block.code.size(), false);
    return symbolic ? run_from<true, true>({}) : run_from<false, true>({});
  }
  return symbolic ? run_from<true, false>({}) : run_from<false, false>({});
}

} // namespace clew
