#include "arch/windows.h"
#include "base/bits.h"
#include "loader/elf_file.h"
#include "loader/elf_writer.h"
#include "loader/pe_file.h"

#include <algorithm>
#include <unordered_set>

namespace clew {
namespace {

constexpr uint64_t page = 4096;

struct NamedPlace {
  uint64_t address;
  std::string_view name; ///< empty where something only starts
  bool is_function;
};

/// 32-bit compilers put a mark of the calling convention before a C name, and the arguments' size after it.
std::string_view undecorated(std::string_view name, unsigned word_bits) {
  if (word_bits == 32 && (name.starts_with('_') || name.starts_with('@'))) name.remove_prefix(1);
  return name;
}

void add_coff_symbols(const PeFile& pe, std::vector<NamedPlace>& places) {
  constexpr size_t size = 18;
  constexpr uint64_t external = 2, local = 3;
  constexpr std::string_view slot_mark = "__imp_";
  std::unordered_set<std::string_view> imported;
  for (size_t at = 0; at < pe.symbols.size(); at += size * (1 + number_of(pe.symbols, at + 17, 1))) {
    const std::string_view entry = pe.symbols.substr(at, size);
    const uint64_t number = number_of(entry, 12, 2), kind = number_of(entry, 16, 1);
    if (number - 1 >= pe.sections.size() || (kind != external && kind != local)) continue;
    const PeFile::Section& section = pe.sections[number - 1];
    std::string_view name = number_of(entry, 0, 4) == 0 ? string_at(pe.strings, number_of(entry, 4, 4))
                                                        : string_at(entry.substr(0, 8), 0);
    if (section.name == ".idata" && name.starts_with(slot_mark))
      imported.insert(name.substr(slot_mark.size()));
    if (name.starts_with('.') || name.starts_with(slot_mark)) name = {};
    places.push_back({section.address + number_of(entry, 8, 4), name, (section.protection & 4) != 0});
  }
  // The jump through an import's slot has its name, but many calls do not pass it.
  for (NamedPlace& place : places)
    place.name = imported.contains(place.name) ? "" : undecorated(place.name, pe.word_bits);
}

/// By address.
std::vector<NamedPlace> places_of(const PeFile& pe) {
  std::vector<NamedPlace> places;
  add_coff_symbols(pe, places);
  for (const PeFile::Export& one : pe.exports)
    if (const PeFile::Section* section = pe.section_at(one.address); section && one.forwarder.empty()) {
      const bool is_decorated = one.name.find('@') != std::string_view::npos;
      // MSVC's C++ names start with a question mark and the plain name.
      places.push_back({one.address,
                        one.name.starts_with('?') ? one.name.substr(1)
                        : is_decorated            ? undecorated(one.name, pe.word_bits)
                                                  : one.name,
                        (section->protection & 4) != 0});
    }
  std::ranges::stable_sort(places, {}, &NamedPlace::address);
  return places;
}

/// COFF gives no sizes, so each thing is taken to reach to the next. Nothing is known of what lies between
/// the exports of a stripped file, or of the tables that the linker lines up for the C runtime.
template <class Symbol>
std::string symbol_table(const PeFile& pe, auto& sections) {
  const std::vector<NamedPlace> places = places_of(pe);
  std::string table;
  // Names may overlap in the file, but each gets a copy here.
  uint64_t room = pe.file().bytes().size() + (16 << 20);
  for (const auto& [address, name, is_function] : places) {
    const PeFile::Section* section = pe.section_at(address);
    if (name.empty() || !section || name.size() > room) continue;
    room -= name.size();
    const auto next = std::ranges::upper_bound(places, address, {}, &NamedPlace::address);
    const uint64_t section_end = uint64_t{section->address} + section->size;
    const bool is_variable =
        !is_function && !pe.symbols.empty() && !name.starts_with("__") &&
        (section->name == ".data" || section->name == ".bss" || section->name == ".rdata");
    Symbol symbol{};
    symbol.st_name = sections.add_name(name);
    symbol.st_info = ELF32_ST_INFO(STB_GLOBAL, is_function   ? STT_FUNC
                                               : is_variable ? STT_OBJECT
                                                             : STT_NOTYPE);
    symbol.st_shndx = 1;
    symbol.st_value = pe.base + address;
    if (is_variable || (is_function && !pe.symbols.empty()))
      symbol.st_size = std::min(next == places.end() ? section_end : next->address, section_end) - address;
    append_entry(table, symbol);
  }
  return table;
}

template <class Header, class Symbol>
std::string sections_of(const PeFile& pe, GElf_Ehdr& header) {
  SectionWriter<Header> sections;
  for (const PeFile::Section& section : pe.sections) {
    const bool is_read = section.name.starts_with(".debug") || section.name == ".eh_frame";
    sections.add(section.name, is_read ? SHT_PROGBITS : SHT_NOBITS, pe.base + section.address,
                 is_read ? section.bytes : "");
  }
  return sections.finish(symbol_table<Symbol>(pe, sections), header);
}

} // namespace

std::shared_ptr<const Blob> as_elf(const PeFile& pe) {
  GElf_Ehdr header{.e_entry = pe.entry == 0 ? 0 : pe.base + pe.entry};
  ElfWriter writer(windows_arch(pe.word_bits), pe.word_bits == 64
                                                   ? sections_of<Elf64_Shdr, Elf64_Sym>(pe, header)
                                                   : sections_of<Elf32_Shdr, Elf32_Sym>(pe, header));
  const auto load = [&](uint64_t address, std::string bytes, uint64_t size, uint8_t protection) {
    bytes.resize(align_up(bytes.size(), page));
    writer.load(pe.base + address, bytes, align_up(size, page),
                (protection & 1 ? PF_R : 0) | (protection & 2 ? PF_W : 0) | (protection & 4 ? PF_X : 0));
  };
  std::string first(pe.headers);
  if (!pe.has_page_alignment) {
    for (const PeFile::Section& section : pe.sections)
      if (!section.bytes.empty()) first.resize(section.address), first += section.bytes;
    load(0, first, std::max<uint64_t>(pe.image_size, first.size()), 7);
    return writer.finish(header);
  }
  load(0, first, pe.sections[0].address, 1);
  // No program reads its own DWARF, which may be most of the file.
  for (const PeFile::Section& section : pe.sections)
    load(section.address, std::string(section.name.starts_with(".debug_") ? "" : section.bytes), section.size,
         section.protection);
  return writer.finish(header);
}

} // namespace clew
