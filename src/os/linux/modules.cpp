#include "os/linux/modules.h"

#include "base/text.h"
#include "os/linux/system.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {
namespace {

std::string_view last_component(std::string_view path) { return path.substr(path.rfind('/') + 1); }

} // namespace

Module module_of(const Image& image, uint64_t bias) {
  const std::string& soname = image.linkage().soname;
  return {&image, bias, soname.empty() ? last_component(image.name()) : soname};
}

std::vector<Module> loaded_modules(const System& system, const State& state) {
  std::vector<Module> modules = {system.program_module};
  for (const Mapping& mapping : state.memory().mappings().all()) {
    if (!mapping.file || !(mapping.protection & Execute) || system.program_module.holds(mapping.start))
      continue;
    const Image* image = system.image_of(mapping.file, mapping.name);
    if (!image || modules.back().image == image) continue;
    for (const Segment& segment : image->layout().segments) {
      const uint64_t into = mapping.file_offset - page_of(segment.file_offset);
      if (!(segment.protection & Execute) || into >= segment.file_size + offset_in_page(segment.file_offset))
        continue;
      modules.push_back(module_of(*image, mapping.start - into - page_of(segment.address)));
      break;
    }
  }
  return modules;
}

std::optional<Module> module_at(const System& system, const State& state, uint64_t address) {
  if (system.program_module.holds(address)) return system.program_module;
  for (const Module& module : loaded_modules(system, state))
    if (module.holds(address)) return module;
  return std::nullopt;
}

Location program_location(const System& system, const State& state) {
  const uint64_t pc = state.thread().pc;
  const Module& program = system.program_module;
  const Value stack_pointer = state.thread().registers.get(system.arch.stack_pointer);
  const unsigned word = system.arch.word_bytes();
  constexpr unsigned deepest = 1 << 14, call_size = 5, call_opcode = 0xe8;
  const AddressSpace& memory = state.memory();
  const uint64_t depth = program.holds(pc) || stack_pointer.is_symbolic()
                             ? 0
                             : memory.accessible(stack_pointer.number(), deepest, Read);
  for (uint64_t offset = 0; offset + word <= depth; offset += word) {
    const Value held = memory.read(stack_pointer.number() + offset, word);
    const uint64_t call = held.number() - call_size;
    if (held.is_concrete() && program.holds(call) && memory.accessible(call, 1, Execute) != 0 &&
        memory.read(call, 1).is(call_opcode))
      return {call, program};
  }
  return {pc, module_at(system, state, pc)};
}

std::string Location::describe() const {
  if (!module) return fmt::format("{:#x}", address);
  const uint64_t shown = address - module->bias;
  std::string place = fmt::format("{}, {:#x}", escaped(module->name), shown);
  if (const auto line = module->image->line_at(shown))
    place += fmt::format(", {}:{}", escaped(last_component(line->file)), line->line);
  const std::optional<Symbol> symbol = module->image->symbol_at(shown);
  if (!symbol) return place;
  const uint64_t offset = shown - symbol->address;
  return fmt::format("{}{} ({})", escaped(symbol->name), offset == 0 ? "" : fmt::format("+{:#x}", offset),
                     place);
}

} // namespace clew
