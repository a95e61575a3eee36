#include "analysis/places.h"

#include "base/error.h"
#include "base/text.h"

#include <charconv>

namespace clew {
namespace {

std::optional<uint64_t> parse_number(std::string_view text, int base) {
  if (text.starts_with("0x") || text.starts_with("0X")) return parse_number(text.substr(2), 16);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool is_code(const Module& module, uint64_t shown) {
  const Segment* segment = module.image->segment_at(shown);
  return segment && (segment->protection & Execute) != 0;
}

CodeAddress code_at(const Module& module, uint64_t shown, std::string_view place) {
  if (is_code(module, shown)) return {module.bias + shown};
  std::string ranges;
  for (const Segment& segment : module.image->layout().segments)
    if (segment.protection & Execute)
      ranges += fmt::format("{}{:#x} to {:#x}", ranges.empty() ? "" : " and ", segment.address,
                            segment.address + segment.memory_size);
  throw UserError("the place {} is not in the code of {}, which objdump shows from {}", escaped(place),
                  escaped(module.name), ranges);
}

/// As for the dynamic loader, the first module that has the name wins.
std::vector<CodeAddress> symbol_addresses(std::string_view name, uint64_t offset,
                                          std::span<const Module> modules, std::string_view place) {
  std::vector<CodeAddress> found;
  for (const Module& module : modules) {
    for (const Symbol& symbol : module.image->symbols_named(name)) {
      found.push_back(code_at(module, symbol.address + offset, place));
      found.back().is_resolver = symbol.kind == Symbol::Kind::Indirect && offset == 0;
    }
    if (!found.empty()) break;
  }
  return found;
}

std::vector<CodeAddress> line_addresses(std::string_view file, uint64_t line,
                                        std::span<const Module> modules) {
  std::vector<CodeAddress> found;
  for (const Module& module : modules)
    for (const uint64_t shown : module.image->addresses_of_line(file, line))
      found.push_back({module.bias + shown});
  if (!found.empty()) return found;
  if (!modules[0].image->has_lines())
    throw UserError("{} has no line table; build it with -g", escaped(modules[0].name));
  throw UserError("no code comes from line {} of {}", line, escaped(file));
}

} // namespace

std::vector<CodeAddress> find_place(std::string_view place, std::span<const Module> modules) {
  if (auto found = symbol_addresses(place, 0, modules, place); !found.empty()) return found;
  const Module& program = modules[0];
  if (const auto address = parse_number(place, 16))
    return {code_at(program, program.holds(*address) ? *address - program.bias : *address, place)};

  const size_t split = place.find_last_of("+:");
  const std::string_view name = place.substr(0, split);
  if (const auto number =
          split == std::string_view::npos ? std::nullopt : parse_number(place.substr(split + 1), 10)) {
    if (place[split] == ':') return line_addresses(name, *number, modules);
    if (auto found = symbol_addresses(name, *number, modules, place); !found.empty()) return found;
    for (const Module& module : modules)
      if (module.name == name || module.name.starts_with(std::string(name) + ".so"))
        return {code_at(module, page_of(module.image->layout().start) + *number, place)};
    place = name;
  }
  throw UserError("{} and its libraries have no symbol {}{}", escaped(program.name), escaped(place),
                  program.image->stripped() ? "; it is stripped, so give an address as objdump shows it"
                                            : "");
}

} // namespace clew
