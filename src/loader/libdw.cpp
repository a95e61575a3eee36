#include "loader/libdw.h"

namespace clew {

const Libdw& libdw() {
  static const Libdw functions;
  return functions;
}

DwarfFile::DwarfFile(const Blob& file) : copy_(file.text()) {
  if (libdw().library) elf = elf_memory(copy_.data(), copy_.size());
  if (elf) dwarf = libdw().begin_elf(elf, DWARF_C_READ, nullptr);
}

DwarfFile::~DwarfFile() {
  if (dwarf) libdw().end(dwarf);
  elf_end(elf);
}

std::vector<Dwarf_Die> DwarfFile::units() const {
  std::vector<Dwarf_Die> entries;
  Dwarf_Die entry;
  for (Dwarf_CU* unit = nullptr;
       dwarf && libdw().get_units(dwarf, unit, &unit, nullptr, nullptr, &entry, nullptr) == 0;)
    if (entry.cu) entries.push_back(entry);
  return entries;
}

} // namespace clew
