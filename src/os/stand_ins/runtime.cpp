#include "os/stand_ins/runtime.h"
#include "loader/library_caller.h"
#include "os/stand_ins/call.h"
#include "os/stand_ins/module_file.h"

namespace clew::stand_in {
namespace {

Flavour flavour_of(const Image& program) {
  const std::string& named = program.layout().interpreter;
  const std::string loader = named.empty() && !program.pe() ? loader_for(program) : named;
  const auto mentions = [&](std::string_view name) { return loader.find(name) != std::string::npos; };
  return mentions("musl") ? Flavour::Musl : mentions("uClibc") ? Flavour::UClibc : Flavour::Glibc;
}

/// What the program can have through `sbrk` before it meets the heap.
constexpr uint64_t break_room = 64 << 20;

Functions over(Functions own, Functions others) { return own.merge(others), own; }

/// A new thread has a stack of its own, on top of which lies its thread pointer.
void after_clone(Machine& machine) {
  const Value top = machine.registers().get(machine.arch().stack_pointer);
  const Frames* frames = machine.state().thread().components.find<Frames>();
  if (frames && !frames->list.empty() && top.is(frames->list.back().inner_stack_pointer))
    return Call::come_back(machine, true);
  machine.registers().set(machine.arch().thread_pointer, machine.load(top, machine.arch().word_bytes()));
  machine.state().thread().components.edit<Frames>() = {};
  Call::enter(machine, ".thread", machine.pc() + ModuleFile::step);
}

} // namespace

Functions functions_for(Flavour flavour) {
  Functions functions;
  const auto add = [&](const StandInList& group) {
    for (const StandIn& entry : group)
      for (const std::string_view name : words_of(entry.names)) functions.emplace(name, entry.run);
  };
  if (flavour == Flavour::Musl) add(musl_functions());
  for (const auto group :
       {process_functions, environment_functions, heap_functions, string_functions, number_functions,
        stream_routines, file_functions, input_functions, output_functions, option_functions,
        sorting_functions, mathematics_functions, compiler_functions, time_functions, system_functions,
        status_functions, signal_functions, network_functions, thread_functions})
    add(group());
  return functions;
}

Runtime::Runtime(const System& given, std::optional<uint64_t> room)
    : system(given), abi(*given.abi), bias(given.program_module.bias), is_detached(room.has_value()),
      module_end(room.value_or(given.layout.mapping_end)),
      linking(room ? DynamicLinking() : read_linking(*given.program)), flavour(flavour_of(*given.program)),
      storage(given.arch, linking),
      heap_start(align_up(bias + given.program->layout().end, page_size) + break_room),
      library{.kind = libc::Library::Kind::Absent,
              .errno_offset = storage.own_offset(ThreadStorage::error),
              .errors = &abi.errors,
              .imitates_musl = flavour == Flavour::Musl,
              .has_soft_floats = linking.has_soft_floats && given.arch.id == ArchId::PowerPc32},
      functions(functions_for(flavour)) {
  for (const auto& [number, name] : numbered_calls(abi)) call_numbers.emplace(name, number);
}

Runtime::Runtime(const System& given, Functions own, uint64_t heap, int64_t errno_offset)
    : system(given), abi(*given.abi), bias(given.program_module.bias), is_detached(false),
      module_end(given.layout.mapping_end), linking(), flavour(Flavour::Windows),
      storage(given.arch, linking), heap_start(heap), library{.kind = libc::Library::Kind::Absent,
                                                              .errno_offset = errno_offset,
                                                              .errors = &abi.errors},
      functions(over(std::move(own), functions_for(flavour))) {
  for (const auto& [number, name] : numbered_calls(abi)) call_numbers.emplace(name, number);
}

void hook_runtime(const Runtime& runtime, HookTable& hooks) {
  constexpr unsigned step = ModuleFile::step;
  hooks.add({runtime.code.system_call + step, [](Machine& machine) { Call::come_back(machine, true); }});
  hooks.add({runtime.code.returned, [](Machine& machine) { Call::come_back(machine, false); }});
  hooks.add({runtime.code.clone + step, after_clone});
  hooks.add({runtime.code.clone + 2 * step, [&runtime](Machine& machine) { Call::run(machine, runtime); }});
}

/// It starts with an instruction that does nothing, so that goals and summaries there come first.
void hook_function(const Runtime& runtime, HookTable& hooks, std::string_view name, uint64_t address) {
  const uint64_t body = address + ModuleFile::step, resume = body + ModuleFile::step;
  hooks.add({body, [name, resume](Machine& machine) { Call::enter(machine, name, resume); }});
  hooks.add({resume, [&runtime](Machine& machine) { Call::run(machine, runtime); }});
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(' ', start), text.size());
    words.push_back(text.substr(start, end - start));
  }
  return words;
}

} // namespace clew::stand_in
