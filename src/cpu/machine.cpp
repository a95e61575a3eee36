// The loop that runs a state.
#include "cpu/machine_parts.h"
#include "cpu/tape.h"
#include "solver/budget.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {
namespace {

/// Work on terms can cost far more than its instructions show, so a run also pauses after this much of it.
constexpr uint64_t most_requests = 50'000;
/// Generated code comes back this often, so that the stop flag is seen.
constexpr uint64_t longest_compiled_run = 1 << 22;

/// One that a hook has made due waits for the instruction, or the hook would run twice.
uint64_t instructions_before_interrupt(const State& state) {
  return std::max(state.next_interrupt, state.instructions + 1) - state.instructions;
}

Departure run_taped(Machine& machine, Interpreter& interpreter, const ir::Block& block, bool settle) {
  const uint64_t before = machine.state().instructions;
  const auto note = [&] { machine.setup().tape->add(block, machine.state().instructions - before); };
  try {
    const Departure departure = interpreter.run(block, settle);
    note();
    return departure;
  } catch (const MemoryFault&) {
    note();
    throw;
  }
}

} // namespace

Machine::Machine(MachineSetup setup)
    : setup_(std::move(setup)), arch_(setup_.translator.arch()),
      terms_(setup_.terms ? nullptr : std::make_unique<TermStore>()),
      solver_(std::make_unique<Solver>(terms(), setup_.solver, setup_.stop)),
      parts_(std::make_unique<Parts>(*this)) {
  if (setup_.make_monitor) parts_->monitor = setup_.make_monitor(*this);
  parts_->keeps_terms = parts_->monitor && parts_->monitor->keeps_terms;
  if (Tape* const own = parts_->monitor ? parts_->monitor->own_tape() : nullptr) setup_.tape = own;
}

Machine::~Machine() = default;

void Machine::enter(State& state) {
  state.unpack();
  state_ = &state;
  restart_pc_ = pc();
  parts_->retreated = nullptr;
  parts_->must_interpret = false;
  parts_->open_jump.reset();
  parts_->arrival = {};
  attach_memory();
  if (setup_.tape) setup_.tape->on_enter(*this);
}

Arrival Machine::arrival() const { return parts_->arrival; }

void Machine::attach_memory() {
  if (&memory() == parts_->attached && memory().attached()) return;
  memory().attach(&parts_->tlb);
  parts_->attached = &memory();
}

std::optional<Pause> Machine::check_condition() {
  State& state = *state_;
  if (state.unchecked.is(1)) return std::nullopt;
  const uint64_t conflicts = first_conflicts << 2 * std::min<unsigned>(state.postponements, 20);
  const Verdict verdict = solver_->assume(state.path, state.unchecked, conflicts);
  if (verdict == Verdict::Unsat) return Pause::Infeasible;
  if (verdict == Verdict::Unknown) {
    ++state.postponements;
    return Pause::Postponed;
  }
  state.unchecked = Value::truth(true);
  state.postponements = 0;
  return std::nullopt;
}

