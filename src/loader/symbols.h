#pragma once

#include "loader/dynamic.h"

#include <mutex>

namespace clew {

/// The symbols of .dynsym and .symtab, by name and by address.
class SymbolTable {
public:
  SymbolTable(const ElfFile& elf, const DynamicSection& dynamic);

  std::span<const Symbol> all() const { return symbols_; }
  std::vector<Symbol> named(std::string_view name) const;
  std::optional<Symbol> at(uint64_t address) const;
  const std::vector<std::string_view>& imports() const { return imports_; }

private:
  void add(std::span<const GElf_Sym> symbols, std::string_view names, bool is_dynamic);
  size_t bucket(std::string_view name) const;

  uint16_t machine_;
  std::vector<Symbol> symbols_;
  std::vector<std::string_view> imports_;
  /// Hash chains of indices plus one, which cost no allocation for each symbol.
  std::vector<uint32_t> first_, next_;
  mutable std::once_flag sorted_;
  mutable std::vector<const Symbol*> by_address_;
};

} // namespace clew
