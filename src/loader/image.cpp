#include "loader/image.h"

#include "arch/windows.h"
#include "base/error.h"
#include "base/text.h"
#include "loader/frames.h"
#include "loader/headers.h"
#include "loader/lines.h"
#include "loader/linking.h"
#include "loader/pe_file.h"
#include "loader/symbols.h"

#include <algorithm>

namespace clew {
namespace {

/// Made by whichever thread asks first.
template <class T>
class Lazy {
public:
  template <class... Args>
  const T& get(const Args&... args) {
    std::call_once(made_, [&] { value_ = std::make_unique<T>(args...); });
    return *value_;
  }

private:
  std::once_flag made_;
  std::unique_ptr<T> value_;
};

/// A static program has no dynamic section, and keeps its relocations in sections of their own.
std::vector<GElf_Rela> section_relocations(const ElfFile& elf) {
  std::vector<GElf_Rela> all;
  for (const GElf_Shdr& section : elf.sections()) {
    if ((section.sh_type != SHT_RELA && section.sh_type != SHT_REL) || !(section.sh_flags & SHF_ALLOC))
      continue;
    const auto more = elf.relocations(section.sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL, section.sh_offset,
                                      section.sh_size);
    all.insert(all.end(), more.begin(), more.end());
    // Only sections that overlap can have more than the file has room for.
    if (!elf.holds(0, all.size() * elf.entry_size(ELF_T_REL))) return {};
  }
  return all;
}

bool has_line_section(const ElfFile& elf) {
  const std::vector<GElf_Shdr> sections = elf.sections();
  if (elf.header().e_shstrndx >= sections.size()) return false;
  const GElf_Shdr& table = sections[elf.header().e_shstrndx];
  return std::ranges::any_of(sections, [&](const GElf_Shdr& section) {
    return string_at(elf.text(table.sh_offset, table.sh_size), section.sh_name).ends_with("debug_line");
  });
}

/// The rows of code that the linker has dropped stay behind, near address 0.
bool has_code_at(const Image& image, uint64_t address) {
  const Segment* segment = image.segment_at(address);
  return segment && (segment->protection & 4) != 0;
}

} // namespace

struct Image::Parts {
  Parts(const ElfFile& file, const Image& image) : elf(file), dynamic(elf, image) {}

  const SymbolTable& symbols() { return lazy_symbols.get(elf, dynamic); }
  const LineTable* lines(const Blob& file) { return has_dwarf ? &lazy_lines.get(file) : nullptr; }

  const ElfFile elf;
  const DynamicSection dynamic;
  const bool has_dwarf = has_line_section(elf);
  Lazy<SymbolTable> lazy_symbols;
  Lazy<LineTable> lazy_lines;
  Lazy<FrameTable> lazy_frames;
};

Image::Image(std::shared_ptr<const Blob> file, std::string name)
    : pe_(is_pe(*file) ? std::make_unique<PeFile>(file, name) : nullptr),
      file_(pe_ ? as_elf(*pe_) : std::move(file)), name_(std::move(name)) {
  const ElfFile elf = open_elf(*file_, name_);
  layout_ = read_layout(elf, name_);
  parts_ = std::make_unique<Parts>(elf, *this);
  linkage_ = parts_->dynamic.linkage();
}

Image::~Image() = default;

const Arch& Image::arch() const {
  if (pe_) return windows_arch(pe_->word_bits);
  if (const Arch* arch = arch_of_elf(layout_.machine, layout_.word_bits, layout_.big_endian)) return *arch;
  throw UserError("{} is for {}, an unsupported architecture", escaped(name_), describe_machine(layout_));
}

const Segment* Image::segment_at(uint64_t address) const {
  for (const Segment& segment : layout_.segments)
    if (address - segment.address < segment.memory_size) return &segment;
  return nullptr;
}

std::span<const uint8_t> Image::bytes_at(uint64_t address) const {
  const Segment* segment = segment_at(address);
  if (!segment || address - segment->address >= segment->file_size) return {};
  return file_->bytes().subspan(segment->file_offset, segment->file_size).subspan(address - segment->address);
}

bool Image::stripped() const {
  if (pe_) return pe_->symbols.empty();
  return std::ranges::count(parts_->elf.sections(), SHT_SYMTAB, &GElf_Shdr::sh_type) == 0;
}

std::vector<Symbol> Image::symbols_named(std::string_view name) const {
  return parts_->symbols().named(name);
}

std::span<const Symbol> Image::symbols() const { return parts_->symbols().all(); }

std::optional<Symbol> Image::symbol_at(uint64_t address) const {
  const std::optional<Symbol> symbol = parts_->symbols().at(address);
  const Segment* segment = segment_at(address);
  return symbol && segment && segment == segment_at(symbol->address) ? symbol : std::nullopt;
}

std::vector<std::string_view> Image::imports() const {
  std::vector<std::string_view> names = parts_->symbols().imports();
  if (pe_)
    for (const PeFile::Import& import : pe_->imports) names.push_back(import.name);
  return names;
}

std::vector<IndirectSlot> Image::indirect_slots() const {
  std::vector<GElf_Rela> relocations = parts_->dynamic.relocations();
  if (relocations.empty()) relocations = section_relocations(parts_->elf);
  std::vector<IndirectSlot> slots;
  for (const GElf_Rela& relocation : relocations) {
    if (GELF_R_TYPE(relocation.r_info) != indirect_relocation(layout_.machine)) continue;
    uint64_t resolver = relocation.r_addend;
    if (const auto slot = bytes_at(relocation.r_offset); resolver == 0 && !slot.empty())
      resolver = parts_->elf.word(slot.data() - file_->bytes().data());
    slots.push_back({relocation.r_offset, resolver});
  }
  return slots;
}

bool Image::has_lines() const {
  const LineTable* lines = parts_->lines(*file_);
  return lines && !lines->empty();
}

std::vector<uint64_t> Image::addresses_of_line(std::string_view file, unsigned line) const {
  const LineTable* lines = parts_->lines(*file_);
  if (!lines) return {};
  std::vector<uint64_t> addresses = lines->addresses_of(file, line);
  std::erase_if(addresses, [&](uint64_t address) { return !has_code_at(*this, address); });
  return addresses;
}

std::optional<SourceLine> Image::line_at(uint64_t address) const {
  const LineTable* lines = parts_->lines(*file_);
  return lines ? lines->at(address) : std::nullopt;
}

std::vector<LineRun> Image::line_runs() const {
  const LineTable* lines = parts_->lines(*file_);
  std::vector<LineRun> runs = lines ? lines->runs() : std::vector<LineRun>();
  std::erase_if(runs, [&](const LineRun& run) { return !has_code_at(*this, run.start); });
  return runs;
}

const FrameLayout* Image::frame_at(uint64_t address) const {
  return parts_->has_dwarf ? parts_->lazy_frames.get(*file_).at(address) : nullptr;
}

} // namespace clew
