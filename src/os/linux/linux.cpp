#include "os/linux/linux.h"

#include "cpu/fault_origin.h"
#include "cpu/sources.h"
#include "os/linux/settings.h"
#include "os/linux/start.h"
#include "os/linux/tasks/signals.h"
#include "os/linux/typing.h"
#include "os/stand_ins/stand_ins.h"

#include <csignal>
#include <fmt/core.h>

namespace clew {
namespace {

/// MIPS's `syscall` takes the number of the call that is meant, and then its arguments.
Result call_indirectly(Call& call) {
  const auto found = call.system.calls.find(call.integer(0));
  if (found == call.system.calls.end() || !found->second.run)
    return call.unsupported("that call through syscall");
  std::vector<Value> arguments;
  for (unsigned i = 1; i < 8; ++i) arguments.push_back(call.value(i));
  return found->second.run(Call(call.machine, call.system, found->second).with(std::move(arguments)));
}

Result run(Call& call, const SystemCall& entry) {
  try {
    if (entry.run) return entry.run(call);
    return entry.name == "syscall" ? call_indirectly(call)
                                   : call.unsupported(fmt::format("the system call {}", entry.name));
  } catch (const MemoryFault&) {
    return -EFAULT;
  }
}

Source::Kind source_of_result(std::string_view call) {
  if (call == "getpid" || call == "getppid" || call == "gettid") return Source::Kind::Environment;
  return call.starts_with("mmap") || call == "mremap" || call == "brk" ? Source::Kind::Address
                                                                       : Source::Kind::Answer;
}

Result dispatch(Machine& machine, const System& system) {
  const auto found = system.calls.find(
      machine.concretize(resize(machine.registers().get(system.arch.system_calls.number), 32)));
  if (found == system.calls.end()) return -ENOSYS;
  const SystemCall& entry = found->second;
  Call call(machine, system, entry);
  const bool may_race = !entry.is_orderly && has_rival_process(machine.state());
  const Result result = run(call, entry);
  if (result.value && machine.setup().sources)
    report_source(machine, {source_of_result(entry.name), entry.name});
  // Closing and exiting count as orderly, so a call whose failure shows that they have or have not happened
  // does not.
  if (result.value && (may_race || result.value->is(-uint64_t{EAGAIN}) || result.value->is(-uint64_t{EPIPE})))
    report_race(machine);
  return result;
}

/// The address of a fault as a handler sees it. Forks until all that it can be fault in the same way.
Value shown_address(Machine& machine, MemoryFault fault, const Mapping* mapping) {
  constexpr uint64_t widest_access = 8;
  State& state = machine.state();
  const Value plain(fault.address, 64);
  if (!state.thread().components.find<FaultOrigin>()) return plain;
  const FaultOrigin origin = std::exchange(state.thread().components.edit<FaultOrigin>(), {});
  if (!origin.address || origin.pc != machine.pc() || fault.address - origin.chosen >= widest_access ||
      !(action_of(state.process(), SIGSEGV).has_handler() ||
        action_of(state.process(), SIGBUS).has_handler()))
    return plain;
  if (fault.access == Execute) {
    machine.report(
        {Caveat::Kind::Gap, "a signal's handler saw only one of the bad targets that a jump can have", ""});
    return plain;
  }
  const Value address = *origin.address;
  const auto lies_in = [&](const Mapping& one) { return within(address, one.start, one.end - 1); };
  Value is_alike = Value::truth(true);
  if (fault.address != origin.chosen)
    is_alike = eq(address, origin.chosen);
  else if (mapping)
    is_alike = lies_in(*mapping);
  else
    for (const Mapping& other : machine.memory().mappings().all()) is_alike = is_alike & ~lies_in(other);
  machine.branch(is_alike);
  return resize(address, 64) + (fault.address - origin.chosen);
}

} // namespace

Linux::Linux(const Launch& launch)
    : system_(std::make_unique<System>(launch)),
      stand_ins_(launch.no_libs ? std::make_unique<StandIns>(*system_) : nullptr) {}
Linux::~Linux() = default;

const Arch& Linux::arch() const { return system_->arch; }

std::unique_ptr<State> Linux::start(Machine& machine, const Launch& launch) {
  auto state = std::make_unique<State>(arch());
  machine.enter(*state);
  start_process(machine, *system_, launch);
  if (stand_ins_) stand_ins_->link(machine, machine.registers().get(arch().stack_pointer).number());
  return state;
}

void Linux::add_hooks(HookTable& hooks) const {
  if (stand_ins_) stand_ins_->add_hooks(hooks);
}

void Linux::system_call(Machine& machine, ir::Jump jump) {
  if (jump == ir::Jump::ForeignSystemCall)
    return machine.end(
        {Ending::Kind::Unsupported, {}, "the sandbox does not provide 32-bit system calls to 64-bit code"});
  const Result result = dispatch(machine, *system_);
  if (!result.value) return;
  set_result(machine.registers(), *system_, *result.value);
  after_call(machine.state(), *result.value);
}

void Linux::trap(Machine& machine, ir::Jump jump) {
  const bool is_x86 = arch().id == ArchId::Amd64 || arch().id == ArchId::X86;
  // Only x86 and s390x have gone past the instruction by then.
  if (jump == ir::Jump::Breakpoint && !is_x86 && arch().id != ArchId::S390x)
    machine.jump(machine.arrival().from);
  const Value address(arch().code_address(machine.pc()), 64);
  switch (jump) {
  case ir::Jump::Breakpoint:
    return force_signal(machine, *system_,
                        is_x86 ? Signal{SIGTRAP, SI_KERNEL} : Signal{SIGTRAP, TRAP_BRKPT, address},
                        "a breakpoint");
  case ir::Jump::Illegal:
    return force_signal(machine, *system_, {SIGILL, is_x86 ? ILL_ILLOPN : ILL_ILLOPC, address},
                        "an illegal instruction");
  case ir::Jump::Divide:
    return force_signal(machine, *system_, {SIGFPE, FPE_INTDIV, address},
                        "a division by zero, or one that overflows");
  default:
    if (!is_x86) return force_signal(machine, *system_, {SIGBUS, BUS_ADRALN}, "a misaligned access");
    return force_signal(machine, *system_, {SIGSEGV, SI_KERNEL},
                        "a privileged instruction or a misaligned access");
  }
}

void Linux::fault(Machine& machine, MemoryFault fault) {
  const Mapping* mapping = machine.memory().mappings().find(fault.address);
  const bool is_past_file = mapping && mapping->name == past_end_of_file;
  const char* access = fault.access == Read ? "read from" : fault.access == Write ? "write to" : "jump to";
  const int code = mapping ? SEGV_ACCERR : SEGV_MAPERR;
  const bool is_below_stack =
      !mapping && fault.address >= system_->layout.mapping_end && fault.address < system_->layout.stack_end;
  if (is_below_stack && limit_of(machine.state(), RLIMIT_STACK).soft > MemoryLayout::stack_size)
    return machine.end(
        {Ending::Kind::Unsupported, {}, "the sandbox does not provide a stack of more than 8 MiB"});
  if (arch().id == ArchId::AArch64 && !mapping &&
      machine.memory().mappings().find(fault.address & low_mask(56)))
    return machine.end(
        {Ending::Kind::Unsupported, {}, "the sandbox does not ignore the top byte of an address"});
  const Value address = shown_address(machine, fault, mapping);
  // The processor does not tell the kernel an address whose high bits differ.
  constexpr uint64_t half = uint64_t{1} << 47;
  if (machine.arch().id == ArchId::Amd64 &&
      machine.branch(ule(Value(2 * half, 64), resize(address, 64) + half)))
    return force_signal(machine, *system_, {SIGSEGV, SI_KERNEL, Value(0, 64)},
                        fmt::format("a {} {:#x}", access, fault.address));
  force_signal(machine, *system_,
               {is_past_file ? SIGBUS : SIGSEGV, code,
                system_->abi->rounds_faults ? address & ~(page_size - 1) : address},
               fmt::format("a {} {:#x}", access, fault.address));
}

void Linux::interrupt(Machine& machine) {
  prefer_typed_strings(machine);
  schedule(machine, *system_);
}

uint64_t Linux::ticks(Machine& machine) {
  // The dynamic loader only times itself.
  if (!system_->is_in_interpreter(machine.pc())) report_chance(machine, "the time");
  constexpr uint64_t ticks_a_nanosecond = 3, at_start = uint64_t{1} << 40;
  return at_start + ticks_a_nanosecond * nanoseconds(machine.state());
}

} // namespace clew
