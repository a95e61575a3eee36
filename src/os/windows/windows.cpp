#include "os/windows/windows.h"

#include "base/error.h"
#include "base/text.h"
#include "os/linux/call.h"
#include "os/linux/start.h"
#include "os/stand_ins/module_file.h"
#include "os/windows/arguments.h"
#include "os/windows/exceptions/dispatch.h"
#include "os/windows/modules.h"

namespace clew {
namespace windows {
namespace {

/// With the names of its files as the sandbox has them.
Launch in_sandbox(Launch launch) {
  launch.no_libs = false;
  for (NamedInput& file : launch.files) file.name = sandbox_path(file.name);
  for (Mount& mount : launch.mounts) mount.guest = sandbox_path(mount.guest);
  return launch;
}

/// The PEB, with the loader's empty rings, the process's parameters and a heap's header behind it.
uint64_t make_process_block(const Call& call) {
  const uint64_t word = call.word_bytes(), block = map_region(call, page_size, Read | Write),
                 loader = block + 0x800, parameters = block + 0x900, heap = block + 0xe00;
  Record record;
  record.pad_to(2 * word).fields(
      word, {call.runtime.bias + call.runtime.system.program->pe()->base, loader, parameters, 0, heap});
  record.pad_to(word == 8 ? 0xb8 : 0x64).field(4, 1);
  record.pad_to(word == 8 ? 0x118 : 0xa4).fields(4, {major_version, 0, build_number, 2});
  record.store(call.machine, block);
  for (uint64_t head = loader + 8 + word; head < loader + 8 + 7 * word; head += 2 * word)
    call.store_word(head, head), call.store_word(head + word, head);
  // The heap's flags, as they are without a debugger.
  call.store_int(heap + (word == 8 ? 0x70 : 0x40), 2);
  return block;
}

void lay_out_process(const Call& call, const Launch& launch) {
  constexpr uint64_t shared_data = 0x7ffe'0000, least_stack = 1 << 18;
  Machine& machine = call.machine;
  const MemoryLayout& layout = call.runtime.system.layout;
  const PeFile& pe = *call.runtime.system.program->pe();
  auto& process = machine.state().process().components.edit<ProcessInfo>();
  process.path = call.runtime.system.sandbox.program_path();
  process.heap_start = process.heap_end = call.runtime.heap_start;
  library_of(call).map(machine);
  map_absence(call, "KUSER_SHARED_DATA, which has no stand-in", shared_data);
  const uint64_t stack_size = align_up(
      std::clamp(pe.stack_size, least_stack, layout.stack_end - layout.mapping_end - granularity), page_size);
  machine.registers().set(
      machine.arch().thread_pointer,
      make_thread_block(call, layout.stack_end, stack_size, make_process_block(call), first_thread_id));
  machine.registers().set(machine.arch().stack_pointer, layout.stack_end - 512 - call.word_bytes());
  start_arguments(call, launch);
  start_runtime(call);
  load_program(call);
}

} // namespace

uint64_t make_thread_block(const Call& call, uint64_t stack_end, uint64_t stack_size, uint64_t process,
                           uint32_t id) {
  call.machine.memory().map(
      {stack_end - stack_size, stack_end, data_protection(call), nullptr, 0, "[stack]"});
  const ThreadBlock fields(call.word_bytes());
  const uint64_t block = map_region(call, ThreadBlock::size, Read | Write);
  if (block == 0) return 0;
  const std::pair<uint64_t, uint64_t> words[] = {
      {ThreadBlock::handlers, call.word_bits() == 32 ? UINT32_MAX : 0},
      {fields.stack_base, stack_end},
      {fields.stack_limit, stack_end - stack_size},
      {fields.self, block},
      {fields.process_id, guest_pid},
      {fields.thread_id, id},
      {fields.variables, block + ThreadBlock::variable_table},
      {fields.process_block, process},
      {ThreadBlock::own_words + 8 * ThreadBlock::seed, 1}};
  for (const auto& [offset, value] : words) call.store_word(block + offset, value);
  return block;
}

} // namespace windows

using namespace windows;

Windows::Windows(const Launch& launch)
    : linux_(in_sandbox(launch)), library_(std::make_unique<Library>(system(), launch)) {
  if (system().program->pe()->is_library && launch.call.empty())
    throw UserError("{} is a DLL, not a program; enter one of its functions with --call",
                    escaped(launch.program));
}
Windows::~Windows() = default;

uint64_t Windows::entry() const {
  return system().program->pe()->is_library ? library_->loaded
                                            : library_->bias + system().program->layout().entry;
}

uint64_t Windows::popped_by(uint64_t pc) const {
  for (const auto& [name, count] : library_->popped)
    if (library_->exports.at(name) == pc) return count * system().arch.word_bytes();
  return 0;
}

std::unique_ptr<State> Windows::start(Machine& machine, const Launch& launch) {
  auto state = std::make_unique<State>(system().arch);
  machine.enter(*state);
  prepare_process(machine, launch);
  try {
    lay_out_process(stand_in::Call(machine, *library_, {}), launch);
  } catch (const MemoryFault&) {
    throw UserError("{} or one of its DLLs is damaged: its data is not where its headers say",
                    escaped(launch.program));
  }
  connect_process(machine, system(), in_sandbox(launch));
  machine.report({Caveat::Kind::Assumption, "stand-ins serve the DLLs of Windows and its C runtime", ""});
  stand_in::Call::enter(machine, ".start", library_->code.clone + 2 * stand_in::ModuleFile::step);
  return state;
}

void Windows::add_hooks(HookTable& hooks) const { library_->add_hooks(hooks); }

void Windows::system_call(Machine& machine, ir::Jump jump) {
  if (library_->holds(machine.pc())) return linux_.system_call(machine, jump);
  machine.end({Ending::Kind::Unsupported,
               {},
               "the sandbox does not provide the system calls of Windows, only its DLLs"});
}

void Windows::trap(Machine& machine, ir::Jump jump) { raise_trap(machine, *library_, jump); }

void Windows::fault(Machine& machine, MemoryFault fault) {
  const Mapping* mapping = machine.memory().mappings().find(fault.address);
  if (mapping && mapping->name == unread_exports && mapping->protection == 0) {
    machine.memory().protect(mapping->start, mapping->end, Read);
    return machine.report({Caveat::Kind::Gap,
                           "the program searches the exports of a system DLL, of which it sees only some",
                           ""});
  }
  if (!mapping || !mapping->name.starts_with(absence_mark)) return raise_fault(machine, *library_, fault);
  machine.end({Ending::Kind::Unsupported,
               {},
               fmt::format("the program {} {}", fault.access == Execute ? "calls" : "uses",
                           mapping->name.substr(absence_mark.size()))});
}

} // namespace clew