Pause Machine::run(State& state, uint64_t budget) {
  enter(state);
  const uint64_t requests_before = terms().requests();
  if (const std::optional<Pause> pause = check_condition()) return *pause;

  if (state.ending) return Pause::Ended;
  const uint64_t start = state.instructions;
  const size_t forks_before = forks_.size();
  const auto goes_on = [&] {
    return !state.ending && forks_.size() == forks_before && state.instructions - start < budget &&
           state.unchecked.is(1) && terms().requests() - requests_before < most_requests &&
           !setup_.stop.raised() &&
           !(setup_.steward && (setup_.steward->pauses || state.thread().pending_jump));
  };
  const Halt* halt = state.components.find<Halt>();
  const bool halts = halt && halt->condition.is_concrete();
  std::optional<Halt::Jump> open_jump;
  if (halt && (!halts || halt->jump)) {
    Halt& released = state.components.edit<Halt>();
    released.condition = {};
    open_jump = std::exchange(released.jump, {});
  }
  do {
    if (const std::optional<Halt::Jump> open = std::exchange(open_jump, {})) {
      jump(parts_->interpreter.decide_jump(*open) ? open->taken : open->onward);
      ++state.instructions;
      continue;
    }
    std::optional<MemoryFault>& fault = parts_->page_fault;
    try {
      is_stepping_ = true;
      parts_->may_halt = halts;
      step(budget - (state.instructions - start));
    } catch (const Halted&) {
      jump(restart_pc_);
      break;
    } catch (const Stopped&) {
      end({Ending::Kind::Exhausted, {}, "the search was stopped while it copied symbolic input"});
    } catch (const MemoryFault& thrown) {
      fault = thrown;
    } catch (...) {
      // Whoever has thrown may go on with another state.
      is_stepping_ = parts_->may_halt = false;
      throw;
    }
    if (fault) {
      const MemoryFault taken = *std::exchange(fault, {});
      // A fault counts as work, or a handler that faults at once would never use up the budget.
      ++state.instructions;
      is_stepping_ = parts_->may_halt = false;
      jump(restart_pc_);
      if (parts_->monitor) parts_->monitor->on_fault(taken);
      setup_.kernel.fault(*this, taken);
    }
    if (memory().resident_bytes() > setup_.path_memory && !state.ending)
      end({Ending::Kind::Exhausted,
           {},
           fmt::format("the program wrote to more than {} MiB of memory", setup_.path_memory >> 20)});
  } while (goes_on());
  is_stepping_ = parts_->may_halt = false;
  stats_.instructions += state.instructions - start;
  stats_.term_requests += terms().requests() - requests_before;
  if (const std::optional<Pause> pause = check_condition()) return *pause;
  return state.ending ? Pause::Ended : forks_.size() > forks_before ? Pause::Forked : Pause::Budget;
}

void Machine::update_code() {
  attach_memory();
  if (const std::optional<Paging>& paging = memory().paging()) {
    if (!parts_->privileged) parts_->privileged = std::make_unique<Parts::Mode>(setup_, parts_->tlb);
    parts_->mode = paging->is_privileged ? parts_->privileged.get() : &parts_->user;
  }
  if (parts_->code().is_current(memory())) return;
  parts_->retreated = nullptr;
  if (parts_->code().update(memory())) parts_->jit()->flush();
}

void Machine::step(uint64_t budget) {
  restart_pc_ = pc();
  update_code();
  if (memory().watch().has_changes()) return setup_.hooks->on_watched_change(*this);
  if (state_->thread().pending_jump) return finish_jump();
  if (state_->instructions >= state_->next_interrupt) return setup_.kernel.interrupt(*this);
  budget = std::min(budget, state_->next_interrupt - state_->instructions);

  Site& site = parts_->code().site(pc());
  const bool is_watched = !state_->process().is_foreign;
  const bool is_new = is_watched && !std::exchange(site.announced, true);
  if ((std::exchange(parts_->was_new, is_new) || is_new) && is_watched) {
    for (Observer* observer : setup_.observers) observer->on_new_code(*this, parts_->arrival);
    update_code();
  }
  // After a retreat to the first instruction of a block, its hooks have had their turn.
  const bool resumes = parts_->retreated && parts_->retreated->block->address == site.address;
  if (!site.hooks.empty() && is_watched && !resumes && !run_hooks(site)) return;

  Translation* translation = find_translation(site);
  if (!translation) return;
  Translation* retreated = std::exchange(parts_->retreated, nullptr);
  if (translation->block->reads_float_flags && announce_float_flags(*translation->block))
    parts_->must_interpret = true;
  size_t size = setup_.steward    ? setup_.steward->admit(*translation->block)
                : parts_->monitor ? parts_->monitor->admit(*translation->block)
                                  : 0;
  if (memory().paging()) {
    // A machine's interrupts come at the same instruction however its code is cut up or compiled.
    const uint64_t left = instructions_before_interrupt(*state_);
    if (left < translation->block->guest_instructions)
      size = std::min(size == 0 ? Translator::window : size, bytes_before_interrupt(*translation->block));
    else
      budget = std::min(budget, left - translation->block->guest_instructions);
  }
  if (size != 0)
    return interpret(size < translation->block->bytes.size()
                         ? *parts_->code().lift(memory(), pc(), slots_in_model(), size)
                         : *translation->block,
                     false);
  if (!std::exchange(parts_->must_interpret, false) &&
      (!parts_->monitor || parts_->monitor->may_compile(*translation->block)) &&
      is_compiled(site, *translation))
    return run_compiled(site, *translation, budget);
  interpret(*translation->block, retreated && std::has_single_bit(++retreated->retreats));
}

