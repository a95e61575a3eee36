#include "analysis/vm/linux/failures.h"

#include "analysis/vm/job.h"
#include "analysis/vm/linux/memory.h"
#include "base/text.h"
#include "cpu/calling.h"
#include "os/machine/pc.h"

#include <csignal>
#include <fmt/core.h>

namespace clew::vm {
namespace {

/// The words of a `pt_regs`, which are part of the interface of ptrace.
constexpr std::string_view saved_registers[] = {"r15", "r14", "r13", "r12", "rbp", "rbx", "r11",
                                                "r10", "r9",  "r8",  "rax", "rcx", "rdx", "rsi",
                                                "rdi", "",    "",    "",    "",    "rsp", ""};
constexpr uint64_t saved_frame_pointer = 32, saved_pc = 128, saved_code_segment = 136,
                   saved_stack_pointer = 152;

uint64_t argument(Machine& machine, unsigned index) {
  return machine.state().path.model().evaluate(CallFrame(machine).argument(index));
}

void restore_registers(Machine& machine, uint64_t saved) {
  const std::vector<SlotInfo>& slots = machine.arch().slots;
  for (uint64_t at = saved; const std::string_view name : saved_registers) {
    if (!name.empty())
      machine.registers().set(std::ranges::find(slots, name, &SlotInfo::name) - slots.begin(),
                              machine.memory().read(at, 8));
    at += 8;
  }
  machine.jump(machine.state().path.model().evaluate(machine.memory().read(saved + saved_pc, 8)));
}

void fail(Machine& machine, KernelFailure failure, int signal, std::string detail) {
  machine.state().components.edit<KernelFailure>() = std::move(failure);
  machine.end({Ending::Kind::Crashed, Value(signal, 8), std::move(detail)});
}

void at_oops(const LinuxKernel& kernel, Machine& machine) {
  constexpr uint64_t is_write = 2, is_fetch = 16, ud2 = 0x0b0f;
  const AddressSpace& memory = machine.memory();
  const std::string text = text_at(memory, argument(machine, 0));
  const uint64_t saved = argument(machine, 1), error = argument(machine, 2);
  restore_registers(machine, saved);
  KernelFailure failure{.trace = kernel.backtrace(memory, machine.pc(),
                                                  number_at(memory, saved + saved_stack_pointer),
                                                  number_at(memory, saved + saved_frame_pointer))};
  if (text == "invalid opcode" && number_at(memory, machine.pc(), 2) == ud2)
    return fail(machine, {KernelFailure::Kind::Bug, std::move(failure.trace)}, SIGILL, "a kernel BUG");
  const std::string cause = text != "Oops" ? escaped(text)
                                           : fmt::format("a bad {} {:#x}",
                                                         error & is_fetch   ? "jump to"
                                                         : error & is_write ? "write to"
                                                                            : "read of",
                                                         pc::system_registers(machine.state()).cr2);
  fail(machine, std::move(failure), SIGSEGV, fmt::format("a kernel oops ({})", cause));
}

/// Only what comes before the first value that is not a string.
std::string panic_message(Machine& machine) {
  std::string format = text_at(machine.memory(), argument(machine, 0)), message;
  for (unsigned index = 1;; ++index) {
    const size_t at = format.find_first_of("%\n");
    message += format.substr(0, at);
    if (at == std::string::npos || format[at] == '\n') return message;
    if (format[at + 1] != 's' || index == machine.arch().calls.arguments.size()) return message + "...";
    message += text_at(machine.memory(), argument(machine, index));
    format.erase(0, at + 2);
  }
}

void at_panic(const LinuxKernel& kernel, Machine& machine) {
  const auto number_in = [&](std::string_view name) {
    const std::vector<SlotInfo>& slots = machine.arch().slots;
    return machine.state().path.model().evaluate(
        machine.registers().get(std::ranges::find(slots, name, &SlotInfo::name) - slots.begin()));
  };
  fail(machine,
       {KernelFailure::Kind::Panic,
        kernel.backtrace(machine.memory(), machine.pc(), number_in("rsp"), number_in("rbp"))},
       SIGABRT, fmt::format("a kernel panic ({})", escaped(panic_message(machine))));
}

/// The user's registers lie at the top of the task's stack in the kernel.
void at_core_dump(const LinuxKernel& kernel, const std::string& program, Machine& machine) {
  constexpr uint64_t stack_size = 16 << 10, user_code = 0x33, fault_address = 16;
  const AddressSpace& memory = machine.memory();
  const std::optional<LinuxKernel::Task> task = kernel.current_task(memory);
  if (!task || task->program != program) return;
  const uint64_t saved = number_at(memory, task->address + kernel.offset("task_struct.stack").value_or(0)) +
                         stack_size - 8 * std::size(saved_registers);
  // A child that the program has forked may die without ending it.
  const uint64_t parent =
      number_at(memory, task->address + kernel.offset("task_struct.real_parent").value_or(0));
  if (number_at(memory, saved + saved_code_segment, 2) != user_code ||
      kernel.task_at(memory, parent).program == program)
    return;
  const uint64_t information = argument(machine, 0);
  const auto signal = static_cast<int>(number_at(memory, information, 4));
  restore_registers(machine, saved);
  machine.end(
      {Ending::Kind::Crashed, Value(signal, 8),
       signal_text(signal) + (signal == SIGSEGV ? fmt::format(" (at the address {:#x})",
                                                              number_at(memory, information + fault_address))
                                                : "")});
}

} // namespace

void add_failure_hooks(const LinuxKernel& kernel, HookTable& hooks) {
  for (const std::string_view name : failure_functions)
    kernel.hook(hooks, name, std::bind_front(name == "panic" ? at_panic : at_oops, std::cref(kernel)));
}

void add_crash_hook(const LinuxKernel& kernel, const std::string& program, HookTable& hooks) {
  kernel.hook(hooks, "do_coredump", std::bind_front(at_core_dump, std::cref(kernel), program));
}

} // namespace clew::vm
