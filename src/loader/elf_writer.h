#pragma once

#include "arch/arch.h"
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

} // namespace clew
