#include "bindings/claripy/parts.h"
#include "term/store.h"
#include "term/variable_ranges.h"

#include <deque>
#include <map>
#include <nanobind/stl/string.h>

namespace clew::python {
namespace {

constexpr VariableId first_symbol = first_variable(VariableRange::ScriptSymbol);
constexpr unsigned part_bits = 25;
static_assert(widest / 8 <= 1u << part_bits);

std::deque<Symbol> symbols;
std::map<std::tuple<std::string, unsigned, Sort>, size_t> explicit_symbols;

/// A wide symbol is nearly always text, whose bytes the solver can treat one by one.
unsigned part_width_of(Sort sort, unsigned width) { return sort == Sort::BV && width > 32 ? 8 : 64; }

const Symbol& add_symbol(std::string name, unsigned width, Sort sort) {
  const unsigned part_width = part_width_of(sort, width);
  VariableId id = first_symbol + (symbols.size() << part_bits);
  BitVector bits;
  while (bits.width() < width)
    bits.append(Value(python_terms().variable(id++, std::min(part_width, width - bits.width()))));
  return symbols.emplace_back(Symbol{std::move(name), sort, std::move(bits)});
}

} // namespace

BitVector make_symbol(std::string_view name, unsigned width, Sort sort, bool explicit_name) {
  checked_width(width);
  if (!explicit_name) {
    std::string whole = std::string(name) + '_' + std::to_string(symbols.size());
    if (sort == Sort::BV) whole += '_' + std::to_string(width);
    return add_symbol(std::move(whole), width, sort).bits;
  }
  const std::tuple key(std::string(name), width, sort);
  if (!explicit_symbols.contains(key)) {
    add_symbol(std::string(name), width, sort);
    explicit_symbols[key] = symbols.size() - 1;
  }
  return symbols[explicit_symbols[key]].bits;
}

const Symbol* symbol_of(VariableId variable) {
  const uint64_t index = (variable - first_symbol) >> part_bits;
  return index < symbols.size() ? &symbols[index] : nullptr;
}

unsigned offset_in_symbol(VariableId variable) { return 8 * (variable & low_mask(part_bits)); }

std::string name_of_variable(VariableId variable) {
  const Symbol* symbol = symbol_of(variable);
  return symbol ? symbol->name : name_engine_variable(variable);
}

std::string symbol_name(nb::handle name) {
  return nb::cast<std::string>(PyBytes_Check(name.ptr()) ? name.attr("decode")()
                                                         : checked(PyUnicode_FromObject(name.ptr())));
}

std::string (*name_engine_variable)(VariableId) = [](VariableId variable) {
  return fmt::format("v{:x}", variable);
};

} // namespace clew::python
