#include "loader/headers.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <bit>

namespace clew {
namespace {

using namespace std::string_view_literals;

constexpr uint64_t smallest_page = 4096;

constexpr std::pair<std::string_view, std::string_view> foreign_formats[] = {
    {"MZ", "a Windows or DOS program"},
    {"\xcf\xfa\xed\xfe", "a Mach-O program"},
    {"\xce\xfa\xed\xfe", "a Mach-O program"},
    {"\xca\xfe\xba\xbe", "a Java class or a universal Mach-O program"},
    {"\0asm"sv, "a WebAssembly module"},
    {"!<arch>\n", "an archive"},
    {"PK\x03\x04", "a zip archive"},
    {"\x1f\x8b", "compressed with gzip"}};

constexpr std::pair<uint16_t, std::string_view> machine_names[] = {
    {EM_386, "x86"},   {EM_X86_64, "x86-64"}, {EM_AARCH64, "AArch64"}, {EM_ARM, "ARM"},
    {EM_MIPS, "MIPS"}, {EM_PPC, "PowerPC"},   {EM_PPC64, "PowerPC"},   {EM_RISCV, "RISC-V"},
    {EM_S390, "s390"}, {EM_SPARC, "SPARC"},   {EM_SPARCV9, "SPARC"},   {EM_68K, "m68k"},
    {EM_SH, "SuperH"}, {EM_AVR, "AVR"},       {EM_XTENSA, "Xtensa"},   {EM_BPF, "BPF"}};

[[noreturn]] void refuse_foreign(std::string_view text, std::string_view name) {
  if (text.empty()) throw UserError("{} is empty", escaped(name));
  if (text.starts_with("#!"))
    throw UserError("{} is a script ({}), not an ELF program", escaped(name),
                    escaped(text.substr(0, std::min<size_t>(text.find('\n'), 80))));
  for (const auto& [magic, format] : foreign_formats)
    if (text.starts_with(magic)) throw UserError("{} is {}, not an ELF program", escaped(name), format);
  throw UserError("{} is not an ELF program; if it is a raw firmware image, give --arch", escaped(name));
}

[[noreturn]] void refuse_truncated(std::string_view name, std::string_view part) {
  throw UserError("{} is truncated: it ends before the end of {}", escaped(name), part);
}

[[noreturn]] void refuse_damaged(std::string_view name, std::string_view fault) {
  throw UserError("{} is damaged: {}", escaped(name), fault);
}

/// These would be taken for the MIPS that the engine has.
void check_mips_variant(const GElf_Ehdr& header, std::string_view name) {
  constexpr uint32_t first_of_release_6 = 0x90000000;
  const uint32_t flags = header.e_flags;
  const std::string_view variant = (flags & EF_MIPS_ARCH) >= first_of_release_6 ? "release 6"
                                   : (flags & EF_MIPS_ABI2) != 0                ? "the n32 ABI"
                                   : (flags & EF_MIPS_FP64) != 0    ? "64-bit float registers under o32"
                                   : (flags & EF_MIPS_NAN2008) != 0 ? "the NaNs of 2008"
                                                                    : "";
  if (!variant.empty())
    throw UserError("{} is for MIPS with {}, which is unsupported", escaped(name), variant);
}

void check_header(const ElfFile& elf, std::string_view name) {
  const GElf_Ehdr& header = elf.header();
  if (header.e_type == ET_REL) throw UserError("{} is an object file; link it into a program", escaped(name));
  if (header.e_type == ET_CORE) throw UserError("{} is a core dump, not a program", escaped(name));
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN) refuse_damaged(name, "its ELF type is unknown");
  if (header.e_machine == EM_MIPS) check_mips_variant(header, name);
  if (header.e_phentsize != elf.entry_size(ELF_T_PHDR))
    refuse_damaged(name, "its program headers have the wrong size");
  if (!elf.holds(header.e_phoff, header.e_phnum * header.e_phentsize))
    refuse_truncated(name, "its program headers");
}

void add_segment(ImageLayout& layout, const ElfFile& elf, const GElf_Phdr& header, std::string_view name) {
  if (header.p_filesz > header.p_memsz)
    refuse_damaged(name, "a segment is larger in the file than in memory");
  if (header.p_memsz == 0) return;
  if (header.p_filesz != 0 && !elf.holds(header.p_offset, header.p_filesz))
    refuse_truncated(name, "a segment");
  if (header.p_memsz > low_mask(layout.word_bits) - header.p_vaddr)
    refuse_damaged(name, "a segment runs past the end of the address space");
  if (header.p_filesz != 0 && (header.p_vaddr - header.p_offset) % smallest_page != 0)
    refuse_damaged(name, "a segment is not aligned as it is in the file");

  const uint8_t protection =
      (header.p_flags & PF_R ? 1 : 0) | (header.p_flags & PF_W ? 2 : 0) | (header.p_flags & PF_X ? 4 : 0);
  layout.start = layout.segments.empty() ? header.p_vaddr : std::min(layout.start, header.p_vaddr);
  layout.end = std::max(layout.end, header.p_vaddr + header.p_memsz);
  layout.segments.push_back({header.p_vaddr, header.p_memsz, header.p_offset, header.p_filesz, protection});
  if (std::has_single_bit(header.p_align)) layout.alignment = std::max(layout.alignment, header.p_align);
  if (const uint64_t into = elf.header().e_phoff - header.p_offset; into < header.p_filesz)
    layout.program_headers = header.p_vaddr + into;
}

std::string read_interpreter(const ElfFile& elf, const GElf_Phdr& header, std::string_view name) {
  if (!elf.holds(header.p_offset, header.p_filesz)) refuse_truncated(name, "its interpreter's name");
  const std::string_view path = string_at(elf.text(header.p_offset, header.p_filesz), 0);
  if (path.empty()) refuse_damaged(name, "its interpreter has no name");
  return std::string(path);
}

} // namespace