size_t Machine::bytes_before_interrupt(const ir::Block& block) const {
  uint64_t left = instructions_before_interrupt(*state_);
  return std::ranges::find_if(
             block.code, [&](const ir::Instruction& at) { return at.code == ir::Code::Mark && left-- == 0; })
      ->detail;
}

/// Returns whether the instruction at the site is still to run.
bool Machine::run_hooks(const Site& site) {
  for (const Hook* hook : site.hooks) {
    hook->run(*this);
    if (parts_->monitor) parts_->monitor->after_host();
    if (state_->ending || pc() != site.address || state_->thread().pending_jump) {
      ++state_->instructions;
      if (setup_.tape) setup_.tape->add_hook(site.address);
      parts_->arrival = {ir::Jump::Return, site.address};
      parts_->retreated = nullptr;
      return false;
    }
    if (setup_.steward && setup_.steward->pauses) return false;
  }
  update_code();
  return true;
}

/// Null if the state has changed instead, so that the step must start again.
Translation* Machine::find_translation(Site& site) {
  Registers& held = registers();
  const auto holds = [&](const ir::Assumption& assumption) {
    if (held.symbolic().contains(assumption.slot))
      held.set(assumption.slot, concretize(held.get(assumption.slot)));
    return held.words()[assumption.slot] == assumption.value;
  };
  for (Translation& known : site.translations)
    if (parts_->code().is_in_force(known, memory()) && std::ranges::all_of(known.block->assumptions, holds))
      return &known;

  Translation* made = parts_->code().translate(site, memory(), slots_in_model());
  if (made) return std::ranges::all_of(made->block->assumptions, holds) ? made : nullptr;
  const uint64_t start = arch_.code_address(pc()), missing = start + CodeCache::fetchable(memory(), start);
  if (memory().accessible(missing, 1, Execute) == 0)
    parts_->page_fault = {missing, Execute};
  else
    memory().write(missing, Value(concretize(memory().read(missing, 1)), 8));
  return nullptr;
}

std::vector<uint64_t> Machine::slots_in_model() {
  std::vector<uint64_t> numbers(registers().words().begin(), registers().words().end());
  registers().symbolic().for_each(
      [&](Slot slot) { numbers[slot] = state_->path.model().evaluate(registers().get(slot)); });
  return numbers;
}

/// Returns whether an observer wants to hear of each run of the block.
bool Machine::announce_float_flags(const ir::Block& block) {
  const Slot stale = arch_.stale_float_flags;
  const bool are_stale = !registers().get(stale).is(0) || block.writes.contains(stale);
  bool matters = false;
  for (Observer* observer : setup_.observers) matters |= observer->on_float_flags(*this, are_stale);
  return matters;
}

bool Machine::is_compiled(Site& site, Translation& translation) {
  if (translation.compiled) return true;
  // A kernel's many lukewarm blocks lie between hot ones, and each would leave generated code.
  const uint32_t threshold = setup_.jit_threshold / (memory().paging() ? 8 : 1);
  if (!parts_->may_compile || translation.heat++ < threshold) return false;
  if (!parts_->jit())
    parts_->jit() = Jit::create(arch_, parts_->code(), parts_->tlb, setup_.path_memory, setup_.tape);
  parts_->may_compile = parts_->jit() != nullptr;
  if (parts_->jit()) parts_->jit()->compile(site, translation, memory(), registers());
  if (!translation.compiled) translation.heat = 0;
  return translation.compiled != nullptr;
}

