#include "analysis/stability/memory_map.h"

#include "analysis/runtime_code.h"
#include "analysis/trace/function_calls.h"
#include "base/text.h"

#include <fmt/core.h>

namespace clew::tracing {
namespace {

/// A compiler numbers the static variables of functions, as in "count.0".
std::string without_number(std::string name) {
  const size_t dot = name.find_last_not_of("0123456789");
  if (dot != std::string::npos && dot != 0 && name[dot] == '.') name.resize(dot);
  return name;
}

} // namespace

const std::pair<const uint64_t, MemoryMap::Block>* MemoryMap::block_at(uint64_t address) const {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return nullptr;
  const auto& block = *std::prev(after);
  return address - block.first <= block.second.size ? &block : nullptr;
}

bool MemoryMap::is_between_blocks(uint64_t address) const {
  const Mapping* mapping = machine_.memory().mappings().find(address);
  const auto first = mapping ? blocks_.lower_bound(mapping->start) : blocks_.end();
  if (first == blocks_.end() || first->first >= mapping->end || recorder_.locate(address).module)
    return false;
  const auto* block = block_at(address);
  return !block || address == block->first + block->second.size;
}

uint64_t MemoryMap::free_block(uint64_t start) {
  const auto freed = blocks_.extract(start);
  if (!freed) return 0;
  taints_.region(freed.mapped().region).is_freed = true;
  return freed.mapped().size;
}

uint32_t MemoryMap::add_region(std::string name, unsigned alignment_bits, uint64_t site, bool is_heap_block) {
  return taints_.add_region(
      {name.empty() ? 0
                    : origins_.only({.kind = Cause::Kind::Address, .name = std::move(name), .site = site}),
       static_cast<uint8_t>(alignment_bits), is_heap_block});
}

uint32_t MemoryMap::stack_region() { return stack_ != 0 ? stack_ : stack_ = add_region("the stack", 4); }

uint32_t MemoryMap::module_region_at(uint64_t address) {
  const std::optional<Module> module = recorder_.locate(address).module;
  if (!module || !module->image->layout().position_independent) return 0;
  uint32_t& region = regions_[module->bias + module->image->layout().start + 1];
  return region != 0 ? region : region = add_region(escaped(module->name), page_bits);
}

uint32_t MemoryMap::region_at(uint64_t address) {
  const Mappings& mappings = machine_.memory().mappings();
  const Mapping* mapping = mappings.find(address);
  if (!mapping) return 0;
  if (const auto* block = block_at(address)) return block->second.region;
  // Many a plain number falls into a sanitizer's reservation.
  if (constexpr uint64_t largest = uint64_t{1} << 34; mapping->end - mapping->start > largest) return 0;
  if (const uint32_t region = module_region_at(address)) return region;
  if (mapping == mappings.find(stack_pointer_of(machine_))) return stack_region();
  uint32_t& region = regions_[mapping->end];
  return region != 0
             ? region
             : region = add_region(recorder_.locate(address).module ? "" : "mapped memory", page_bits);
}

Origin MemoryMap::in_module(const Location& location, AddressRange loaded) const {
  const Module& module = *location.module;
  const uint64_t in_file = location.address - module.bias;
  const auto spelled = [&](uint64_t address) {
    return module.is_program ? fmt::format("{:#x}", engine_.places.shown({module.bias + address, module}))
                             : fmt::format("{}+{:#x}", escaped(module.name),
                                           address - page_of(module.image->layout().start));
  };
  Origin origin{.name = without_number(engine_.places.function_of(location)), .is_open = !is_runtime(module)};
  const std::optional<Symbol> symbol = module.image->symbol_at(in_file);
  if (!symbol || symbol->size == 0) {
    const uint64_t start = loaded.start - module.bias;
    if (origin.name.empty()) origin.name = spelled(start);
    origin.reset = fmt::format("{}:{}", spelled(start), loaded.size);
    return origin;
  }
  const bool is_plain = module.is_program && symbol->name == origin.name &&
                        module.image->symbols_named(symbol->name).size() == 1;
  origin.reset = is_plain ? origin.name : fmt::format("{}:{}", spelled(symbol->address), symbol->size);
  return origin;
}

Origin MemoryMap::variable_at(uint64_t address, AddressRange loaded) const {
  if (const auto* found = block_at(address)) {
    const Block& block = found->second;
    return {.name = "a heap block from " + engine_.places.describe(recorder_.locate(block.site)),
            .is_open = block.is_own,
            .reset = fmt::format("{:#x}:{}", found->first, std::max<uint64_t>(block.size, 1))};
  }
  if (const Location location = recorder_.locate(address); location.module)
    return in_module(location, loaded);
  const Mappings& mappings = machine_.memory().mappings();
  const uint64_t start = loaded.start;
  if (mappings.find(address) == mappings.find(stack_pointer_of(machine_)))
    return {.name = "the caller's stack", .is_open = false};
  constexpr int64_t furthest_from_thread = 1 << 12;
  const auto offset =
      static_cast<int64_t>(start - machine_.registers().get(machine_.arch().thread_pointer).number());
  return {.name = std::abs(offset) < furthest_from_thread
                      ? fmt::format("thread-local data at offset {}", offset)
                      : fmt::format("{:#x}", start),
          .reset = fmt::format("{:#x}:{}", start, loaded.size)};
}

} // namespace clew::tracing
