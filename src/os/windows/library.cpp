#include "os/windows/library.h"

#include "base/error.h"
#include "base/text.h"
#include "loader/pe_file.h"
#include "os/stand_ins/module_file.h"
#include "os/stand_ins/stand_ins.h"
#include "os/windows/text.h"

#include <deque>

namespace clew::windows {
namespace {

using stand_in::ModuleFile;
using stand_in::words_of;

/// Every function that only Windows has.
struct Table {
  Table() {
    for (const auto group : {console_api, exception_api, file_api, folder_api, locale_api, memory_api,
                             module_api, process_api, thread_api})
      for (const auto& [names, arguments, run] : group())
        for (const std::string_view name : words_of(names))
          for (const std::string_view form : forms_of(name)) add(form, run), popped.emplace(form, arguments);
    for (const auto group :
         {cxx_functions, console_functions, descriptor_functions, exception_functions, folder_functions,
          format_functions, module_routines, number_functions, scope_functions, start_functions,
          string_functions, text_mode_routines, thread_functions})
      for (const auto& [names, run] : group())
        for (const std::string_view name : words_of(names)) add(name, run);
    std::ranges::copy(words_of(shared_functions()), std::back_inserter(exported));
  }

  std::vector<std::string_view> forms_of(std::string_view name) {
    if (!name.ends_with('*')) return {name};
    const std::string stem(name.substr(0, name.size() - 1));
    return {spelt.emplace_back(stem + 'A'), spelt.emplace_back(stem + 'W')};
  }
  void add(std::string_view names, Value (*run)(Call&)) {
    functions.emplace(names.substr(0, names.find('=')), run);
    if (!names.starts_with('.')) exported.push_back(names);
  }

