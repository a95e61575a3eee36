#include "analysis/vm/on_machine.h"

#include "analysis/vm/guests/clew/guest.h"
#include "analysis/vm/linux/failures.h"
#include "base/error.h"

#include <cstdio>

namespace clew::vm {
namespace {

/// Where Linux puts a program when it does not randomise addresses.
uint64_t expected_bias(const ImageLayout& layout) {
  constexpr uint64_t with_loader = 0x5555'5555'4000, mappings_end = 0x7fff'f7ff'f000;
  if (!layout.position_independent) return 0;
  const uint64_t size = align_up(layout.end, page_size) - page_of(layout.start);
  return align_down(layout.interpreter.empty() ? mappings_end - size : with_loader,
                    std::max(layout.alignment, page_size)) -
         page_of(layout.start);
}

class HostConsole final : public Observer {
public:
  void on_output(Machine& /*machine*/, int /*stream*/, std::span<const Value> bytes,
                 Value /*count*/) override {
    for (const Value byte : bytes)
      if (std::putchar(static_cast<uint8_t>(byte.number())) == '\n') std::fflush(stdout);
  }
};

} // namespace

OnMachine::OnMachine(const Launch& launch)
    : snapshot_(Snapshot::open(launch.guest->snapshot)), door_(launch, snapshot_), pc_(snapshot_.machine()),
      linux_(snapshot_.kernel_file()), first_(module_of(linux_.image(), 0)),
      runs_program_(launch.guest->command.empty()), passes_output_(launch.pass_through) {
  loads_modules_ =
      launch.guest->command.find("insmod") != std::string::npos ||
      std::ranges::any_of(launch.mounts, [](const Mount& mount) { return mount.host.ends_with(".ko"); });
  if (launch.guest->brings_program || !snapshot_.program.empty()) {
    program_.emplace(Blob::of_file(launch.program), launch.program);
    first_ = module_of(*program_, expected_bias(program_->layout()));
    if (!launch.guest->brings_program)
      for (const LinuxKernel::Task& task : linux_.processes(pc_.make_state()->memory()))
        if (task.program == first_.name && task.code_start != 0)
          first_.bias = task.code_start - code_offset();
  }
  first_.is_program = true;
}

/// Where the program's file has its first code.
uint64_t OnMachine::code_offset() const {
  for (const Segment& segment : program_->layout().segments)
    if (segment.protection & Execute) return segment.address;
  return 0;
}

void OnMachine::check_placement(Machine& machine) const {
  if (const auto task = linux_.current_task(machine.memory());
      task && task->program == first_.name && task->code_start != first_.bias + code_offset())
    machine.report({Caveat::Kind::Gap, "the kernel has put the program where its places are not looked for",
                    "link it with -no-pie"});
}

std::unique_ptr<Observer> OnMachine::equip(MachineSetup& setup, HookTable& hooks) {
  hooks.add({CLEW_DOOR, [this](Machine& machine) { door_.answer(machine); }});
  add_failure_hooks(linux_, hooks);
  if (program_ && runs_program_) add_crash_hook(linux_, std::string(first_.name), hooks);
  if (const auto executed = linux_.address("start_thread"); executed && program_)
    hooks.add({*executed, [this](Machine& machine) { check_placement(machine); }});
  if (!passes_output_) return nullptr;
  auto console = std::make_unique<HostConsole>();
  setup.observers.push_back(console.get());
  return console;
}

std::unique_ptr<State> OnMachine::start(Machine& machine, const Launch& launch) {
  std::unique_ptr<State> state = pc_.start(machine);
  door_.begin(machine, launch);
  machine.report({Caveat::Kind::Assumption,
                  "the machine runs on from the snapshot, which fixes its random numbers, and in one "
                  "schedule, where an instruction takes a nanosecond",
                  ""});
  if (!linux_.address("panic"))
    machine.report(
        {Caveat::Kind::Assumption, "the kernel has no symbols, so its own failures are not seen", ""});
  return state;
}

/// Only the guest's kernel can map memory, so it is taken from the stack.
uint64_t OnMachine::allocate(Machine& machine, uint64_t size) const {
  constexpr uint64_t red_zone = 128, for_the_call = 8 << 10;
  const Slot slot = arch().stack_pointer;
  const uint64_t top = machine.concretize(machine.registers().get(slot)) - red_zone,
                 start = align_down(top - size - 1, 16);
  // A kernel's stack does not grow, and has an unmapped page below it.
  const uint64_t lowest = start - (pc::privilege(machine.state()) == 0 ? for_the_call : 0);
  if (machine.memory().accessible(lowest, top - lowest, 0) < top - lowest)
    throw UserError("in a whole machine the parameters lie on the stack, which has no room for {} bytes",
                    size);
  machine.memory().write_bytes(start, std::vector<uint8_t>(top - start));
  machine.registers().set(slot, machine.word(start));
  return start;
}

std::vector<Module> OnMachine::modules(const State& state) const {
  std::vector<Module> modules = linux_.modules(state.memory());
  modules.insert(modules.begin(), first_);
  if (program_) modules.push_back(module_of(linux_.image(), 0));
  return modules;
}

bool OnMachine::is_mapped(const State& state, uint64_t address) const {
  if (!program_ || !first_.holds(address)) return true;
  const std::optional<LinuxKernel::Task> task = linux_.current_task(state.memory());
  return !task || task->program == first_.name;
}

Platform::CodeOrigin OnMachine::origin(const State& state) const {
  const std::optional<Module> module = locate(state).module;
  return module ? CodeOrigin(module->image->file().get(), module->bias) : CodeOrigin();
}

} // namespace clew::vm
