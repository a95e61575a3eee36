#include "analysis/vm/linux/images.h"

#include "analysis/vm/linux/memory.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "loader/elf_writer.h"
#include "loader/text_file.h"

#include <sstream>

namespace clew::vm {
namespace {

/// The names are compressed: each byte stands for one of 256 tokens.
std::vector<KernelSymbol> decode_kallsyms(std::string_view note, const AddressSpace& memory) {
  constexpr uint64_t most_symbols = 1 << 21, longest_name = 1024;
  const auto table = [&](std::string_view name) -> uint64_t {
    const std::string key = fmt::format("SYMBOL(kallsyms_{})=", name);
    const size_t at = note.find(key);
    return at == std::string_view::npos ? 0 : number_in(note.substr(at + key.size(), 16), 16).value_or(0);
  };
  const uint64_t count = number_at(memory, table("num_syms"), 4), offsets = table("offsets"),
                 base = number_at(memory, table("relative_base"));
  if (count > most_symbols || offsets == 0) return {};
  std::array<std::string, 256> tokens;
  for (size_t i = 0; i < tokens.size(); ++i)
    tokens[i] = text_at(memory, table("token_table") + number_at(memory, table("token_index") + 2 * i, 2));

  // Where per-CPU variables start at 0, only negative offsets are relative.
  const bool has_absolute = count != 0 && number_at(memory, offsets + 4 * (count - 1), 4) >> 31 != 0;
  std::vector<KernelSymbol> symbols;
  for (uint64_t i = 0, at = table("names"); i < count; ++i) {
    uint64_t length = number_at(memory, at++, 1);
    if (length >= 0x80) length += (number_at(memory, at++, 1) << 7) - 0x80;
    std::string typed_name;
    for (const uint8_t token : bytes_at(memory, std::exchange(at, at + length), length))
      typed_name += tokens[token];
    const int64_t offset = to_signed(number_at(memory, offsets + 4 * i, 4), 32);
    if (typed_name.empty() || typed_name.size() > longest_name) return {};
    symbols.push_back({typed_name.substr(1), !has_absolute ? base + offset
                                             : offset < 0  ? base - 1 - offset
                                                           : offset});
  }
  return symbols;
}

/// Such a name only marks a bound, and lies on top of what it would hide.
bool is_bound(std::string_view name) {
  return name.starts_with("__start_") || name.starts_with("__stop_") || name.starts_with("__end_") ||
         name.ends_with("_text_start") || name.ends_with("_text_end");
}

} // namespace

std::vector<KernelSymbol> find_kallsyms(const Blob& physical, const AddressSpace& memory) {
  for (size_t at = 0; at < physical.text().size(); at += page_size)
    if (const std::string_view page = physical.text().substr(at, page_size); page.starts_with("OSRELEASE="))
      if (std::vector<KernelSymbol> symbols = decode_kallsyms(page, memory); !symbols.empty()) return symbols;
  return {};
}

std::vector<KernelSymbol> read_kallsyms(const std::string& path) {
  const std::string text = read_file(path);
  std::vector<KernelSymbol> symbols;
  for (size_t number = 1; const std::string_view line : lines_of(text, path)) {
    std::istringstream words{std::string(line)};
    std::string address, type, name, module;
    words >> address >> type >> name >> module;
    if (!line.empty() && (!number_in(address, 16) || type.size() != 1 || name.empty()))
      throw UserError("line {} of {} is not an address, a letter and a name", number, escaped(path));
    if (!line.empty() && module.empty()) symbols.push_back({name, *number_in(address, 16)});
    ++number;
  }
  if (std::ranges::none_of(symbols,
                           [](const KernelSymbol& one) { return one.name == "_etext" && one.address != 0; }))
    throw UserError("{} gives no address for _etext; copy /proc/kallsyms as root", escaped(path));
  return symbols;
}

std::shared_ptr<const Blob> image_of(const AddressSpace& memory, std::span<const ImagePart> parts,
                                     std::vector<KernelSymbol> symbols) {
  std::ranges::stable_sort(symbols, {}, &KernelSymbol::address);
  SectionWriter<Elf64_Shdr> sections;
  sections.add(".text", SHT_NOBITS, parts[0].range.start, "");
  std::string table;
  for (const auto& [name, address, size] : symbols) {
    const auto part =
        std::ranges::find_if(parts, [&](const ImagePart& one) { return one.range.holds(address); });
    const auto next = std::ranges::upper_bound(symbols, address, {}, &KernelSymbol::address);
    Elf64_Sym symbol{.st_name = sections.add_name(name), .st_shndx = 1, .st_value = address};
    if (part != parts.end() && !is_bound(name)) {
      symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, part->is_code ? STT_FUNC : STT_OBJECT);
      symbol.st_size =
          size != 0
              ? size
              : std::min(part->range.end(), next == symbols.end() ? ~uint64_t{0} : next->address) - address;
    }
    append_entry(table, symbol);
  }
  GElf_Ehdr header{.e_entry = parts[0].range.start};
  ElfWriter writer(amd64(), sections.finish(table, header));
  for (const auto& [range, saved, is_code] : parts)
    if (range.size != 0)
      writer.load(range.start, bytes_at(memory, range.start, saved), range.size,
                  PF_R | (is_code ? PF_X : PF_W));
  return writer.finish(header);
}

std::shared_ptr<const Blob> kernel_image_of(const AddressSpace& memory, std::vector<KernelSymbol> symbols,
                                            uint64_t pc) {
  constexpr uint64_t largest = 512 << 20;
  const auto address_of = [&](std::string_view name, uint64_t otherwise) {
    const auto found = std::ranges::find(symbols, name, &KernelSymbol::name);
    return found == symbols.end() ? otherwise : found->address;
  };
  const uint64_t start = address_of("_stext", page_of(pc)),
                 code_end = address_of("_etext", start + page_size),
                 constants_end = address_of("__end_rodata", code_end),
                 end = address_of("_end", constants_end);
  if (!std::ranges::is_sorted(std::array{start, code_end, constants_end, end}) || end - start > largest ||
      (!symbols.empty() && memory.accessible(start, 1, 0) == 0))
    throw UserError(
        "the kernel does not lie where its symbols say; they must be of this very boot, unless it "
        "had nokaslr");
  const ImagePart parts[] = {{{start, code_end - start}, code_end - start, true},
                             {{code_end, end - code_end}, constants_end - code_end}};
  return image_of(memory, parts, std::move(symbols));
}

} // namespace clew::vm
