#include "os/firmware/firmware_image.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/text.h"
#include "loader/elf_writer.h"
#include "loader/headers.h"
#include "loader/intel_hex.h"
#include "memory/page.h"

#include <fmt/format.h>

namespace clew {
namespace {

constexpr uint64_t default_ram = 1 << 20;

class FirmwareLoader {
public:
  explicit FirmwareLoader(const Launch& launch)
      : launch_(launch), board_(*launch.board), name_(escaped(launch.program)),
        file_(Blob::of_file(launch.program)) {}

  FirmwareImage load() {
    const std::string_view text = file_->text();
    if (text.starts_with(ELFMAG))
      read_elf();
    else if (is_intel_hex(text, launch_.program))
      contents_ = read_intel_hex(text, launch_.program);
    else
      read_raw();
    const Arch& arch = choose_arch();
    if (board_.base && *board_.base != contents_.runs.begin()->first)
      throw UserError("{} says that it lies at {:#x}, so leave --base out", name_,
                      contents_.runs.begin()->first);
    FirmwareImage firmware{.is_cortex_m = is_cortex_m_, .profile = profile_, .ram = board_.ram};
    header_.e_entry = choose_entry();
    firmware.image = write_image(arch);
    if (!firmware.image->segment_at(arch.code_address(header_.e_entry)))
      throw UserError(
          "the entry point {:#x} is not in {}, which lies from {:#x} to {:#x}; check --base and --entry",
          header_.e_entry, name_, firmware.image->layout().start, firmware.image->layout().end);
    add_ram(firmware);
    return firmware;
  }

  bool is_firmware() {
    if (!file_->text().starts_with(ELFMAG)) return is_intel_hex(file_->text(), launch_.program);
    const ElfFile elf = open_elf(*file_, launch_.program);
    if (elf.header().e_machine != EM_ARM || elf.header().e_type != ET_EXEC ||
        std::ranges::count(elf.program_headers(), PT_INTERP, &GElf_Phdr::p_type) != 0)
      return false;
    read_elf();
    choose_arch();
    return is_cortex_m_;
  }

private:
  /// A table whose reset vector leads into the code that follows it. Only the lowest part of the image is
  /// taken at its word; any other must agree with the file's entry point, if there is one.
  std::optional<cortex_m::VectorTable> evident_table() const {
    for (const auto& [address, bytes] : contents_.runs) {
      const auto table = table_at(address, bytes);
      if (table && table->reset - address < bytes.size() &&
          (address == contents_.runs.begin()->first ||
           (contents_.entry.value_or(table->reset) | 1) == table->reset))
        return table;
    }
    return std::nullopt;
  }

  std::optional<cortex_m::VectorTable> vector_table() const {
    const auto table = evident_table();
    return table ? table : table_at(contents_.runs.begin()->first, contents_.runs.begin()->second);
  }

  /// An index for unwinding looks much like a table, with 1 or a number from 2^31 up for its reset vector.
  std::optional<cortex_m::VectorTable> table_at(uint64_t address, std::string_view bytes) const {
    constexpr uint64_t shortest_table = 8;
    const auto table = cortex_m::vector_table(bytes);
    if (!table || table->reset == 1 || table->reset - address < shortest_table) return std::nullopt;
    const auto holds_reset = [&](const AddressRange& range) { return range.holds(table->reset); };
    return !elf_arch_ || std::ranges::any_of(code_, holds_reset) ? table : std::nullopt;
  }

  void read_raw() {
    const std::string_view text = file_->text();
    if (text.empty()) throw UserError("{} is empty", name_);
    const auto is_text = [](char byte) {
      return is_printable(byte) || byte == '\n' || byte == '\r' || byte == '\t';
    };
    if (text.starts_with("\xff\xfe:") ||
        (text.find('\n') != std::string_view::npos && std::ranges::all_of(text, is_text)))
      throw UserError("{} is text, but not Intel HEX in ASCII; objcopy -O binary converts other formats",
                      name_);
    const std::optional<uint64_t> base = board_.base ? board_.base : launch_.image_base;
    const bool is_cortex_m = cortex_m::profile_named(board_.arch).has_value();
    if (!base && !(is_cortex_m && cortex_m::vector_table(text)) && !board_.arch.empty())
      throw UserError("{} {}; give the address of its first byte with --base", name_,
                      is_cortex_m ? "does not start with a vector table" : "is a raw image");
    contents_.add(base ? *base : board_.arch.empty() ? 0 : cortex_m::likely_base(text), text);
  }

  /// As a programmer does, this puts what sections hold at their load addresses.
  void read_elf() {
    const ElfFile elf = open_elf(*file_, launch_.program);
    header_ = elf.header();
    elf_arch_ = arch_of_elf(header_.e_machine, elf.is_64_bit() ? 64 : 32, elf.is_big_endian());
    if (!elf_arch_) throw UserError("{} is for an unsupported architecture", name_);
    contents_.entry = header_.e_entry;
    const std::vector<GElf_Shdr> sections = elf.sections();
    for (const GElf_Shdr& section : sections)
      if (section.sh_type == SHT_ARM_ATTRIBUTES)
        profile_ = cortex_m::profile_in(elf.text(section.sh_offset, section.sh_size));
    for (GElf_Phdr segment : elf.program_headers()) {
      if (segment.p_type == PT_INTERP) throw UserError("{} is a Linux program, not firmware", name_);
      if (segment.p_type != PT_LOAD) continue;
      std::string_view bytes = elf.text(segment.p_offset, segment.p_filesz);
      if (bytes.size() != segment.p_filesz || segment.p_filesz > segment.p_memsz)
        throw UserError("{} is damaged: a segment is not all there", name_);
      if (segment.p_vaddr != segment.p_paddr || segment.p_filesz < segment.p_memsz)
        variables_.push_back(segment);
      if (segment.p_flags & PF_X)
        code_.insert(code_.end(), {{segment.p_vaddr, segment.p_filesz}, {segment.p_paddr, segment.p_filesz}});
      // A linker may put the file's headers before the first section.
      uint64_t skipped = sections.empty() || segment.p_offset != 0 ? 0 : bytes.size();
      for (const GElf_Shdr& section : sections)
        if ((section.sh_flags & SHF_ALLOC) && section.sh_size != 0)
          skipped = std::min(skipped, section.sh_offset);
      if (!contents_.add(segment.p_paddr + skipped, bytes.substr(skipped)))
        throw UserError("{} is damaged: its segments overlap", name_);
    }
    if (contents_.runs.empty()) throw UserError("{} is damaged: it has no segment to load", name_);
  }

