#pragma once

#include "arch/arch.h"
#include "base/bits.h"
#include "base/blob.h"

#include <gelf.h>

namespace clew {

/// Makes an ELF program in memory, so that what has no such file can be an `Image` too.
class ElfWriter {
public:
  /// The sections of an `original` ELF file stay, and with them its symbols and lines.
  explicit ElfWriter(const Arch& arch, std::string_view original = {});

  /// `size` bytes of memory, which hold zeros after `bytes`. `flags` are PF_R and the like.
  void load(uint64_t address, std::string_view bytes, uint64_t size, uint32_t flags);
  /// The same, and a further header of the `type` tells of it.
  void load_as(uint32_t type, uint64_t address, std::string_view bytes, uint32_t flags);
  /// A number as the file holds it.
  std::string encode(uint64_t number, unsigned size) const;
  /// Of `header` only the entry, the flags and the sections count. The program headers are loaded too if they
  /// are given an address.
  std::shared_ptr<const Blob> finish(const GElf_Ehdr& header, std::optional<uint64_t> headers_address = {});

private:
  std::string encode(const GElf_Phdr& header) const;

  const Arch& arch_;
  std::string file_;
  std::vector<GElf_Phdr> headers_;
};

template <class Entry>
void append_entry(std::string& table, const Entry& entry) {
  table.append(reinterpret_cast<const char*>(&entry), sizeof entry);
}

/// Makes the `original` for an `ElfWriter`: sections in the host's byte order, and no header yet.
template <class Header>
class SectionWriter {
public:
  /// Sections and symbols share one table of names.
  uint32_t add_name(std::string_view name) {
    names_.append(name) += '\0';
    return names_.size() - name.size() - 1;
  }

  void add(std::string_view name, uint32_t type, uint64_t address, std::string_view bytes) {
    Header entry{};
    entry.sh_name = name.empty() ? 0 : add_name(name);
    entry.sh_type = type;
    entry.sh_addr = address;
    entry.sh_offset = file_.size();
    entry.sh_size = bytes.size();
    entry.sh_link = type == SHT_SYMTAB ? table_.size() / sizeof entry + 1 : 0;
    append_entry(table_, entry);
    file_.append(bytes).resize(align_up(file_.size(), 8));
  }

  /// Tells `header` where the sections are.
  std::string finish(std::string_view symbol_table, GElf_Ehdr& header) {
    add(".symtab", SHT_SYMTAB, 0, symbol_table);
    add("", SHT_STRTAB, 0, names_);
    header.e_shoff = file_.size();
    header.e_shentsize = sizeof(Header);
    header.e_shnum = table_.size() / sizeof(Header);
    header.e_shstrndx = header.e_shnum - 1;
    return file_ + table_;
  }

private:
  std::string file_ = std::string(sizeof(Elf64_Ehdr), '\0'), names_ = std::string(1, '\0'),
              table_ = std::string(sizeof(Header), '\0');
};

} // namespace clew
