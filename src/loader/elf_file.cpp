#include "loader/elf_file.h"

#include <algorithm>
#include <cstring>

namespace clew {
namespace {

/// The kernel runs an x86 program whatever its header says of class and byte order.
bool names_machine(std::span<const uint8_t> bytes, uint8_t machine) {
  constexpr size_t at = offsetof(Elf32_Ehdr, e_machine);
  return bytes[at] == machine && bytes[at + 1] == 0;
}

bool has_64_bits(std::span<const uint8_t> bytes) {
  if (names_machine(bytes, EM_386)) return false;
  if (!names_machine(bytes, EM_X86_64)) return bytes[EI_CLASS] == ELFCLASS64;
  const bool is_x32 =
      bytes[EI_CLASS] == ELFCLASS32 && bytes[offsetof(Elf32_Ehdr, e_phentsize)] == sizeof(Elf32_Phdr);
  return !is_x32;
}

unsigned encoding_of(std::span<const uint8_t> bytes) {
  const bool is_x86 = names_machine(bytes, EM_386) || names_machine(bytes, EM_X86_64);
  return !is_x86 && bytes[EI_DATA] == ELFDATA2MSB ? ELFDATA2MSB : ELFDATA2LSB;
}

} // namespace

template <class Entry>
std::vector<Entry> ElfFile::read(Elf_Type type, uint64_t offset, uint64_t size) const {
  if (!holds(offset, size) || size < sizeof(Entry)) return {};
  std::vector<Entry> entries(size / sizeof(Entry));
  Elf_Data data{.d_buf = entries.data(),
                .d_type = type,
                .d_version = EV_CURRENT,
                .d_size = entries.size() * sizeof(Entry)};
  std::memcpy(data.d_buf, bytes_.data() + offset, data.d_size);
  (is_64_bit_ ? elf64_xlatetom : elf32_xlatetom)(&data, &data, encoding_);
  return entries;
}

template <class Wide, class Narrow, class Widen>
std::vector<Wide> ElfFile::read_either(Elf_Type type, uint64_t offset, uint64_t size, Widen widen) const {
  if (is_64_bit_) return read<Wide>(type, offset, size);
  const std::vector<Narrow> narrow = read<Narrow>(type, offset, size);
  std::vector<Wide> wide(narrow.size());
  std::ranges::transform(narrow, wide.begin(), widen);
  return wide;
}

ElfFile::ElfFile(std::span<const uint8_t> bytes)
    : bytes_(bytes), is_64_bit_(has_64_bits(bytes)), encoding_(encoding_of(bytes)) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  const auto headers =
      read_either<GElf_Ehdr, Elf32_Ehdr>(ELF_T_EHDR, 0, entry_size(ELF_T_EHDR), [](const Elf32_Ehdr& h) {
        return GElf_Ehdr{{},        h.e_type,      h.e_machine, h.e_version, h.e_entry,
                         h.e_phoff, h.e_shoff,     h.e_flags,   h.e_ehsize,  h.e_phentsize,
                         h.e_phnum, h.e_shentsize, h.e_shnum,   h.e_shstrndx};
      });
  if (!headers.empty()) header_ = headers.front();
}

size_t ElfFile::entry_size(Elf_Type type) const {
  return (is_64_bit_ ? elf64_fsize : elf32_fsize)(type, 1, EV_CURRENT);
}

std::vector<GElf_Phdr> ElfFile::program_headers() const {
  return read_either<GElf_Phdr, Elf32_Phdr>(
      ELF_T_PHDR, header_.e_phoff, header_.e_phnum * entry_size(ELF_T_PHDR), [](const Elf32_Phdr& h) {
        return GElf_Phdr{h.p_type,  h.p_flags,  h.p_offset, h.p_vaddr,
                         h.p_paddr, h.p_filesz, h.p_memsz,  h.p_align};
      });
}

std::vector<GElf_Shdr> ElfFile::sections() const {
  if (header_.e_shoff == 0) return {};
  return read_either<GElf_Shdr, Elf32_Shdr>(
      ELF_T_SHDR, header_.e_shoff, header_.e_shnum * entry_size(ELF_T_SHDR), [](const Elf32_Shdr& h) {
        return GElf_Shdr{h.sh_name, h.sh_type, h.sh_flags, h.sh_addr,      h.sh_offset,
                         h.sh_size, h.sh_link, h.sh_info,  h.sh_addralign, h.sh_entsize};
      });
}

std::vector<GElf_Dyn> ElfFile::dynamic_entries(uint64_t offset, uint64_t size) const {
  auto entries = read_either<GElf_Dyn, Elf32_Dyn>(ELF_T_DYN, offset, size, [](const Elf32_Dyn& entry) {
    return GElf_Dyn{entry.d_tag, {entry.d_un.d_val}};
  });
  entries.erase(std::ranges::find(entries, DT_NULL, &GElf_Dyn::d_tag), entries.end());
  return entries;
}

std::vector<GElf_Sym> ElfFile::symbols(uint64_t offset, uint64_t size) const {
  return read_either<GElf_Sym, Elf32_Sym>(ELF_T_SYM, offset, size, [](const Elf32_Sym& s) {
    return GElf_Sym{s.st_name, s.st_info, s.st_other, s.st_shndx, s.st_value, s.st_size};
  });
}

std::vector<GElf_Rela> ElfFile::relocations(Elf_Type type, uint64_t offset, uint64_t size) const {
  const auto info = [](Elf32_Word narrow) { return GELF_R_INFO(ELF32_R_SYM(narrow), ELF32_R_TYPE(narrow)); };
  if (type == ELF_T_RELA)
    return read_either<GElf_Rela, Elf32_Rela>(type, offset, size, [&](const Elf32_Rela& entry) {
      return GElf_Rela{entry.r_offset, info(entry.r_info), entry.r_addend};
    });
  std::vector<GElf_Rela> entries;
  for (const GElf_Rel& entry :
       read_either<GElf_Rel, Elf32_Rel>(type, offset, size, [&](const Elf32_Rel& narrow) {
         return GElf_Rel{narrow.r_offset, info(narrow.r_info)};
       }))
    entries.push_back({entry.r_offset, entry.r_info, 0});
  return entries;
}

std::string_view ElfFile::text(uint64_t offset, uint64_t size) const {
  if (!holds(offset, size)) return {};
  return {reinterpret_cast<const char*>(bytes_.data()) + offset, size};
}

uint64_t ElfFile::word(uint64_t offset) const {
  const auto words = read_either<GElf_Addr, Elf32_Addr>(ELF_T_ADDR, offset, entry_size(ELF_T_ADDR),
                                                        [](Elf32_Addr narrow) { return narrow; });
  return words.empty() ? 0 : words.front();
}

std::string_view string_at(std::string_view table, uint64_t offset) {
  if (offset >= table.size()) return {};
  table.remove_prefix(offset);
  return table.substr(0, table.find('\0'));
}

} // namespace clew
