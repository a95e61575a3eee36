#include "loader/frames.h"

#include "loader/libdw.h"

#include <algorithm>
#include <cstdlib>
#include <dwarf.h>

namespace clew {

class FrameTable::Reader {
public:
  Reader(FrameTable& table, const DwarfFile& file) : table_(table) {
    if (!file.dwarf) return;
    Dwarf_CFI* const for_exceptions = dw_.getcfi_elf(file.elf);
    unwinding_ = {for_exceptions, dw_.getcfi(file.dwarf)};
    for (Dwarf_Die& unit : file.units()) {
      const int language = dw_.srclang(&unit);
      is_c_ = language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
              language == DW_LANG_C11;
      const size_t first = table_.functions_.size();
      empty_functions_.clear();
      read_children(unit, nullptr, 0);
      // A function with no variables to tell by is like the rest of its unit.
      const auto functions = std::span(table_.functions_).subspan(first);
      if (functions.size() == empty_functions_.size() ||
          std::ranges::any_of(functions, &FrameLayout::is_optimised))
        for (const size_t function : empty_functions_) table_.functions_[function].is_optimised = true;
    }
    if (for_exceptions) dw_.cfi_end(for_exceptions);
  }

private:
  static constexpr int64_t largest_frame = int64_t{1} << 40;
  using Ranges = decltype(FrameVariable::scope);
  struct Scope {
    size_t function;
    int64_t base;            ///< from the canonical frame address
    unsigned base_operation; ///< the `DW_OP_reg…` that names the base, if it is a register
    Ranges code;
  };
  struct Place {
    int64_t offset; ///< from the scope's base
    Ranges code;
  };

  Ranges code_of(Dwarf_Die& entry) const {
    Ranges ranges;
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (ptrdiff_t next = 0; (next = dw_.ranges(&entry, next, &base, &start, &end)) > 0;)
      if (start != 0) ranges.emplace_back(start, end);
    return ranges;
  }

  /// Null unless the attribute is one operation that holds everywhere.
  const Dwarf_Op* sole_operation(Dwarf_Die& entry, unsigned name) const {
    Dwarf_Attribute attribute;
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    return dw_.getlocation(dw_.attr(&entry, name, &attribute), &operations, &count) == 0 && count == 1
               ? operations
               : nullptr;
  }

  /// Where a register points in the body of a function, which is the longest stretch that it unwinds.
  std::optional<int64_t> register_offset(uint64_t number, uint64_t start, uint64_t end) const {
    std::optional<int64_t> offset;
    uint64_t longest = 0;
    for (Dwarf_CFI* rules : unwinding_)
      for (Dwarf_Addr pc = start, next = 0; rules && pc < end; pc = std::max(next, pc + 1)) {
        Dwarf_Frame* found = nullptr;
        if (dw_.cfi_addrframe(rules, pc, &found) != 0) break;
        const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> frame(found, std::free);
        dw_.frame_info(found, nullptr, &next, nullptr);
        Dwarf_Op* rule = nullptr;
        size_t count = 0;
        if (dw_.frame_cfa(found, &rule, &count) != 0 || count != 1 || next - pc <= longest) continue;
        longest = next - pc;
        offset = rule->atom == DW_OP_bregx && rule->number == number
                     ? std::optional(static_cast<int64_t>(-rule->number2))
                     : std::nullopt;
      }
    return offset;
  }

  std::optional<Scope> open_function(Dwarf_Die& entry) {
    const Dwarf_Op* base = sole_operation(entry, DW_AT_frame_base);
    Ranges code = code_of(entry);
    if (!base || code.empty()) return std::nullopt;
    std::optional<int64_t> offset;
    if (base->atom == DW_OP_call_frame_cfa) offset = 0;
    if (base->atom >= DW_OP_reg0 && base->atom <= DW_OP_reg31)
      offset = register_offset(base->atom - DW_OP_reg0, code[0].first, code[0].second);
    if (!offset) return std::nullopt;
    for (const auto& [start, end] : code) table_.code_[end] = {start, table_.functions_.size()};
    table_.functions_.emplace_back();
    return Scope{table_.functions_.size() - 1, *offset, base->atom, std::move(code)};
  }

  /// Clang lists a small array as a constant until it is stored, and then as lying at the base register.
  std::optional<Place> listed_place(Dwarf_Die& entry, const Scope& scope) const {
    Dwarf_Attribute attribute;
    if (scope.base_operation > DW_OP_reg31 || !dw_.attr(&entry, DW_AT_location, &attribute))
      return std::nullopt;
    std::optional<Place> place;
    Dwarf_Addr base = 0, start = 0, end = 0;
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    for (ptrdiff_t next = 0;
         (next = dw_.getlocations(&attribute, next, &base, &start, &end, &operations, &count)) > 0;) {
      if (count != 1 || operations->atom != scope.base_operation - DW_OP_reg0 + DW_OP_breg0) continue;
      const auto offset = static_cast<int64_t>(operations->number);
      if (!place) place = {offset, {}};
      if (place->offset != offset) return std::nullopt;
      place->code.emplace_back(start, end);
    }
    return place;
  }