  const Arch& choose_arch() {
    const std::optional<cortex_m::Profile> named = cortex_m::profile_named(board_.arch);
    if (named && *named != cortex_m::Profile::Unknown) profile_ = *named;
    is_cortex_m_ =
        named || (board_.arch.empty() && evident_table() && (!elf_arch_ || elf_arch_->id == ArchId::Arm));
    const Arch* arch = is_cortex_m_          ? arch_named("arm")
                       : board_.arch.empty() ? elf_arch_
                                             : arch_named(board_.arch);
    if (!arch)
      throw UserError("{}; give --arch as one of {}, {}",
                      board_.arch.empty() ? name_ + " does not say what it runs on"
                                          : "there is no architecture " + escaped(board_.arch),
                      cortex_m::name, fmt::join(arch_names(), ", "));
    if (elf_arch_ && arch != elf_arch_)
      throw UserError("{} is for {}, not for {}", name_, elf_arch_->name, board_.arch);
    return *arch;
  }

  uint64_t choose_entry() const {
    if (board_.entry) return *board_.entry | is_cortex_m_;
    if (const auto table = vector_table(); table && is_cortex_m_) return table->reset;
    if (is_cortex_m_ && !contents_.entry)
      throw UserError("{} does not start with a vector table; give --entry", name_);
    return contents_.entry.value_or(contents_.runs.begin()->first) | is_cortex_m_;
  }

  std::unique_ptr<const Image> write_image(const Arch& arch) const {
    constexpr size_t most_runs = 4096;
    if (contents_.runs.size() > most_runs)
      throw UserError("{} has more than {} separate parts", name_, most_runs);
    ElfWriter writer(arch, elf_arch_ ? file_->text() : "");
    const auto load = [&](uint64_t address, std::string_view bytes, uint64_t size, bool is_flash) {
      if (address > low_mask(arch.word_bits) - page_size ||
          size > low_mask(arch.word_bits) - page_size - address)
        throw UserError("{} does not fit at {:#x}: the last page of the address space cannot be used", name_,
                        address);
      writer.load(address, bytes, size, PF_R | PF_X | (is_flash ? 0 : PF_W));
    };
    // Start-up code would fill these, but a run may begin after that.
    for (const GElf_Phdr& segment : variables_)
      load(segment.p_vaddr, file_->text().substr(segment.p_filesz ? segment.p_offset : 0, segment.p_filesz),
           segment.p_memsz, false);
    for (const auto& [address, bytes] : contents_.runs)
      load(address, bytes, bytes.size(), is_cortex_m_ && address < cortex_m::sram.start);
    return std::make_unique<Image>(writer.finish(header_), launch_.program);
  }

  void add_ram(FirmwareImage& firmware) const {
    const uint64_t highest = low_mask(firmware.image->layout().word_bits) - page_size + 1;
    for (const auto* ranges : {&board_.ram, &board_.devices})
      for (const AddressRange& range : *ranges)
        if (range.size == 0 || range.start > highest || range.size > highest - range.start)
          throw UserError("the range {:#x}+{:#x} is empty, or goes past {:#x}", range.start, range.size,
                          highest);
    if (board_.console >= highest) throw UserError("the console must lie below {:#x}", highest);
    const uint64_t end = align_up(firmware.image->layout().end, page_size);
    firmware.ram.push_back(is_cortex_m_ ? cortex_m::sram
                                        : AddressRange{end, std::min(default_ram, highest - end)});
    const auto table = is_cortex_m_ ? vector_table() : std::nullopt;
    // Some conventions have a function write a little above the stack pointer.
    constexpr uint64_t callers_frame = 256;
    firmware.stack_top = table ? table->stack_top : align_down(firmware.ram[0].end() - callers_frame, 16);
    if (std::ranges::any_of(firmware.ram,
                            [&](const AddressRange& ram) { return ram.holds(firmware.stack_top - 1); }))
      return;
    const uint64_t bottom = align_down(firmware.stack_top - 1, default_ram);
    firmware.ram.push_back({bottom, firmware.stack_top - bottom});
  }

  const Launch& launch_;
  const Board& board_;
  std::string name_;
  std::shared_ptr<const Blob> file_;
  MemoryContents contents_;
  bool is_cortex_m_ = false;
  cortex_m::Profile profile_ = cortex_m::Profile::Unknown;
  // Of an ELF file:
  std::vector<AddressRange> code_;
  const Arch* elf_arch_ = nullptr;
  GElf_Ehdr header_{};
  std::vector<GElf_Phdr> variables_;
};

} // namespace

bool is_firmware(const std::string& path) {
  return FirmwareLoader({.program = path, .board = Board()}).is_firmware();
}

FirmwareImage load_firmware(const Launch& launch) { return FirmwareLoader(launch).load(); }

} // namespace clew
