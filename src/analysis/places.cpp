#include "analysis/places.h"

#include "analysis/select/variables.h"
#include "base/error.h"
#include "base/text.h"
#include "lift/mips/branches.h"
#include "loader/source_names.h"
#include "loader/text_file.h"

#include <cstring>
#include <elf.h>

namespace clew {
namespace {

constexpr size_t nowhere = std::string_view::npos;

/// 0 past the end of the file.
uint32_t instruction_at(const Image& image, uint64_t address) {
  uint32_t word = 0;
  if (const std::span<const uint8_t> bytes = image.bytes_at(address); bytes.size() >= sizeof word)
    std::memcpy(&word, bytes.data(), sizeof word);
  return image.layout().big_endian ? __builtin_bswap32(word) : word;
}

/// Most ARM instructions have the condition "always", and few pairs of Thumb ones look like that.
bool looks_like_thumb(const Image& image, uint64_t address) {
  return address % 4 != 0 || instruction_at(image, address) >> 28 != 0xe;
}

/// A PowerPC function may start by setting r2, with `addis` or `lis` and `addi`, which calls from its own
/// module skip.
bool sets_table_pointer(const Image& image, uint64_t address) {
  const uint32_t first = instruction_at(image, address) >> 16;
  return (first == 0x3c4c || first == 0x3c40) && instruction_at(image, address + 4) >> 16 == 0x3842;
}

bool is_from_ghidra(std::string_view name) {
  return std::ranges::any_of(std::array{"FUN_", "LAB_", "DAT_"},
                             [&](const char* mark) { return name.find(mark) != nowhere; });
}

std::string_view last_component(std::string_view path) { return path.substr(path.rfind('/') + 1); }

} // namespace

Rebasing::Rebasing(const Image& image, std::optional<uint64_t> base, bool is_ghidra) {
  const ImageLayout& layout = image.layout();
  if (base)
    shift_ = *base - page_of(layout.start);
  else if (is_ghidra && layout.position_independent && page_of(layout.start) == 0)
    shift_ = layout.word_bits == 64 ? 0x100000 : 0x10000;
}

std::optional<uint64_t> address_in_name(std::string_view name) {
  for (const std::string_view prefix : {"FUN_", "thunk_FUN_", "LAB_", "DAT_", "sub_", "loc_", "locret_",
                                        "unk_", "byte_", "word_", "dword_", "qword_"})
    if (name.starts_with(prefix)) return number_in(name.substr(prefix.size()), 16);
  return std::nullopt;
}

Places::Places(const Launch& launch, const Platform& platform)
    : platform_(platform), image_base_(launch.image_base), rebasing_(platform.image(), image_base_),
      symbols_(launch.symbols) {
  for (UserSymbol& symbol : symbols_)
    if (const Segment* segment = platform.image().segment_at(symbol.address);
        segment && !(segment->protection & Write))
      symbol.address = platform.arch().code_address(symbol.address);
  std::ranges::stable_sort(symbols_, {}, &UserSymbol::address);
}

bool Places::has_symbol(std::string_view name) const {
  return !platform_.image().symbols_named(name).empty() ||
         std::ranges::count(symbols_, name, &UserSymbol::name) != 0;
}

/// As for the dynamic loader, the first module that has the name wins. A name without its scopes comes last.
std::vector<Places::Match> Places::find_name(std::string_view name, std::span<const Module> modules) const {
  const TypedName typed(name);
  std::vector<Match> found;
  const auto add = [&](const Module& module, uint64_t address, const std::optional<Symbol>& symbol) {
    if (std::ranges::count(found, address, &Match::address) == 0) found.push_back({&module, address, symbol});
  };
  const auto add_from = [&](const Module& module, TypedName::Scopes scopes) {
    for (const UserSymbol& symbol : module.is_program ? symbols_ : std::span<const UserSymbol>())
      if (typed.names(symbol.name, scopes)) add(module, symbol.address, std::nullopt);
    if (!found.empty()) return;
    for (const Symbol& symbol : module.image->symbols())
      if (typed.names(symbol.name, scopes)) add(module, symbol.address, symbol);
  };
  for (const Module& module : modules)
    if (found.empty()) add_from(module, TypedName::Scopes::All);
  if (found.empty()) add_from(modules[0], TypedName::Scopes::Innermost);
  return found;
}

/// An address that is not the image's is one in memory, as a debugger shows it.
Places::Match Places::at_address(uint64_t typed, const Module& program, const Rebasing& rebasing) const {
  const uint64_t in_file = rebasing.in_file(typed);
  return {&program, program.holds(program.bias + in_file) ? in_file : typed - program.bias, std::nullopt};
}

std::vector<Places::Match> Places::find(std::string_view place, std::span<const Module> modules) const {
  const Module& program = modules[0];
  if (auto found = find_name(place, modules); !found.empty()) return found;
  if (const auto address = address_in_name(place))
    return {at_address(*address, program, Rebasing(platform_.image(), image_base_, is_from_ghidra(place)))};
  if (const auto address = number_in(place, 16)) return {at_address(*address, program, rebasing_)};

  const size_t split = place.find_last_of("+:");
  const std::string_view name = place.substr(0, split);
  const std::optional<uint64_t> number =
      split == nowhere ? std::nullopt : number_in(place.substr(split + 1), 10);
  if (!number)
    throw UserError("{}{} no symbol {}{}", escaped(program.name),
                    modules.size() > 1 ? " and its libraries have" : " has", escaped(place),
                    program.image->stripped() && symbols_.empty()
                        ? "; it is stripped, so give an address as objdump shows it, or --symbols"
                        : "");
  std::vector<Match> found;
  if (place[split] == ':') {
    for (const Module& module : modules)
      for (const uint64_t address : module.image->addresses_of_line(name, *number))
        found.push_back({&module, address, std::nullopt});
    if (!found.empty()) return found;
    if (!program.image->has_lines())
      throw UserError("{} has no line table; build it with -g", escaped(program.name));
    throw UserError("no code comes from line {} of {}", *number, escaped(name));
  }
  if (find_name(name, modules).empty())
    for (const Module& module : modules)
      if (module.name == name || module.name.starts_with(std::string(name) + ".so") ||
          module.name == std::string(name) + ".dll" || module.name == std::string(name) + ".exe" ||
          last_component(module.image->name()) == name)
        return {{&module, page_of(module.image->layout().start) + *number, std::nullopt}};
  found = find(name, modules);
  if (*number != 0)
    for (Match& match : found) match = {match.module, match.address + *number, std::nullopt};
  return found;
}

void Places::check_is_code(const Match& match, std::string_view place) const {
  const Image& image = *match.module->image;
  const auto is_code = [&](uint64_t address) {
    const Segment* segment = image.segment_at(address);
    return segment && (segment->protection & Execute) != 0;
  };
  if (is_code(match.address)) return;
  std::string ranges;
  for (const Segment& segment : image.layout().segments)
    if (const uint64_t start = match.module->is_program ? rebasing_.shown(segment.address) : segment.address;
        segment.protection & Execute)
      ranges +=
          fmt::format("{}{:#x} to {:#x}", ranges.empty() ? "" : " and ", start, start + segment.memory_size);
  const Rebasing ghidra(image, std::nullopt, true);
  const bool suits_ghidra = !image_base_ && is_code(ghidra.in_file(match.address + match.module->bias));
  throw UserError(
      "the place {} is not in the code of {}, which {} from {}{}", escaped(place),
      escaped(match.module->name), image_base_ ? "--image-base puts" : "objdump shows", ranges,
      suits_ghidra ? fmt::format("; for Ghidra's addresses, give --image-base {:#x}", ghidra.shown(0)) : "");
}

CodeAddress Places::code_at(const Match& match) const {
  const Image& image = *match.module->image;
  const Arch& arch = platform_.arch();
  const uint64_t bias = match.module->bias, address = arch.code_address(match.address);
  const std::optional<Symbol> symbol = match.symbol ? match.symbol : image.symbol_at(address);
  const bool is_function =
      symbol && (symbol->kind == Symbol::Kind::Function || symbol->kind == Symbol::Kind::Indirect);
  if (is_function && (symbol->address == address || symbol->entry == address))
    return {bias + symbol->entry, bias + symbol->pointer,
            match.symbol && symbol->kind == Symbol::Kind::Indirect};
  const bool is_thumb = arch.mode_bit() != 0 && (address != match.address || platform_.has_only_thumb() ||
                                                 looks_like_thumb(image, address));
  if (arch.id == ArchId::PowerPc64 && sets_table_pointer(image, address - 8))
    return {bias + address, bias + address - 8};
  const uint64_t skipped = arch.id == ArchId::PowerPc64 && sets_table_pointer(image, address) ? 8 : 0;
  return {bias + address + skipped, bias + address + is_thumb, false, is_function && symbol->size != 0};
}

std::vector<CodeAddress> Places::find_code(std::string_view place, std::span<const Module> modules,
                                           Code code) const {
  std::vector<CodeAddress> found;
  for (const Match& match : find(place, modules)) {
    if (code == Code::InFile) check_is_code(match, place);
    found.push_back(code_at(match));
    const lift::Encoding before{instruction_at(*match.module->image, match.address - 4)};
    if (platform_.arch().elf_machine != EM_MIPS || match.symbol || !lift::mips::is_branch(before)) continue;
    if (lift::mips::is_likely_branch(before))
      throw UserError("{} is the delay slot of a branch that may skip it; give the branch or its target",
                      escaped(place));
    found.back().branch = found.back().address - 4;
  }
  return found;
}

uint64_t Places::find_data(std::string_view place, Machine& machine) const {
  if (place.starts_with('&')) return find_variable(platform_, machine, place.substr(1)).start;
  if (!place.starts_with('%')) {
    const std::vector<Module> modules = platform_.modules(machine.state());
    const std::vector<Match> found = find(place, modules);
    if (found.size() > 1)
      throw UserError("{} names {} places; give an address", escaped(place), found.size());
    return found[0].module->bias + found[0].address;
  }
  const size_t split = std::min(place.find_first_of("+-"), place.size());
  const std::optional<uint64_t> offset = split == place.size() ? 0 : number_in(place.substr(split + 1), 10);
  const std::vector<SlotInfo>& slots = platform_.arch().slots;
  const auto slot = std::ranges::find(slots, place.substr(1, split - 1), &SlotInfo::name);
  if (slot == slots.end() || !offset)
    throw UserError("{} is no register of {}, or one with an offset as in %{}+16", escaped(place),
                    platform_.arch().name, slots[platform_.arch().stack_pointer].name);
  return machine.concretize(machine.registers().get(slot - slots.begin()) +
                            (place.substr(split).starts_with('-') ? -*offset : *offset));
}

uint64_t Places::shown(const Location& location) const {
  if (!location.module) return location.address;
  const uint64_t in_file = location.address - location.module->bias;
  return location.module->is_program ? rebasing_.shown(in_file) : in_file;
}

std::string Places::name_of(const Location& location) const {
  if (!location.module) return "";
  const Image& image = *location.module->image;
  const uint64_t address = platform_.arch().code_address(location.address - location.module->bias);
  std::optional<Symbol> symbol = image.symbol_at(address);
  if (const auto after = std::ranges::upper_bound(symbols_, address, {}, &UserSymbol::address);
      location.module->is_program && after != symbols_.begin() &&
      image.segment_at(after[-1].address) == image.segment_at(address) &&
      (!symbol || after[-1].address >= symbol->address))
    symbol = {after[-1].name, after[-1].address};
  if (!symbol) return "";
  return escaped(source_name(symbol->name)) +
         (address == symbol->address ? "" : fmt::format("+{:#x}", address - symbol->address));
}

std::string Places::function_of(const Location& location) const {
  const std::string name = name_of(location);
  return name.substr(0, name.rfind("+0x"));
}

std::optional<SourceLine> Places::line_of(const Location& location) const {
  return location.module ? location.module->image->line_at(location.address - location.module->bias)
                         : std::nullopt;
}

std::string Places::describe(const Location& location) const {
  const uint64_t address = platform_.arch().code_address(shown(location));
  if (!location.module) return fmt::format("{:#x}", address);
  std::string place = fmt::format("{}, {:#x}", escaped(location.module->name), address);
  if (const auto line = line_of(location))
    place += fmt::format(", {}:{}", escaped(last_component(line->file)), line->line);
  const std::string name = name_of(location);
  return name.empty() ? place : fmt::format("{} ({})", name, place);
}

} // namespace clew