  void read_variable(Dwarf_Die& entry, const Scope& scope) {
    const Dwarf_Op* place = sole_operation(entry, DW_AT_location);
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    Dwarf_Word size = 0;
    FrameLayout& layout = table_.functions_[scope.function];
    has_variables_ = true;
    const bool is_in_frame = place && place->atom == DW_OP_fbreg;
    const bool is_elsewhere =
        (place && place->atom == DW_OP_addr) || dw_.attr(&entry, DW_AT_declaration, &attribute);
    layout.is_optimised = layout.is_optimised || !(is_in_frame || is_elsewhere);
    // A function may walk from one of its parameters to the next.
    if (dw_.tag(&entry) == DW_TAG_formal_parameter ||
        !dw_.formref_die(dw_.attr_integrate(&entry, DW_AT_type, &attribute), &type))
      return;
    const std::optional<Place> found = is_in_frame ? Place{static_cast<int64_t>(place->number), scope.code}
                                       : !place && dw_.tag(&type) == DW_TAG_array_type
                                           ? listed_place(entry, scope)
                                           : std::nullopt;
    const auto is_near = [](int64_t offset) { return offset > -largest_frame && offset < largest_frame; };
    if (!found || dw_.aggregate_size(&type, &size) != 0 || size == 0 || size > largest_frame ||
        !is_near(scope.base) || !is_near(found->offset))
      return;
    const char* name = dw_.formstring(dw_.attr_integrate(&entry, DW_AT_name, &attribute));
    layout.variables.push_back({name ? name : "", scope.base + found->offset, size, found->code});
  }

  /// Variables whose lives do not meet may share a place. In optimised C++ so may temporaries, which DWARF
  /// does not list, and then all up to the next variable may be theirs.
  void widen(FrameLayout& layout) const {
    std::vector<FrameVariable>& all = layout.variables;
    std::ranges::stable_sort(all, {}, &FrameVariable::offset);
    for (size_t first = 0, next = 0; first < all.size(); first = next) {
      const int64_t start = all[first].offset;
      int64_t end = start + 1;
      for (; next < all.size() && all[next].offset < end; ++next)
        end = std::max<int64_t>(end, all[next].offset + all[next].size);
      if (!is_c_ && layout.is_optimised) {
        if (next == all.size()) return all.resize(first);
        end = all[next].offset;
      }
      for (size_t i = first; i < next; ++i) all[i].offset = start, all[i].size = end - start;
    }
  }

  void read_children(Dwarf_Die& parent, const Scope* scope, unsigned depth) {
    constexpr unsigned deepest = 200;
    Dwarf_Die entry;
    if (depth == deepest || dw_.child(&parent, &entry) != 0) return;
    do {
      const int tag = dw_.tag(&entry);
      if (tag == DW_TAG_subprogram) {
        const std::optional<Scope> function = open_function(entry);
        if (function) has_variables_ = false;
        read_children(entry, function ? &*function : nullptr, depth + 1);
        if (function && !has_variables_) empty_functions_.push_back(function->function);
        if (function) widen(table_.functions_[function->function]);
      } else if (scope && (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)) {
        const Scope inner{scope->function, scope->base, scope->base_operation, code_of(entry)};
        read_children(entry, &inner, depth + 1);
      } else if (scope && (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)) {
        read_variable(entry, *scope);
      } else if (tag == DW_TAG_namespace || tag == DW_TAG_structure_type || tag == DW_TAG_class_type) {
        read_children(entry, nullptr, depth + 1);
      }
    } while (dw_.siblingof(&entry, &entry) == 0);
  }

  const Libdw& dw_ = libdw();
  FrameTable& table_;
  std::vector<Dwarf_CFI*> unwinding_;
  std::vector<size_t> empty_functions_; ///< of the unit
  bool is_c_ = false;                   ///< the unit
  bool has_variables_ = false;          ///< the function
};

FrameTable::FrameTable(const Blob& file) { const Reader reader(*this, DwarfFile(file)); }

const FrameLayout* FrameTable::at(uint64_t address) const {
  const auto found = code_.upper_bound(address);
  if (found == code_.end() || address < found->second.start) return nullptr;
  return &functions_[found->second.function];
}

} // namespace clew
