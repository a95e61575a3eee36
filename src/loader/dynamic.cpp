#include "loader/dynamic.h"

namespace clew {

DynamicSection::DynamicSection(const ElfFile& elf, const Image& image) : elf_(elf), image_(image) {
  for (const GElf_Phdr& header : elf.program_headers())
    if (header.p_type == PT_DYNAMIC) entries_ = elf.dynamic_entries(header.p_offset, header.p_filesz);
  strings_ = elf.text(offset(DT_STRTAB), value(DT_STRSZ));
}

uint64_t DynamicSection::value(int64_t tag) const {
  const auto entry = std::ranges::find(entries_, tag, &GElf_Dyn::d_tag);
  return entry == entries_.end() ? 0 : entry->d_un.d_val;
}

uint64_t DynamicSection::offset(int64_t tag) const {
  const std::span<const uint8_t> bytes = image_.bytes_at(value(tag));
  return value(tag) == 0 || bytes.empty() ? ~uint64_t{0} : bytes.data() - image_.file()->bytes().data();
}

Linkage DynamicSection::linkage() const {
  Linkage linkage;
  for (const GElf_Dyn& entry : entries_) {
    const auto text = [&] { return string_at(strings_, entry.d_un.d_val); };
    if (entry.d_tag == DT_NEEDED && !text().empty()) linkage.needed.emplace_back(text());
    if (entry.d_tag == DT_SONAME) linkage.soname = text();
    if (entry.d_tag == DT_RPATH) linkage.rpath = text();
    if (entry.d_tag == DT_RUNPATH) linkage.runpath = text();
  }
  return linkage;
}

// No entry gives the table's size, but linkers put another table right after it.
std::vector<GElf_Sym> DynamicSection::symbols() const {
  const uint64_t start = offset(DT_SYMTAB);
  uint64_t end = ~uint64_t{0};
  for (const int64_t tag : {DT_STRTAB, DT_HASH, DT_GNU_HASH, DT_VERSYM, DT_VERNEED, DT_RELA, DT_REL})
    if (offset(tag) > start) end = std::min(end, offset(tag));
  if (end != ~uint64_t{0}) return elf_.symbols(start, end - start);
  // Go's does not, and then only those that are used can be told from what follows.
  uint64_t last = 0;
  for (const GElf_Rela& entry : relocations()) last = std::max<uint64_t>(last, GELF_R_SYM(entry.r_info));
  return elf_.symbols(start, (last + 1) * elf_.entry_size(ELF_T_SYM));
}

std::vector<GElf_Rela> DynamicSection::relocations() const {
  std::vector<GElf_Rela> all;
  const auto add = [&](bool has_addends, int64_t table, int64_t size) {
    const auto more = elf_.relocations(has_addends ? ELF_T_RELA : ELF_T_REL, offset(table), value(size));
    all.insert(all.end(), more.begin(), more.end());
  };
  add(true, DT_RELA, DT_RELASZ);
  add(false, DT_REL, DT_RELSZ);
  add(value(DT_PLTREL) == DT_RELA, DT_JMPREL, DT_PLTRELSZ);
  return all;
}

} // namespace clew
