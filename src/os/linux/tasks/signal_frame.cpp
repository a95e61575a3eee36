// The frames of signal handlers, which may read and change the saved registers.
#include "cpu/calling.h"
#include "cpu/status_flags.h"
#include "os/linux/start.h"
#include "os/linux/tasks/signals.h"

#include <csignal>

namespace clew {
namespace {

constexpr uint64_t thumb_status = 0x20;

/// The flags, with what else the register that holds them has in a program.
Value status_of(Machine& machine) {
  constexpr uint64_t arm_user_mode = 0x10, x86_interrupts_on = 0x202;
  const Arch& arch = machine.arch();
  const Value flags = status_flags(machine);
  if (arch.id == ArchId::Arm)
    return flags | arm_user_mode | ((machine.pc() & arch.mode_bit()) != 0 ? thumb_status : 0);
  return arch.id == ArchId::AArch64 ? flags : flags | x86_interrupts_on;
}

const SignalFrame& layout_of(const Abi& abi, bool with_info) {
  return with_info || !abi.plain_frame ? abi.frame : *abi.plain_frame;
}

/// The kernel's trampolines lie in the first page above the mappings.
uint64_t trampoline_of(const System& system, const SignalFrame& layout) {
  constexpr uint64_t spacing = 32;
  return system.layout.mapping_end + (&layout == &system.abi->frame ? spacing : 2 * spacing);
}

} // namespace

std::vector<FixedCode> trampolines(const System& system) {
  std::vector<FixedCode> code;
  for (const bool with_info : {true, false})
    if (const SignalFrame& layout = layout_of(*system.abi, with_info); !layout.trampoline.empty())
      code.push_back({trampoline_of(system, layout), layout.trampoline});
  return code;
}

Record mask_record(const System& system, uint64_t mask) {
  uint64_t renumbered = 0;
  for (int signal = 1; signal <= 64; ++signal)
    if ((mask & bit_of(signal)) != 0) renumbered |= bit_of(system.abi->signals.to_guest(signal));
  Record record;
  for (unsigned bit = 0; bit < 64; bit += system.arch.word_bits)
    record.field(system.arch.word_bytes(), renumbered >> bit);
  return record.pad_to(system.abi->signal_count / 8);
}

uint64_t load_mask(const Call& call, uint64_t address) {
  const uint64_t given =
      call.word() == 8 ? call.load(address, 8) : call.load(address, 4) | call.load(address + 4, 4) << 32;
  uint64_t mask = 0;
  for (int signal = 1; signal <= 64; ++signal)
    if ((given & bit_of(signal)) != 0) mask |= bit_of(call.abi.signals.to_host(signal));
  return mask & ~(bit_of(SIGKILL) | bit_of(SIGSTOP));
}

Record info_record(const System& system, const Signal& signal) {
  const Abi& abi = *system.abi;
  const unsigned word = system.arch.word_bytes();
  const uint64_t code = abi.signal_codes.to_guest(signal.code);
  Record record;
  record.field(4, abi.signals.to_guest(signal.number));
  record.fields(4, {abi.swaps_signal_fields ? code : 0, abi.swaps_signal_fields ? 0 : code}).pad_to(8 + word);
  if (signal.code > 0 && signal.sender == 0)
    record.field(word, signal.address);
  else
    record.fields(4, {signal.sender, signal.code == SI_TIMER ? 0 : guest_user})
        .field(signal.code > 0 ? 4 : word, signal.value);
  return record.pad_to(128);
}

void enter_handler(Machine& machine, const System& system, const Signal& signal, const SignalAction& action,
                   uint64_t stack_pointer) {
  constexpr uint64_t has_restorer = 0x04000000;
  const Arch& arch = machine.arch();
  const SignalFrame& layout = layout_of(*system.abi, (action.flags & SA_SIGINFO) != 0);
  const uint64_t frame = align_down(stack_pointer - arch.calls.red_zone - layout.size, 16) -
                         (arch.calls.link ? 0 : arch.word_bytes());
  const auto put = [&](std::optional<unsigned> offset, Value value) {
    if (offset) machine.store(machine.word(frame + *offset), value);
  };
  const Value status = layout.status ? status_of(machine) : Value();
  Registers& registers = machine.registers();
  ThreadSignals& signals = edit_signals(machine.state().thread());

  Record().pad_to(layout.size).store(machine, frame);
  if (layout.has_back_chain) put(0, registers.get(arch.stack_pointer));
  for (const auto [slot, offset] : layout.registers) put(offset, registers.get(slot));
  put(layout.register_pointer, machine.word(frame + layout.registers.front().offset));
  put(layout.pc, machine.word(arch.code_address(machine.pc())));
  put(layout.status, status);
  put(layout.fault_address, resize(signal.address, arch.word_bits));
  mask_record(system, signals.usually_blocked.value_or(signals.blocked)).store(machine, frame + layout.mask);
  if (layout.info) info_record(system, signal).store(machine, frame + *layout.info);
  if (arch.reservation) registers.set(*arch.reservation, 0);
  signals.interrupted.insert_or_assign(frame, registers);

  const bool uses_restorer =
      layout.trampoline.empty() || (system.abi->action.restorer && (action.flags & has_restorer) != 0);
  const Value return_address = machine.word(uses_restorer ? action.restorer : trampoline_of(system, layout));
  if (arch.calls.link)
    registers.set(*arch.calls.link, return_address);
  else
    put(0, return_address);
  registers.set(arch.stack_pointer, frame);
  const CallFrame call(machine);
  call.set_argument(0, machine.word(system.abi->signals.to_guest(signal.number)));
  if (layout.info) {
    call.set_argument(1, machine.word(frame + *layout.info));
    call.set_argument(2, machine.word(frame + *layout.context));
  }
  for (const auto& [slot, value] : system.abi->handler_values) registers.set(slot, value);
  enter_function(machine, *system.program, action.handler, 0);
}

Result leave_handler(Call& call) {
  Machine& machine = call.machine;
  const SignalFrame& layout = layout_of(call.abi, call.name == "rt_sigreturn");
  const uint64_t frame =
      machine.concretize(machine.registers().get(machine.arch().stack_pointer)) - layout.popped;
  const uint64_t mask = load_mask(call, frame + layout.mask);
  const auto saved = [&](unsigned offset) { return machine.load(machine.word(frame + offset), call.word()); };
  const Value status = layout.status ? saved(*layout.status) : machine.word(0);
  const bool is_thumb = machine.arch().mode_bit() != 0 && machine.branch(ne(status & thumb_status, 0));
  if (asks_for_single_steps(machine, status)) return call.give_up("single steps");

  ThreadSignals& signals = edit_signals(call.state().thread());
  if (auto interrupted = signals.interrupted.extract(frame))
    machine.registers() = std::move(interrupted.mapped());
  signals.blocked = mask;
  reschedule(call.state());
  for (const auto [slot, offset] : layout.registers) machine.registers().set(slot, saved(offset));
  if (layout.status) set_status_flags(machine, status);
  machine.jump(saved(layout.pc) | is_thumb);
  return std::nullopt;
}

} // namespace clew
