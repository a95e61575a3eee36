#pragma once

#include <gelf.h>
#include <span>
#include <string_view>
#include <vector>

namespace clew {

/// The tables of an ELF file, in the host's form. Each is read by its place in the file, so damage in
/// one leaves the others readable: programs that resist analysis often spoil what the kernel ignores.
class ElfFile {
public:
  /// `bytes` begin with the ELF magic and hold at least a 32-bit header.
  explicit ElfFile(std::span<const uint8_t> bytes);

  bool is_64_bit() const { return is_64_bit_; }
  bool is_big_endian() const { return encoding_ == ELFDATA2MSB; }
  const GElf_Ehdr& header() const { return header_; }
  size_t entry_size(Elf_Type type) const;
  bool holds(uint64_t offset, uint64_t size) const {
    return offset <= bytes_.size() && size <= bytes_.size() - offset;
  }

  /// Each of these is empty unless the file holds all of it.
  std::vector<GElf_Phdr> program_headers() const;
  std::vector<GElf_Shdr> sections() const;
  std::vector<GElf_Dyn> dynamic_entries(uint64_t offset, uint64_t size) const;
  std::vector<GElf_Sym> symbols(uint64_t offset, uint64_t size) const;
  /// The addends are 0 if `type` is ELF_T_REL.
  std::vector<GElf_Rela> relocations(Elf_Type type, uint64_t offset, uint64_t size) const;
  std::string_view text(uint64_t offset, uint64_t size) const;
  uint64_t word(uint64_t offset) const;

private:
  template <class Entry>
  std::vector<Entry> read(Elf_Type type, uint64_t offset, uint64_t size) const;
  template <class Wide, class Narrow, class Widen>
  std::vector<Wide> read_either(Elf_Type type, uint64_t offset, uint64_t size, Widen widen) const;

  std::span<const uint8_t> bytes_;
  bool is_64_bit_;
  unsigned encoding_;
  GElf_Ehdr header_{};
};

/// The string that starts `offset` bytes into a table of them; empty if there is none.
std::string_view string_at(std::string_view table, uint64_t offset);

} // namespace clew