ElfFile open_elf(const Blob& file, std::string_view name) {
  if (!file.text().starts_with(ELFMAG)) refuse_foreign(file.text(), name);
  if (file.bytes().size() < sizeof(Elf32_Ehdr)) refuse_truncated(name, "its ELF header");
  const ElfFile elf(file.bytes());
  if (!elf.holds(0, elf.entry_size(ELF_T_EHDR))) refuse_truncated(name, "its ELF header");
  check_header(elf, name);
  return elf;
}

ImageLayout read_layout(const ElfFile& elf, std::string_view name) {
  ImageLayout layout{.machine = elf.header().e_machine,
                     .word_bits = static_cast<uint8_t>(elf.is_64_bit() ? 64 : 32),
                     .big_endian = elf.is_big_endian(),
                     .position_independent = elf.header().e_type == ET_DYN,
                     .entry = elf.header().e_entry,
                     .alignment = smallest_page,
                     .program_header_size = elf.header().e_phentsize,
                     .program_header_count = elf.header().e_phnum};
  for (const GElf_Phdr& header : elf.program_headers()) {
    if (header.p_type == PT_LOAD) add_segment(layout, elf, header, name);
    if (header.p_type == PT_GNU_STACK) layout.executable_stack = (header.p_flags & PF_X) != 0;
    if (header.p_type == PT_INTERP && layout.interpreter.empty())
      layout.interpreter = read_interpreter(elf, header, name);
  }
  if (layout.segments.empty()) refuse_damaged(name, "it has no segment to load");
  return layout;
}

std::string describe_machine(const ImageLayout& layout) {
  for (const auto& [machine, name] : machine_names)
    if (machine == layout.machine) return fmt::format("{}-bit {}", layout.word_bits, name);
  return fmt::format("ELF machine {}", layout.machine);
}

} // namespace clew
