#include "analysis/vm/on_machine.h"

#include "analysis/vm/guests/clew/guest.h"
#include "analysis/vm/linux/failures.h"
#include "analysis/vm/linux/memory.h"
#include "base/error.h"

#include <cstdio>
#include <link.h>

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

std::string last_component(const std::string& path) { return path.substr(path.rfind('/') + 1); }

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
    open_libraries(launch);
    if (!launch.guest->brings_program)
      for (const LinuxKernel::Task& task : linux_.processes(pc_.make_state()->memory()))
        if (task.program == first_.name && task.code_start != 0)
          first_.bias = task.code_start - code_offset();
  }
  first_.is_program = true;
  pc_.add(chance_);
  pc_.add(streams_);
  if (snapshot_.has_symbolic_hardware) pc_.add(hardware_);
}

void OnMachine::open_libraries(const Launch& launch) {
  const GuestFiles files = launch.guest->brings_program
                               ? program_files(launch.program, launch.sysroot)
                               : mounted_files({snapshot_.program_folder(), std::string(home)});
  for (const auto& [path, mode, contents] : files)
    if (const std::string name = last_component(path);
        name != first_.name && contents->text().starts_with(ELFMAG))
      libraries_.try_emplace(name, contents, name);
}

/// glibc's loader lists them for debuggers.
std::vector<Module> OnMachine::mapped_libraries(const AddressSpace& memory) const {
  constexpr size_t most_links = 256;
  const auto loader = libraries_.find(last_component(program_->layout().interpreter));
  const std::optional<LinuxKernel::Task> task =
      loader == libraries_.end() ? std::nullopt : linux_.current_task(memory);
  const uint64_t base = task && task->program == first_.name ? linux_.loader_base(memory, *task) : 0;
  if (base == 0) return {};
  std::vector<Module> modules = {module_of(loader->second, base)};
  const std::vector<Symbol> list = loader->second.symbols_named("_r_debug");
  uint64_t link = list.empty() ? 0 : number_at(memory, base + list[0].address + offsetof(r_debug, r_map));
  for (size_t i = 0; link != 0 && i < most_links;
       ++i, link = number_at(memory, link + offsetof(link_map, l_next))) {
    const auto library = libraries_.find(
        last_component(text_at(memory, number_at(memory, link + offsetof(link_map, l_name)))));
    if (library != libraries_.end() && library != loader)
      modules.push_back(module_of(library->second, number_at(memory, link + offsetof(link_map, l_addr))));
  }
  return modules;
}

/// Where the program's file has its first code.
uint64_t OnMachine::code_offset() const {
  for (const Segment& segment : program_->layout().segments)
    if (segment.protection & Execute) return segment.address;
  return 0;
}

bool OnMachine::is_in_program(Machine& machine) const {
  const std::optional<LinuxKernel::Task> task =
      pc::privilege(machine.state()) == 0 ? std::nullopt : linux_.current_task(machine.memory());
  return task && task->program == first_.name;
}

std::optional<SummarisedProgram> OnMachine::prepare_summaries(const Launch& launch, HookTable& hooks) const {
  const bool gets_text = launch.standard_input.is_symbolic() || launch.has_symbolic_string() ||
                         std::ranges::any_of(launch.files, &Input::is_symbolic, &NamedInput::input);
  if (!program_ || !runs_program_ || !gets_text || !streams_.add_hooks(hooks)) return std::nullopt;
  return SummarisedProgram{
      [this](Machine& machine) {
        std::vector<Module> modules = mapped_libraries(machine.memory());
        modules.insert(modules.begin(), first_);
        return modules;
      },
      [this](Machine& machine) { return is_in_program(machine) && (streams_.update(machine.state()), true); },
      [this](Machine& machine) {
        return !is_in_program(machine) || linux_.is_in_loader(machine.memory(), machine.pc());
      }};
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
  chance_.add_hooks(hooks);
  if (snapshot_.has_symbolic_hardware) add_dma_hooks(linux_, hooks);
  if (program_ && runs_program_) add_crash_hook(linux_, std::string(first_.name), hooks);
  if (program_) linux_.hook(hooks, "start_thread", [this](Machine& machine) { check_placement(machine); });
  if (!passes_output_) return nullptr;
  auto console = std::make_unique<HostConsole>();
  setup.observers.push_back(console.get());
  return console;
}

std::unique_ptr<State> OnMachine::start(Machine& machine, const Launch& launch) {
  std::unique_ptr<State> state = pc_.start(machine);
  door_.begin(machine, launch);
  if (!snapshot_.is_waiting) pc::type_on_console(*state, launch.standard_input.bytes);
  machine.report({Caveat::Kind::Assumption,
                  "the machine runs on from the snapshot, which fixes its random numbers, and in one "
                  "schedule, where an instruction takes a nanosecond",
                  ""});
  if (snapshot_.has_symbolic_hardware) report_symbolic_hardware(machine, launch.guest->has_symbolic_marks);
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
  if (!program_) return modules;
  modules.push_back(module_of(linux_.image(), 0));
  std::ranges::copy(mapped_libraries(state.memory()), std::back_inserter(modules));
  return modules;
}

bool OnMachine::is_mapped(const State& state, uint64_t address) const {
  if (!program_ || address >> 63 != 0 || (!first_.holds(address) && libraries_.empty())) return true;
  const std::optional<LinuxKernel::Task> task = linux_.current_task(state.memory());
  return !task || task->program == first_.name;
}

Platform::CodeOrigin OnMachine::origin(const State& state) const {
  const std::optional<Module> module = locate(state).module;
  return module ? CodeOrigin(module->image->file().get(), module->bias) : CodeOrigin();
}

} // namespace clew::vm
