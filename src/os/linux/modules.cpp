#include "os/linux/modules.h"

#include "arch/byte_order.h"
#include "os/linux/abi/abi.h"

#include <algorithm>

namespace clew {
namespace {

std::string_view last_component(std::string_view path) { return path.substr(path.rfind('/') + 1); }

Value number_at(const System& system, const AddressSpace& memory, uint64_t address, unsigned size) {
  const Value bytes = memory.read(address, size);
  return in_byte_order(system.arch, bytes);
}

/// The program's call instruction that returns to `held`, if there is one.
std::optional<uint64_t> call_before(const System& system, const AddressSpace& memory, Value held) {
  if (held.is_symbolic() || !system.program_module.holds(held.number())) return std::nullopt;
  for (const auto [distance, size, mask, bits] : system.abi->call_patterns) {
    const uint64_t call = system.arch.code_address(held.number()) - distance;
    if (memory.accessible(call, size, Execute) == size &&
        (number_at(system, memory, call, size) & mask).is(bits))
      return call;
  }
  return std::nullopt;
}

} // namespace

Module module_of(const Image& image, uint64_t bias) {
  const std::string& soname = image.linkage().soname;
  return {&image, bias, soname.empty() ? last_component(image.name()) : soname};
}

std::vector<Module> loaded_modules(const System& system, const State& state) {
  const bool is_foreign = state.process().is_foreign;
  std::vector<Module> modules;
  if (!is_foreign) modules.push_back(system.program_module);
  for (const Mapping& mapping : state.memory().mappings().all()) {
    if (!mapping.file || !(mapping.protection & Execute) ||
        (!is_foreign && system.program_module.holds(mapping.start)))
      continue;
    const Image* image = system.image_of(mapping.file, mapping.name);
    if (!image || (!modules.empty() && modules.back().image == image)) continue;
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
  if (!state.process().is_foreign && system.program_module.holds(address)) return system.program_module;
  for (const Module& module : loaded_modules(system, state))
    if (module.holds(address)) return module;
  return std::nullopt;
}

Location program_location(const System& system, const State& state) {
  const uint64_t pc = system.arch.code_address(state.thread().pc);
  const Module& program = system.program_module;
  if (state.process().is_foreign || program.holds(pc)) return {pc, module_at(system, state, pc)};
  const Registers& registers = state.thread().registers;
  const AddressSpace& memory = state.memory();
  if (const std::optional<Slot> link = system.arch.calls.link)
    if (const auto call = call_before(system, memory, registers.get(*link))) return {*call, program};
  constexpr unsigned deepest = 1 << 14;
  const Value stack_pointer = registers.get(system.arch.stack_pointer);
  const unsigned word = system.arch.word_bytes();
  const uint64_t depth =
      stack_pointer.is_symbolic() ? 0 : memory.accessible(stack_pointer.number(), deepest, Read);
  for (uint64_t offset = 0; offset + word <= depth; offset += word) {
    const uint64_t address = stack_pointer.number() + offset;
    if (memory.concrete_prefix(address, word) < word) continue;
    if (const auto call = call_before(system, memory, number_at(system, memory, address, word)))
      return {*call, program};
  }
  return {pc, module_at(system, state, pc)};
}

} // namespace clew
