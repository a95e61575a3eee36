#include "loader/symbols.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace clew {
namespace {

std::optional<Symbol::Kind> kind_of(const GElf_Sym& symbol) {
  switch (GELF_ST_TYPE(symbol.st_info)) {
  case STT_FUNC: return Symbol::Kind::Function;
  case STT_GNU_IFUNC: return Symbol::Kind::Indirect;
  case STT_OBJECT: return Symbol::Kind::Object;
  case STT_NOTYPE: return Symbol::Kind::Label;
  default: return std::nullopt;
  }
}

/// Of the symbols at one address the last is the best: it has a size, is `puts` and not `_IO_puts`, and is
/// `malloc` and not MSVC's `??2`.
auto order(const Symbol* symbol) {
  return std::tuple(symbol->address, symbol->size != 0, symbol->name.find_first_of("_?") != 0,
                    -static_cast<int64_t>(symbol->name.size()), symbol->name);
}

} // namespace

SymbolTable::SymbolTable(const ElfFile& elf, const DynamicSection& dynamic)
    : machine_(elf.header().e_machine) {
  add(dynamic.symbols(), dynamic.strings(), true);
  const std::vector<GElf_Shdr> sections = elf.sections();
  const auto table = std::ranges::find(sections, SHT_SYMTAB, &GElf_Shdr::sh_type);
  if (table != sections.end() && table->sh_link < sections.size()) {
    const GElf_Shdr& names = sections[table->sh_link];
    add(elf.symbols(table->sh_offset, table->sh_size), elf.text(names.sh_offset, names.sh_size), false);
  }

  first_.resize(std::bit_ceil(symbols_.size() + 1));
  next_.resize(symbols_.size());
  for (size_t index = symbols_.size(); index-- > 0;)
    next_[index] = std::exchange(first_[bucket(symbols_[index].name)], index + 1);
}

void SymbolTable::add(std::span<const GElf_Sym> symbols, std::string_view names, bool is_dynamic) {
  symbols_.reserve(symbols_.size() + symbols.size());
  for (const GElf_Sym& symbol : symbols) {
    std::string_view name = string_at(names, symbol.st_name);
    if (!is_dynamic) name = name.substr(0, name.find('@'));
    // A name with $ only marks where code or data of some kind starts.
    if (name.empty() || name[0] == '$' || symbol.st_shndx == SHN_ABS) continue;
    if (symbol.st_shndx == SHN_UNDEF) {
      if (is_dynamic) imports_.push_back(name);
    } else if (const auto kind = kind_of(symbol)) {
      const bool is_code = kind == Symbol::Kind::Function || kind == Symbol::Kind::Indirect;
      const uint64_t thumb_bit = machine_ == EM_ARM && is_code ? symbol.st_value & 1 : 0;
      const uint64_t skipped = machine_ == EM_PPC64 ? PPC64_LOCAL_ENTRY_OFFSET(symbol.st_other) : 0;
      symbols_.push_back({name, symbol.st_value - thumb_bit, symbol.st_size, *kind, symbol.st_value,
                          symbol.st_value + skipped});
    }
  }
}

size_t SymbolTable::bucket(std::string_view name) const {
  return std::hash<std::string_view>()(name) & (first_.size() - 1);
}

std::vector<Symbol> SymbolTable::named(std::string_view name) const {
  std::vector<Symbol> found;
  for (uint32_t link = first_[bucket(name)]; link != 0; link = next_[link - 1]) {
    const Symbol& symbol = symbols_[link - 1];
    if (symbol.name == name && std::ranges::count(found, symbol.address, &Symbol::address) == 0)
      found.push_back(symbol);
  }
  return found;
}

std::optional<Symbol> SymbolTable::at(uint64_t address) const {
  std::call_once(sorted_, [&] {
    for (const Symbol& symbol : symbols_) by_address_.push_back(&symbol);
    std::ranges::sort(by_address_, {}, order);
  });
  const auto after = std::ranges::upper_bound(by_address_, address, {}, &Symbol::address);
  if (after == by_address_.begin()) return std::nullopt;
  // Labels may lie inside a function, which is then the better name.
  for (auto before = after; before != by_address_.begin();) {
    const Symbol& symbol = **--before;
    if (symbol.size == 0) continue;
    if (address - symbol.address < symbol.size) return symbol;
    break;
  }
  const Symbol& nearest = *after[-1];
  return nearest.size == 0 ? std::optional(nearest) : std::nullopt;
}

} // namespace clew
