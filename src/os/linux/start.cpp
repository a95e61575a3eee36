#include "os/linux/start.h"

#include "arch/powerpc.h"
#include "base/error.h"
#include "base/text.h"
#include "os/linux/channels/network.h"
#include "os/linux/tasks/signals.h"
#include "os/linux/typing.h"

#include <algorithm>
#include <elf.h>
#include <fcntl.h>

namespace clew {
namespace {

using Kind = FileNode::Kind;

void map_module(AddressSpace& memory, const Module& module, const std::string& path,
                uint8_t added_protection) {
  for (const Segment& segment : module.image->layout().segments) {
    const uint64_t start = module.bias + segment.address, data_end = start + segment.file_size;
    const uint64_t file_end = segment.file_size == 0 ? page_of(start) : align_up(data_end, page_size);
    const uint64_t end = align_up(start + segment.memory_size, page_size);
    const uint8_t protection = segment.protection == 0 ? 0 : segment.protection | Read | added_protection;
    if (file_end > page_of(start))
      memory.map(
          {page_of(start), file_end, protection, module.image->file(), page_of(segment.file_offset), path});
    if (segment.memory_size <= segment.file_size) continue;
    if (file_end > data_end) memory.write_bytes(data_end, std::vector<uint8_t>(file_end - data_end));
    if (end > file_end) memory.map({file_end, end, static_cast<uint8_t>(protection | Write)});
  }
}

void map_code(Machine& machine, std::span<const FixedCode> pieces, const std::string& name) {
  for (const auto& [address, words] : pieces) {
    if (!machine.memory().mappings().find(address))
      machine.memory().map(
          {page_of(address), page_of(address) + page_size, Read | Execute, nullptr, 0, name});
    for (size_t i = 0; i < words.size(); ++i)
      machine.memory().write(address + 4 * i, machine.in_byte_order(Value(words[i], 32)));
  }
}

/// The strings and tables at the top of a new stack.
class InitialStack {
public:
  InitialStack(Machine& machine, uint64_t end) : machine_(machine), top_(end - machine.arch().word_bytes()) {}