  std::deque<std::string> spelt;
  stand_in::Functions functions;
  std::unordered_map<std::string_view, unsigned> popped;
  std::vector<std::string_view> exported;
};

const Table& table() {
  static const Table all;
  return all;
}

uint64_t heap_for(const System& system) {
  const uint64_t start = system.program_module.bias + system.program->layout().start,
                 end = system.program_module.bias + system.program->layout().end;
  // Old 64-bit programs lie low, and may count on a heap that does too.
  const uint64_t usual = start > INT32_MAX ? uint64_t{1} << 37 : 0x1100'0000;
  return start < usual + (1 << 26) && end > usual ? align_up(end, granularity) : usual;
}

/// As Windows does, and then where MinGW keeps the runtime of the compiler that the program names.
std::vector<std::string> folders_for(const System& system, const Launch& launch) {
  std::vector<std::string> folders = {parent_of(system.sandbox.program_path())};
  if (!launch.sysroot.empty())
    for (const char* below : {"", "/bin", "/lib"}) folders.push_back(launch.sysroot + below);
  constexpr std::string_view mark = "GCC: (GNU) ";
  const std::string_view text = system.program->pe()->file().text();
  for (size_t at = 0; (at = text.find(mark, at + 1)) != std::string_view::npos;) {
    const std::string_view version = text.substr(at + mark.size(), 32);
    std::string folder =
        fmt::format("/usr/lib/gcc/{}/{}", system.arch.triplet,
                    version.substr(0, version.find_first_not_of("0123456789-abcdefghijklmnopqrstuvwxyz")));
    if (std::ranges::count(folders, folder) == 0) folders.push_back(std::move(folder));
  }
  folders.push_back(fmt::format("/usr/{}/lib", system.arch.triplet));
  return folders;
}

} // namespace

MemoryLayout memory_layout(const Arch& arch) {
  if (arch.word_bits == 64) return {0x1'4000'0000, 0x7ff0'0000'0000, 0x7ff1'0000'0000};
  return {0x40'0000, 0x7800'0000, 0x7ff0'0000};
}

uint64_t program_bias(const Image& program, const MemoryLayout& layout) {
  constexpr uint64_t of_system = 1 << 24;
  const uint64_t start = program.layout().start, size = program.layout().end - start,
                 room = layout.mapping_end - of_system;
  if (start >= MemoryLayout::lowest && program.layout().end <= room) return 0;
  if (!program.pe()->is_movable || size > room - layout.program)
    throw UserError("{} does not fit in a process's memory at its image base, {:#x}", escaped(program.name()),
                    start);
  return layout.program - start;
}

bool is_system_library(std::string_view name) {
  static const std::vector<std::string_view> prefixes =
      words_of("kernel32. kernelbase. ntdll. msvcr ucrtbase vcruntime api-ms- ext-ms- advapi32. bcrypt "
               "user32. shell32. shlwapi. "
               "winmm. psapi. ws2_32. wsock32. ole32. oleaut32. gdi32. crypt32. version. dbghelp. userenv. "
               "cryptbase.");
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

Library::Library(const System& given, const Launch& launch)
    : Runtime(given, table().functions, heap_for(given), ThreadBlock::own_words),
      folders(folders_for(given, launch)) {
  if (system.arch.word_bits == 32) popped = table().popped;
  ModuleFile module(system.arch);
  // Offsets first: the module's size decides where it lies.
  code = {module.add_function("system call", ModuleFile::Instruction::SystemCall),
          module.add_function("clone call", ModuleFile::Instruction::SystemCall),
          module.add_function("return")};
  loaded = module.add_function("library loaded");
  fault = module.add_function("fault", ModuleFile::Instruction::PushFlags);
  std::unordered_map<std::string_view, uint64_t> data;
  const auto add_aliases = [&](std::string_view names, auto& table, uint64_t address) {
    for (size_t start = 0, end = 0; start < names.size(); start = end + 1) {
      end = std::min(names.find('=', start), names.size());
      table.emplace(names.substr(start, end - start), address);
      if (start != 0) module.add_alias(names.substr(start, end - start));
    }
  };
  for (const std::string_view names : table().exported) {
    const std::string_view name = names.substr(0, names.find('='));
    add_aliases(names, exports, served_.emplace_back(name, module.add_function(name)).second);
  }
  for (const auto& [names, words] : runtime_variables())
    add_aliases(names, data,
                module.add_variable(names.substr(0, names.find('=')), words * system.arch.word_bytes()));
  for (const PeFile::Import& import : system.program->pe()->imports) {
    const std::string from = lowered(import.library);
    library.imitates_msvcrt |= from.starts_with("msvcr");
    is_lenient |= from == "msvcrt.dll";
    // So that it is a place. What is read, and not called, must fault.
    if (is_system_library(from) && !import.name.empty() && !import.name.starts_with('_') &&
        !import.name.starts_with('?') && !exports.contains(import.name) && !data.contains(import.name))
      missing_.emplace_back(import.name, module.add_function(import.name));
  }
  file_ = module.finish();
  base_ = align_down(module_end - module.end(), granularity);
  data_ = base_ + module.data_start();
  for (uint64_t* address : {&code.system_call, &code.clone, &code.returned, &loaded, &fault})
    *address += base_;
  for (auto& [name, address] : exports) address += base_;
  for (const auto& [name, offset] : data) exports[name] = variables[name] = data_ + offset;
}

void Library::map(Machine& machine) const {
  machine.memory().map({kernel_base(), base_, Read});
  machine.memory().map({base_, data_, Read | Execute, file_, 0, std::string(stand_ins_name)});
  machine.memory().map({data_, module_end, Read | Write});
}

void Library::add_hooks(HookTable& hooks) const {
  hook_runtime(*this, hooks);
  hook_function(*this, hooks, ".fault", fault);
  for (const auto& [name, offset] : served_) hook_function(*this, hooks, name, base_ + offset);
  for (const auto& missing : missing_)
    hooks.add({base_ + missing.second + ModuleFile::step, [&missing](Machine& machine) {
                 machine.end(
                     {Ending::Kind::Unsupported,
                      {},
                      fmt::format("the program calls {}, which has no stand-in", escaped(missing.first))});
               }});
}

uint64_t Library::missing(std::string_view name) const {
  const auto found = std::ranges::find(missing_, name, &std::pair<std::string_view, uint64_t>::first);
  return found == missing_.end() ? 0 : base_ + found->second;
}

Value checked(const Call& call, Value result) {
  if (!call.is_failure(result)) return result;
  const int error = errno_in(call, result);
  call.set_errno(runtime_errno(error));
  call.store_int(call.own(ThreadBlock::system_error), static_cast<uint32_t>(error_of(error)));
  return fail(call, error_of(error), -1);
}

uint64_t map_region(const Call& call, uint64_t size, uint8_t protection) {
  AddressSpace& memory = call.machine.memory();
  if (size > call.runtime.module_end) return 0;
  // A page stays free after it, so that it is not joined to its neighbour.
  const auto gap = memory.mappings().highest_gap(align_up(size, page_size) + granularity,
                                                 MemoryLayout::lowest, call.runtime.module_end);
  if (!gap) return 0;
  const uint64_t start = align_up(*gap, granularity);
  memory.map({start, start + align_up(size, page_size), protection});
  return start;
}

uint64_t map_absence(const Call& call, std::string_view what, uint64_t address) {
  AddressSpace& memory = call.machine.memory();
  if (address == 0) address = map_region(call, page_size, 0);
  if (address != 0)
    memory.map({address, address + page_size, 0, nullptr, 0, std::string(absence_mark) += what});
  return address;
}

uint8_t data_protection(const Call& call) {
  return Read | Write | (call.runtime.system.program->pe()->has_executable_data ? Execute : 0);
}

void crash(const Call& call, int signal, std::string what) {
  call.machine.end({Ending::Kind::Crashed, Value(signal, 8), std::move(what)});
  Call::leave();
}

} // namespace clew::windows
