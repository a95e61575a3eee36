#pragma once

#include "loader/elf_file.h"
#include "loader/image.h"

#include <algorithm>

namespace clew {

/// The dynamic section, which finds its tables by address and so needs no section headers.
class DynamicSection {
public:
  DynamicSection(const ElfFile& elf, const Image& image);

  Linkage linkage() const;
  std::string_view strings() const { return strings_; }
  std::vector<GElf_Sym> symbols() const;
  std::vector<GElf_Rela> relocations() const;
  bool has(int64_t tag) const { return std::ranges::count(entries_, tag, &GElf_Dyn::d_tag) != 0; }
  /// 0 if there is no such entry.
  uint64_t value(int64_t tag) const;

private:
  /// Where the file holds the address that the entry gives; past its end if nowhere.
  uint64_t offset(int64_t tag) const;

  const ElfFile& elf_;
  const Image& image_;
  std::vector<GElf_Dyn> entries_;
  std::string_view strings_;
};

} // namespace clew