  uint64_t push(const GuestBytes& bytes) {
    top_ -= bytes.size();
    bytes.store(machine_, top_);
    return top_;
  }
  uint64_t push_string(GuestBytes text) {
    text.append(Value(0, 8));
    return push(text);
  }
  /// Returns the stack pointer.
  uint64_t push_table(const std::vector<uint64_t>& words) {
    GuestBytes bytes;
    for (const uint64_t word : words) bytes.append(machine_.in_byte_order(machine_.word(word)));
    top_ = align_down(top_ - bytes.size(), 16) + bytes.size();
    return push(bytes);
  }

private:
  Machine& machine_;
  uint64_t top_;
};

uint64_t build_stack(Machine& machine, const System& system, const Executable& executable,
                     const ProgramStart& invocation) {
  InitialStack stack(machine, system.layout.stack_end);
  const uint64_t program_name = stack.push_string(GuestBytes(invocation.name));
  // The strings are pushed last first, so the table is built backwards.
  std::vector<uint64_t> table;
  for (const std::vector<GuestBytes>* strings : {&invocation.environment, &invocation.arguments}) {
    table.push_back(0);
    for (size_t i = strings->size(); i-- > 0;) table.push_back(stack.push_string((*strings)[i]));
  }
  table.push_back(invocation.arguments.size());
  std::ranges::reverse(table);

  const ImageLayout& program = executable.program.image->layout();
  const uint64_t bias = executable.program.bias;
  for (const auto& [key, value] : system.abi->auxiliary) table.insert(table.end(), {key, value});
  if (!system.abi->platform.empty())
    table.insert(table.end(),
                 {AT_PLATFORM, stack.push_string(GuestBytes(std::string(system.abi->platform)))});
  const std::pair<uint64_t, uint64_t> auxiliary[] = {
      {AT_HWCAP, system.arch.hardware_capabilities},
      {AT_PAGESZ, page_size},
      {AT_CLKTCK, 100},
      {AT_PHDR, program.program_headers + bias},
      {AT_PHENT, program.program_header_size},
      {AT_PHNUM, program.program_header_count},
      {AT_BASE, executable.interpreter.bias},
      {AT_FLAGS, 0},
      {AT_ENTRY, program.entry + bias},
      {AT_UID, guest_user},
      {AT_EUID, guest_user},
      {AT_GID, guest_user},
      {AT_EGID, guest_user},
      {AT_SECURE, 0},
      {AT_EXECFN, program_name},
      {AT_RANDOM, stack.push(GuestBytes(random_bytes(machine.state(), 16)))},
      {AT_NULL, 0}};
  for (const auto& [key, value] : auxiliary) table.insert(table.end(), {key, value});
  return stack.push_table(table);
}

const Image& find_interpreter(const System& system, State& state, const Image& program) {
  const std::string& path = program.layout().interpreter;
  const FileNode node = FileSystem(system, state).find(system.sandbox.working_folder(), path, true);
  const auto file = node.kind == Kind::File ? system.sandbox.contents(node.host) : nullptr;
  const Image* image = file ? system.image_of(file, path) : nullptr;
  if (image && image->layout().machine == system.arch.elf_machine && image->layout().position_independent)
    return *image;
  throw UserError(
      "{} needs the dynamic loader {}, which is {}; give its libraries with --sysroot, such as /usr/{}",
      escaped(program.name()), escaped(path), file ? "not one for it" : "missing", system.arch.triplet);
}

FileNode add_input_file(Machine& machine, FileSystem& files, const std::string& path, const Input& input,
                        InputId id) {
  if (!input.bound) return files.create(path, {.data = Shared<GuestBytes>::make(input.bytes)});
  declare_stream(machine, id, input);
  return files.create(path, {.input = id});
}

void open_files(Machine& machine, const System& system, const Launch& launch) {
  State& state = machine.state();
  FileSystem files(system, state);
  state.process().components.edit<DescriptorTable>().working_folder = system.sandbox.working_folder();
  for (uint32_t i = 0; i < launch.files.size(); ++i) {
    const FileNode place = files.find(system.sandbox.working_folder(), launch.files[i].name, true);
    if (place.path.empty() || place.kind == Kind::Folder)
      throw UserError("the guest cannot have a file at {}", escaped(launch.files[i].name));
    add_input_file(machine, files, place.path, launch.files[i].input, {InputId::Kind::File, i});
  }
  for (int number = 0; number < 3; ++number) {
    OpenFile file{.flags = number == 0 ? O_RDONLY : launch.pass_through ? O_WRONLY : O_RDWR};
    FileNode node{.kind = launch.pass_through ? Kind::HostStream : Kind::Terminal, .number = number};
    if (number == 0 && !launch.pass_through) {
      node = add_input_file(machine, files, "", launch.standard_input, {});
      files.edit_inode(node).links = 1;
      if (launch.standard_input.bound) file.cursor.emplace();
    }
    file.node = std::make_shared<const FileNode>(std::move(node));
    add_descriptor(state, std::move(file));
  }
}

} // namespace

void enter_function(Machine& machine, const Image& program, uint64_t pointer, uint64_t bias) {
  constexpr size_t last_flags_byte = offsetof(Elf64_Ehdr, e_flags) + 3;
  const Arch& arch = machine.arch();
  if (arch.id == ArchId::PowerPc64 && arch.big_endian &&
      (program.file()->bytes()[last_flags_byte] & EF_PPC64_ABI) != 2) {
    machine.registers().set(powerpc_slot::r(2), machine.load(machine.word(pointer + 8), 8) + bias);
    return machine.jump(machine.load(machine.word(pointer), 8) + bias);
  }
  if (arch.calls.own_address) machine.registers().set(*arch.calls.own_address, pointer);
  machine.jump(pointer);
}

Executable place_executable(const System& system, State& state, const Image& image, bool with_interpreter) {
  const ImageLayout& layout = image.layout();
  const uint64_t end = system.layout.mapping_end;
  const uint64_t bias =
      layout.position_independent
          ? align_down(system.layout.program, std::max(layout.alignment, page_size)) - page_of(layout.start)
          : 0;
  if (layout.end - layout.start > end || bias + layout.end > end)
    throw UserError("{} does not fit in a process's memory", escaped(image.name()));
  if (layout.entry == 0)
    throw UserError("{} has no entry point: it is a library, not a program", escaped(image.name()));
  if (layout.interpreter.empty() || !with_interpreter) return {module_of(image, bias)};
  const Image& loader = find_interpreter(system, state, image);
  return {module_of(image, bias), module_of(loader, page_of(end - loader.layout().end))};
}

void load_executable(Machine& machine, const System& system, const Executable& executable,
                     const std::string& path, const ProgramStart& invocation) {
  const auto& [program, interpreter] = executable;
  const ImageLayout& layout = program.image->layout();
  ProcessInfo& process = edit_info(machine.state().process());
  process.path = path;
  process.heap_start = process.heap_end = align_up(program.bias + layout.end, page_size);
  process.read_implies_execute = !layout.executable_stack && system.arch.word_bits == 32;
  process.has_robust_list = process.has_protected = process.has_drawn_random = false;

  AddressSpace& memory = machine.memory();
  const uint8_t added = process.read_implies_execute ? Execute : 0;
  map_module(memory, program, path, added);
  if (interpreter.image) map_module(memory, interpreter, interpreter.image->name(), added);
  map_code(machine, trampolines(system), "[sigpage]");
  map_code(machine, system.abi->helpers, "[vectors]");
  const uint64_t stack_end = system.layout.stack_end;
  const uint8_t stack_protection =
      Read | Write | (layout.executable_stack.value_or(false) ? uint8_t{Execute} : added);
  memory.map({stack_end - MemoryLayout::stack_size, stack_end, stack_protection, nullptr, 0, "[stack]"});

  try {
    machine.registers().set(system.arch.stack_pointer, build_stack(machine, system, executable, invocation));
  } catch (const MemoryFault&) {
    throw UserError("the arguments and the environment do not fit on the stack");
  }
  const Module& first = interpreter.image ? interpreter : program;
  try {
    enter_function(machine, *first.image, first.bias + first.image->layout().entry, first.bias);
  } catch (const MemoryFault&) {
    throw UserError("the entry point of {} lies outside it", escaped(first.image->name()));
  }
}

ProgramStart program_start_of(Machine& machine, const Launch& launch) {
  const auto text_of = [&](const std::string& prefix, const Input& input, InputId id) {
    GuestBytes text(prefix + input.bytes);
    if (input.bound)
      for (const Value byte : declare_string(machine, id, input)) text.append(byte);
    return text;
  };
  ProgramStart invocation{launch.name.empty() ? launch.program : launch.name};
  invocation.arguments.emplace_back(invocation.name);
  for (uint32_t i = 0; i < launch.arguments.size(); ++i)
    invocation.arguments.push_back(text_of("", launch.arguments[i], {InputId::Kind::Argument, i}));
  for (uint32_t i = 0; i < launch.environment.size(); ++i)
    invocation.environment.push_back(text_of(launch.environment[i].name + '=', launch.environment[i].input,
                                             {InputId::Kind::Environment, i}));
  return invocation;
}

void prepare_process(Machine& machine, const Launch& launch) {
  State& state = machine.state();
  state.components.edit<Chance>().random = Random(launch.seed);
  state.process().components.edit<Signals>();
  edit_info(state.thread());
  edit_signals(state.thread());
}

void connect_process(Machine& machine, const System& system, const Launch& launch) {
  State& state = machine.state();
  open_files(machine, system, launch);
  offer_network_input(state, launch);
  note_typed_strings(state, system, launch);
}

void start_process(Machine& machine, const System& system, const Launch& launch) {
  prepare_process(machine, launch);
  load_executable(machine, system, {system.program_module, system.interpreter}, system.sandbox.program_path(),
                  program_start_of(machine, launch));
  connect_process(machine, system, launch);
}

} // namespace clew
