#include "os/machine/pc.h"

#include "base/error.h"
#include "os/machine/devices/board.h"

#include <algorithm>

namespace clew::pc {
namespace {

namespace slot = x86_slot;

constexpr uint32_t long_code = 1 << 21, sse_masks = 0x3f << 7, x87_masks = 0x3f;

uint64_t number_in(const State& state, Slot slot) {
  const Value value = state.thread().registers.get(slot);
  return value.is_concrete() ? value.number() : state.path.model().evaluate(value);
}

void check(const SavedMachine& saved) {
  const SavedCpu& cpu = saved.cpu;
  check_modes(cpu.system);
  if ((cpu.segments[slot::cs - slot::es].flags & long_code) == 0) throw Unmodelled("32-bit code");
  if ((cpu.rflags >> x86_flag::trap & 1) != 0) throw Unmodelled("single-stepping");
  if ((~cpu.mxcsr & sse_masks) != 0 || (~cpu.x87_control & x87_masks) != 0)
    throw Unmodelled("floating-point exceptions that are not masked");
  constexpr uint64_t x2apic = 1 << 10;
  if ((saved.chipset.local_apic.base & x2apic) != 0) throw Unmodelled("the x2APIC");
  for (const MemoryRange& range : saved.ranges)
    if (offset_in_page(range.start | range.size) != 0 || range.size > physical_size ||
        range.start > physical_size - range.size)
      throw Unmodelled("the memory at {:#x}+{:#x}", range.start, range.size);
}

void load_registers(State& state, const SavedCpu& cpu) {
  Registers& registers = state.thread().registers;
  state.thread().pc = cpu.rip;
  for (unsigned i = 0; i < cpu.general.size(); ++i) {
    registers.set(slot::general + i, cpu.general[i]);
    for (unsigned part = 0; part < 2; ++part) registers.set(slot::vector(64, i, part), cpu.xmm[i][part]);
  }
  for (unsigned i = 0; i < cpu.segments.size(); ++i) registers.set(slot::es + i, cpu.segments[i].selector);
  registers.set(slot::fs_base, cpu.segments[slot::fs - slot::es].base);
  registers.set(slot::gs_base, cpu.segments[slot::gs - slot::es].base);
  registers.set(slot::kernel_gs_base, cpu.kernel_gs_base);
  write_flags(state, {cpu.rflags, 64});

  registers.set(slot::x87_control, cpu.x87_control);
  registers.set(slot::x87_status, cpu.x87_status & ~(7 << 11));
  registers.set(slot::x87_top, cpu.x87_status >> 11 & 7);
  registers.set(slot::x87_used, cpu.x87_used);
  for (unsigned i = 0; i < cpu.x87_significands.size(); ++i) {
    registers.set(slot::x87_significands + i, cpu.x87_significands[i]);
    registers.set(slot::x87_exponents + i, cpu.x87_exponents[i]);
  }
  registers.set(slot::sse_status, cpu.mxcsr & 0x3f);
  registers.set(slot::sse_mode, (cpu.mxcsr >> 13 & 7) | (cpu.mxcsr >> 6 & 1) << 3);
}

/// The 8254 is not modelled, and a guest that waits for its ticks must not be taken to hang.
bool relies_on_8254(const Chipset& chipset) {
  constexpr uint64_t masked = 1 << 16, hpet_replaces_it = 3;
  const bool is_wired = (chipset.io_apic.redirections[2] & masked) == 0 || (chipset.pics[0].mask & 1) == 0;
  return is_wired && (chipset.hpet.config & hpet_replaces_it) != hpet_replaces_it &&
         (chipset.local_apic.lvt[0] & masked) != 0;
}

/// Ends the path if `act` comes to something that is not modelled.
template <class Act>
void as_far_as_modelled(Machine& machine, uint64_t instruction, Act&& act) {
  try {
    act();
  } catch (const Unmodelled& missing) {
    machine.jump(instruction);
    machine.end({Ending::Kind::Unsupported, {}, "the machine does not model " + missing.what});
  }
}

/// The instruction has been counted already, but a fork or a fault starts it afresh.
template <class Act>
void finish_instruction(Machine& machine, uint64_t instruction, Act&& act) {
  --machine.state().instructions;
  as_far_as_modelled(machine, instruction, act);
  ++machine.state().instructions;
}

uint64_t next_deadline(const Board& board) { return std::min(apic_deadline(board), hpet_deadline(board)); }

void run_timers(State& state) {
  const uint64_t now = nanoseconds(state);
  if (next_deadline(board_of(state)) > now) return;
  run_apic_timer(edit_board(state), now);
  run_hpet(edit_board(state), now);
}

/// Returns whether an interrupt wakes the CPU.
bool idle(const Pc& pc, Machine& machine, bool is_enabled) {
  State& state = machine.state();
  const auto wakes = [&] { return is_enabled && pending_vector(board_of(state)); };
  run_timers(state);
  for (Extension* extension : pc.extensions())
    if (!state.ending && !wakes()) extension->on_idle(machine);
  if (state.ending || wakes()) return !state.ending;
  const uint64_t deadline = next_deadline(board_of(state));
  if (!is_enabled || deadline == never) {
    machine.end(
        {Ending::Kind::Stuck,
         {},
         is_enabled ? "the CPU has halted, and no timer is set" : "the CPU has halted with interrupts off"});
    return false;
  }
  const uint64_t wait = deadline - std::min(deadline, nanoseconds(state));
  edit_board(state).times.skipped += wait;
  run_timers(state);
  // That counts as work, or a timer that wakes nobody would never use up the budget.
  ++state.instructions;
  return wakes();
}

void schedule(State& state, bool is_enabled) {
  const Board& board = board_of(state);
  const bool is_pending = pending_vector(board).has_value();
  state.thread().registers.set(slot::interrupt_waits, is_pending ? 1 : 0);
  const uint64_t now = nanoseconds(state), deadline = board.times.holds_timers ? never : next_deadline(board);
  const uint64_t timer = deadline == never ? never : state.instructions + std::max(deadline, now) - now;
  state.next_interrupt = is_pending && is_enabled ? state.instructions + 1 : timer;
}

void attend(const Pc& pc, Machine& machine) {
  State& state = machine.state();
  Registers& registers = machine.registers();
  const bool is_enabled = machine.branch(registers.get(slot::interrupt_flag));
  const bool is_halted = state.components.find<Processor>()->is_halted;
  if (is_halted && !idle(pc, machine, is_enabled)) return;
  if (!board_of(state).times.holds_timers) run_timers(state);
  const std::optional<uint8_t> vector = is_enabled ? pending_vector(board_of(state)) : std::nullopt;
  if (!vector) return schedule(state, is_enabled);
  // The machine may have been saved just after `sti`.
  if (!is_halted &&
      (state.instructions == 0 || machine.branch(eq(registers.get(slot::interrupt_shadow), machine.pc())))) {
    registers.set(slot::interrupt_shadow, 0);
    return schedule(state, true);
  }
  deliver(machine, {Event::Kind::External, *vector}, machine.pc());
  if (state.ending) return;
  if (is_halted) state.components.edit<Processor>().is_halted = false;
  acknowledge(edit_board(state));
}

} // namespace

const Arch& arch() { return amd64_machine(); }

Pc::Pc(SavedMachine saved) : saved_(std::move(saved)) {
  try {
    check(saved_);
  } catch (const Unmodelled& missing) {
    throw UserError("the saved machine cannot be run, since Clew does not model {}", missing.what);
  }
}

std::unique_ptr<State> Pc::make_state() const {
  auto state = std::make_unique<State>(arch());
  for (const MemoryRange& range : saved_.ranges)
    state->memory().map({physical_window + range.start, physical_window + range.start + range.size,
                         Read | Write | Execute, saved_.memory, range.offset, "[ram]"});
  state->components.edit<Processor>() = {saved_.cpu.system, saved_.cpu.is_halted};
  state->components.edit<PciBus>() = {saved_.pci};
  const uint64_t now = saved_.clock.nanoseconds;
  edit_board(*state) = {.chipset = saved_.chipset,
                        .times = {.saved = saved_.clock,
                                  .apic_seen = std::max(now, saved_.chipset.local_apic.loaded_at),
                                  .hpet_seen = now},
                        .raised_lines =
                            saved_.chipset.pics[0].levels | uint32_t{saved_.chipset.pics[1].levels} << 8};
  load_registers(*state, saved_.cpu);
  update_paging(*state);
  return state;
}

std::unique_ptr<State> Pc::start(Machine& machine) const {
  std::unique_ptr<State> state = make_state();
  machine.enter(*state);
  if (relies_on_8254(saved_.chipset))
    machine.report({Caveat::Kind::Gap, "the guest may wait for the 8254 timer, which never ticks",
                    "let it use the local APIC or the HPET"});
  return state;
}

void Pc::system_call(Machine& machine, ir::Jump jump) {
  const uint64_t instruction = machine.arrival().from;
  finish_instruction(machine, instruction, [&] {
    try {
      if (jump == ir::Jump::System) return serve_request(*this, machine);
      if (std::ranges::none_of(extensions_, [&](Extension* one) { return one->serve_system_call(machine); }))
        enter_by_call(machine);
    } catch (const Refusal& refusal) {
      machine.jump(instruction);
      deliver(machine, {.vector = refusal.vector, .error_code = refusal.error_code}, instruction);
    }
  });
}

void Pc::trap(Machine& machine, ir::Jump jump) {
  const Event event = jump == ir::Jump::Divide    ? Event{.vector = divide_error}
                      : jump == ir::Jump::Illegal ? Event{.vector = invalid_opcode}
                                                  : Event{.vector = general_protection, .error_code = 0};
  finish_instruction(machine, machine.pc(), [&] { deliver(machine, event, machine.pc()); });
}

void Pc::fault(Machine& machine, MemoryFault fault) {
  finish_instruction(machine, machine.pc(), [&] {
    if (const std::optional<Event> event = event_of(machine, fault, privilege(machine.state()) < 3))
      deliver(machine, *event, machine.pc());
  });
}

void Pc::interrupt(Machine& machine) {
  as_far_as_modelled(machine, machine.pc(), [&] { attend(*this, machine); });
}

uint64_t Pc::ticks(Machine& machine) { return read_time_stamp(*this, machine); }

Value Pc::load_device(Machine& machine, uint64_t physical, unsigned size) {
  Value value(0, 8 * size);
  as_far_as_modelled(machine, machine.pc(),
                     [&] { value = read_device(*this, machine, Space::Memory, physical, size); });
  return value;
}

void Pc::store_device(Machine& machine, uint64_t physical, Value value) {
  as_far_as_modelled(machine, machine.pc(),
                     [&] { write_device(*this, machine, Space::Memory, physical, value); });
}

unsigned privilege(const State& state) { return number_in(state, slot::cs) & 3; }
bool interrupts_enabled(const State& state) { return number_in(state, slot::interrupt_flag) != 0; }

void enable_interrupts(State& state, bool enabled) {
  Registers& registers = state.thread().registers;
  registers.set(slot::interrupt_flag, enabled ? 1 : 0);
  if (enabled && !registers.get(slot::interrupt_waits).is(0)) call_attention(state);
}

const SystemRegisters& system_registers(const State& state) {
  return state.components.find<Processor>()->system;
}
const Chipset& chipset(const State& state) { return board_of(state).chipset; }

uint64_t nanoseconds(const State& state) {
  const Times& times = board_of(state).times;
  return times.saved.nanoseconds + times.skipped + state.instructions;
}

uint64_t time_stamp_of(const State& state) {
  constexpr uint64_t million = 1'000'000;
  const Times& times = board_of(state).times;
  const uint64_t passed = times.skipped + state.instructions, rate = times.saved.tsc_khz;
  return times.saved.tsc + passed / million * rate + passed % million * rate / million;
}

uint64_t read_time_stamp(const Pc& pc, Machine& machine) {
  for (Extension* extension : pc.extensions()) extension->on_time_stamp(machine);
  return time_stamp_of(machine.state());
}

void hold_timers(State& state, bool held) { edit_board(state).times.holds_timers = held; }

void set_interrupt_line(State& state, unsigned line, bool level) { set_line(edit_board(state), line, level); }

} // namespace clew::pc