void Machine::run_compiled(Site& site, Translation& translation, uint64_t budget) {
  if (registers().symbolic().intersects(translation.block->reads | translation.block->writes))
    return interpret(*translation.block, std::has_single_bit(++translation.retreats));
  const Jit::Outcome outcome =
      parts_->jit()->run(site, translation, registers(), memory(), std::min(budget, longest_compiled_run));
  state_->instructions += outcome.instructions;
  stats_.compiled_instructions += outcome.instructions;
  parts_->retreated = outcome.retreated;
  parts_->must_interpret = outcome.retreated != nullptr;
  leave_block({word(outcome.pc), outcome.jump, outcome.instruction});
}

void Machine::interpret(const ir::Block& block, bool settle) {
  const auto run_block = [this](const ir::Block& one, bool settles) {
    return setup_.tape ? run_taped(*this, parts_->interpreter, one, settles)
                       : parts_->interpreter.run(one, settles);
  };
  Departure departure = run_block(block, settle);
  if (departure.rewrites_block && !parts_->page_fault) {
    const ir::Block& alone = *parts_->code().lift(memory(), pc(), slots_in_model(), 1);
    for (const ir::Assumption& assumption : alone.assumptions) concretize(registers().get(assumption.slot));
    departure = run_block(alone, false);
  }
  if (!parts_->page_fault) leave_block(departure);
}

void Machine::leave_block(const Departure& departure) {
  parts_->arrival = {departure.jump, departure.instruction};
  if (parts_->monitor) parts_->monitor->on_departure(departure);
  if (departure.target.is_symbolic()) {
    jump(departure.instruction);
    state_->thread().pending_jump = departure.target;
    return;
  }
  jump(departure.target.number());
  if (departure.jump <= ir::Jump::Return) return;

  restart_pc_ = departure.instruction;
  if (departure.jump == ir::Jump::System) {
    setup_.kernel.system_call(*this, departure.jump);
  } else if (departure.jump == ir::Jump::SystemCall || departure.jump == ir::Jump::ForeignSystemCall) {
    if (parts_->monitor) parts_->monitor->on_system_call();
    if (!state_->ending) setup_.kernel.system_call(*this, departure.jump);
  } else if (departure.jump == ir::Jump::Unsupported)
    end({Ending::Kind::Unsupported,
         {},
         fmt::format("the engine cannot run the instruction {}", code_at_pc())});
  else
    setup_.kernel.trap(*this, departure.jump);
  if (parts_->monitor) parts_->monitor->after_host();
}

std::string Machine::code_at_pc() {
  std::string text = setup_.disassemble ? setup_.disassemble(*this) : "";
  if (!text.empty()) return text;
  for (size_t i = 0; i < std::min<size_t>(CodeCache::fetchable(memory(), pc()), 8); ++i)
    text += fmt::format("{:02x} ", memory().read(pc() + i, 1).number());
  return text + "...";
}

void Machine::collect_terms(std::span<State* const> live) {
  auto fresh = std::make_unique<TermStore>();
  {
    Relocator relocator(*fresh);
    for (State* state : live) state->relocate(relocator);
  }
  parts_->former_solvers = solver_stats();
  solver_ = std::make_unique<Solver>(*fresh, setup_.solver, setup_.stop);
  terms_ = std::move(fresh);
}

SolverStats Machine::solver_stats() const { return solver_->stats() + parts_->former_solvers; }

uint64_t Machine::work() const {
  return stats_.instructions - stats_.compiled_instructions + stats_.compiled_instructions / 32 +
         5 * stats_.term_requests + 200 * stats_.forks + solver_stats().work();
}

void Machine::report(const Caveat& caveat) {
  for (Observer* observer : setup_.observers) observer->on_caveat(*this, caveat);
}

void Machine::report_output(int stream, std::span<const Value> bytes, Value count) {
  for (Observer* observer : setup_.observers) observer->on_output(*this, stream, bytes, count);
}

} // namespace clew
