#include "os/stand_ins/runtime.h"

namespace clew::stand_in {
namespace {

Flavour flavour_of(const Image& program) {
  const auto mentions = [&](std::string_view name) {
    return program.layout().interpreter.find(name) != std::string::npos;
  };
  return mentions("musl") ? Flavour::Musl : mentions("uClibc") ? Flavour::UClibc : Flavour::Glibc;
}

/// What the program can have through `sbrk` before it meets the heap.
constexpr uint64_t break_room = 64 << 20;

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
              .imitates_musl = flavour == Flavour::Musl},
      functions(functions_for(flavour)) {
  for (const auto& [number, name] : numbered_calls(abi)) call_numbers.emplace(name, number);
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
