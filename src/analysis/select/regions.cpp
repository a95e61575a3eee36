#include "analysis/select/regions.h"

#include "analysis/runtime_code.h"
#include "base/error.h"
#include "base/text.h"
#include "loader/function_starts.h"
#include "loader/text_file.h"

namespace clew {
namespace {

using Ranges = std::vector<AddressRange>;

AddressRange extent_of(const Module& module) {
  const ImageLayout& layout = module.image->layout();
  return {module.bias + layout.start, layout.end - layout.start};
}

/// "0xFIRST-0xLAST" or "0xFIRST+SIZE"
Ranges range_named(const Places& places, std::span<const Module> modules, std::string_view name) {
  const size_t split = name.find_first_of("+-");
  if (split == std::string_view::npos || !name.starts_with("0x")) return {};
  const bool has_size = name[split] == '+';
  const auto first = number_in(name.substr(0, split), 16),
             second = number_in(name.substr(split + 1), has_size ? 10 : 16);
  const uint64_t size = !first || !second  ? 0
                        : has_size         ? *second
                        : *second < *first ? 0
                                           : *second - *first + 1;
  if (size == 0 || size >> 48 != 0)
    throw UserError("a range is FIRST-LAST or FIRST+SIZE, with at least one byte");
  return {{places.find_code(name.substr(0, split), modules)[0].address, size}};
}

Ranges module_named(std::span<const Module> modules, std::string_view name) {
  for (const Module& module : modules)
    if (module.name == name || module.name.starts_with(std::string(name) + ".so")) return {extent_of(module)};
  return {};
}

Ranges file_named(std::span<const Module> modules, std::string_view name) {
  Ranges ranges;
  if (name.find('.') == std::string_view::npos) return ranges;
  for (const Module& module : modules)
    for (const LineRun& run : is_runtime(module) ? std::vector<LineRun>() : module.image->line_runs())
      if (run.file == name || run.file.ends_with("/" + std::string(name)))
        ranges.push_back({module.bias + run.start, run.end - run.start});
  return ranges;
}

/// Up to the next function, as the unwinding table or the user's symbols have it.
AddressRange unnamed_function(const Places& places, const Module& module, uint64_t address) {
  const std::vector<uint64_t> starts = function_starts(*module.image);
  const auto start = std::ranges::find(starts, address - module.bias);
  const Segment* segment = module.image->segment_at(address - module.bias);
  const std::string name = places.function_of({address, module});
  const bool is_named = !name.empty() && name == places.name_of({address, module});
  if ((start == starts.end() && !is_named) || !segment)
    throw UserError("no function is known to start there; give a range, as in 0x1139-0x11a4");
  const uint64_t end = module.bias + segment->address + segment->memory_size;
  if (start != starts.end())
    return {address, (start + 1 == starts.end() ? end : module.bias + start[1]) - address};
  uint64_t size = 1;
  while (address + size < end && places.function_of({address + size, module}) == name) ++size;
  return {address, size};
}

/// With the parts and copies that a compiler has made of it, such as f.cold and f.isra.0.
Ranges function_named(const Places& places, std::span<const Module> modules, std::string_view name) {
  Ranges ranges;
  const auto add_parts = [&](const Module& module, std::string_view whole) {
    for (const Symbol& part : module.image->symbols())
      if (part.kind == Symbol::Kind::Function && part.name.starts_with(whole) &&
          part.name.substr(whole.size()).starts_with('.'))
        ranges.push_back({module.bias + part.address, part.size});
  };
  add_parts(modules[0], name);
  if (!ranges.empty() && !places.has_symbol(name)) return ranges;
  for (const CodeAddress& code : places.find_code(name, modules)) {
    const auto module =
        std::ranges::find_if(modules, [&](const Module& one) { return one.holds(code.address); });
    if (code.is_resolver) throw UserError("it is chosen as the program starts; name the version that runs");
    if (code.is_inside) throw UserError("it is not the start of a function");
    if (module == modules.end()) throw UserError("it is in no module");
    const std::optional<Symbol> symbol = module->image->symbol_at(code.address - module->bias);
    if (!symbol || symbol->size == 0) {
      ranges.push_back(unnamed_function(places, *module, module->image->arch().code_address(code.address)));
      continue;
    }
    ranges.push_back({module->bias + symbol->address, symbol->size});
    add_parts(*module, symbol->name);
  }
  return ranges;
}

} // namespace

CodeRegion CodeRegion::named(const Engine& engine, std::span<const Module> modules,
                             std::span<const std::string> names) {
  CodeRegion region;
  for (const std::string& name : names) {
    try {
      Ranges found = range_named(engine.places, modules, name);
      if (found.empty() && !engine.places.has_symbol(name)) found = module_named(modules, name);
      if (found.empty()) found = file_named(modules, name);
      if (found.empty()) found = function_named(engine.places, modules, name);
      std::ranges::copy(found, std::back_inserter(region.ranges_));
    } catch (const UserError& error) {
      throw UserError("cannot select \"{}\" as a function, source file, module or range: {}", escaped(name),
                      error.what());
    }
  }
  region.join_neighbours();
  return region;
}

CodeRegion CodeRegion::own(std::span<const Module> modules) {
  CodeRegion region;
  for (const Module& module : modules)
    if (!is_runtime(module)) region.ranges_.push_back(extent_of(module));
  const bool may_hold_library = modules.size() == 1 || modules[0].image->pe() != nullptr;
  if (const auto linked = may_hold_library ? linked_library(modules[0]) : std::nullopt) {
    const AddressRange whole = region.ranges_[0];
    const uint64_t start = std::max(whole.start, end_of_start_up(modules[0]));
    region.ranges_[0] = {start, linked->start - start};
    region.ranges_.push_back({linked->end(), whole.end() - linked->end()});
  }
  region.join_neighbours();
  return region;
}

void CodeRegion::join_neighbours() {
  std::ranges::sort(ranges_, {}, &AddressRange::start);
  for (const AddressRange& range : std::exchange(ranges_, {})) {
    if (ranges_.empty() || range.start > ranges_.back().end()) ranges_.push_back(range);
    ranges_.back().size = std::max(ranges_.back().end(), range.end()) - ranges_.back().start;
  }
}

} // namespace clew
