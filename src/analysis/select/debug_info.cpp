#include "analysis/select/debug_info.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <cstdlib>
#include <dwarf.h>
#include <utility>

namespace clew {
namespace {

constexpr unsigned deepest = 64;

std::mutex mutex;

/// Every replay asks about the same file again.
const DwarfFile& opened(const std::shared_ptr<const Blob>& blob) {
  static std::shared_ptr<const Blob> last;
  static std::optional<DwarfFile> file;
  if (std::exchange(last, blob) != blob) file.emplace(*blob);
  return *file;
}

void check_depth(unsigned depth) {
  if (depth > deepest) throw UserError("its DWARF nests too deeply");
}

} // namespace

DebugInfo::DebugInfo(const Image& image) : image_(image), lock_(mutex), file_(opened(image.file())) {
  if (file_.units().empty())
    throw UserError("{} has no DWARF; build it with -g, or give PLACE+SIZE to --symbolic-region or --touch",
                    escaped(image.name()));
}

std::vector<Dwarf_Die> DebugInfo::children(Dwarf_Die parent) const {
  std::vector<Dwarf_Die> all;
  Dwarf_Die entry;
  for (int status = dw_.child(&parent, &entry); status == 0; status = dw_.siblingof(&entry, &entry))
    all.push_back(entry);
  return all;
}

std::string_view DebugInfo::name_of(Dwarf_Die entry) const {
  Dwarf_Attribute attribute;
  const char* name = dw_.formstring(dw_.attr_integrate(&entry, DW_AT_name, &attribute));
  return name ? name : "";
}

std::optional<uint64_t> DebugInfo::number_of(Dwarf_Die entry, unsigned attribute) const {
  Dwarf_Attribute held;
  Dwarf_Word number = 0;
  return dw_.formudata(dw_.attr(&entry, attribute, &held), &number) == 0 ? std::optional(number)
                                                                         : std::nullopt;
}

bool DebugInfo::covers(Dwarf_Die entry, uint64_t pc) const {
  Dwarf_Addr base = 0, start = 0, end = 0;
  for (ptrdiff_t next = 0; (next = dw_.ranges(&entry, next, &base, &start, &end)) > 0;)
    if (start != 0 && pc >= start && pc < end) return true;
  return false;
}

/// Only words are counted: conventions differ on anything else.
std::optional<unsigned> DebugInfo::argument_after(std::optional<unsigned> argument,
                                                  Dwarf_Die parameter) const {
  const Dwarf_Die type = type_of(parameter);
  const bool is_integer =
      (tag(type) == DW_TAG_base_type && number_of(type, DW_AT_encoding) != DW_ATE_float) ||
      tag(type) == DW_TAG_enumeration_type;
  const bool is_word = is_pointer(type) || (is_integer && 8 * size_of(type) <= image_.layout().word_bits);
  return argument && is_word ? std::optional(*argument + 1) : std::nullopt;
}

std::optional<DebugInfo::Variable> DebugInfo::find_in(Dwarf_Die scope, std::optional<Dwarf_Die> function,
                                                      std::string_view name, uint64_t pc,
                                                      unsigned depth) const {
  check_depth(depth);
  std::optional<Variable> found;
  Dwarf_Attribute attribute;
  const bool is_function = tag(scope) == DW_TAG_subprogram;
  // A structure that is returned may take the place of the first argument.
  const bool returns_structure =
      is_function && dw_.attr_integrate(&scope, DW_AT_type, &attribute) && !members(type_of(scope)).empty();
  std::optional<unsigned> argument = is_function && !returns_structure ? std::optional(0U) : std::nullopt;
  for (Dwarf_Die entry : children(scope)) {
    const int kind = tag(entry);
    const bool is_parameter = kind == DW_TAG_formal_parameter;
    if ((is_parameter || kind == DW_TAG_variable) && name_of(entry) == name &&
        !dw_.attr(&entry, DW_AT_declaration, &attribute))
      found = {entry, function, is_parameter, argument};
    if (is_parameter && argument) argument = argument_after(argument, entry);
    if (kind == DW_TAG_namespace ||
        ((kind == DW_TAG_subprogram || kind == DW_TAG_lexical_block || kind == DW_TAG_inlined_subroutine) &&
         covers(entry, pc)))
      if (const auto inner =
              find_in(entry, kind == DW_TAG_subprogram ? entry : function, name, pc, depth + 1))
        return inner;
  }
  return found;
}

DebugInfo::Variable DebugInfo::variable(std::string_view name, uint64_t pc) const {
  std::vector<Variable> elsewhere;
  for (const Dwarf_Die& unit : name.empty() ? std::vector<Dwarf_Die>() : file_.units()) {
    const std::optional<Variable> found = find_in(unit, std::nullopt, name, pc, 0);
    if (found && covers(unit, pc)) return *found;
    if (found) elsewhere.push_back(*found);
  }
  if (elsewhere.size() > 1) throw UserError("several files have a variable {}", escaped(name));
  if (elsewhere.empty())
    throw UserError("there is no global \"{}\", and no such local or parameter at the start", escaped(name));
  return elsewhere[0];
}

std::span<const Dwarf_Op> DebugInfo::location(Dwarf_Die entry, unsigned attribute, uint64_t pc) const {
  Dwarf_Attribute held;
  if (!dw_.attr(&entry, attribute, &held)) return {};
  Dwarf_Addr base = 0, start = 0, end = 0;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dw_.getlocation(&held, &operations, &count) == 0) return {operations, count};
  for (ptrdiff_t next = 0;
       (next = dw_.getlocations(&held, next, &base, &start, &end, &operations, &count)) > 0;)
    if (pc >= start && pc < end) return {operations, count};
  return {};
}

std::optional<std::pair<uint64_t, uint64_t>> DebugInfo::frame_rule(uint64_t pc) const {
  const std::unique_ptr<Dwarf_CFI, decltype(dw_.cfi_end)> for_exceptions(dw_.getcfi_elf(file_.elf),
                                                                         dw_.cfi_end);
  for (Dwarf_CFI* rules : {for_exceptions.get(), dw_.getcfi(file_.dwarf)}) {
    Dwarf_Frame* found = nullptr;
    if (!rules || dw_.cfi_addrframe(rules, pc, &found) != 0) continue;
    const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> frame(found, std::free);
    Dwarf_Op* rule = nullptr;
    size_t count = 0;
    if (dw_.frame_cfa(found, &rule, &count) == 0 && count == 1 && rule->atom == DW_OP_bregx)
      return std::pair(rule->number, rule->number2);
  }
  return std::nullopt;
}

Dwarf_Die DebugInfo::type_of(Dwarf_Die entry) const {
  constexpr std::array wrappers = {DW_TAG_typedef, DW_TAG_const_type, DW_TAG_volatile_type,
                                   DW_TAG_restrict_type, DW_TAG_atomic_type};
  for (unsigned depth = 0;; check_depth(++depth)) {
    Dwarf_Attribute attribute;
    if (!dw_.formref_die(dw_.attr_integrate(&entry, DW_AT_type, &attribute), &entry))
      throw UserError("its type is void");
    if (std::ranges::count(wrappers, tag(entry)) == 0) return entry;
  }
}

uint64_t DebugInfo::size_of(Dwarf_Die type) const {
  Dwarf_Word size = 0;
  if (dw_.aggregate_size(&type, &size) != 0 || size == 0)
    throw UserError("the size of a part of it is not known");
  return size;
}

bool DebugInfo::is_pointer(Dwarf_Die type) const {
  return tag(type) == DW_TAG_pointer_type || tag(type) == DW_TAG_reference_type ||
         tag(type) == DW_TAG_rvalue_reference_type;
}

bool DebugInfo::has_pointers(Dwarf_Die type, unsigned depth) const {
  check_depth(depth);
  if (tag(type) == DW_TAG_array_type) return has_pointers(type_of(type), depth + 1);
  return is_pointer(type) || std::ranges::any_of(members(type), [&](const Member& one) {
           return has_pointers(one.type, depth + 1);
         });
}

std::vector<DebugInfo::Member> DebugInfo::members(Dwarf_Die type, unsigned depth) const {
  check_depth(depth);
  std::vector<Member> all;
  for (Dwarf_Die entry : children(type)) {
    Dwarf_Attribute attribute;
    if ((tag(entry) != DW_TAG_member && tag(entry) != DW_TAG_inheritance) ||
        dw_.attr(&entry, DW_AT_declaration, &attribute))
      continue;
    const Member member{std::string(name_of(entry)), type_of(entry),
                        number_of(entry, DW_AT_data_member_location).value_or(0),
                        number_of(entry, DW_AT_bit_size).has_value()};
    if (!member.name.empty()) all.push_back(member);
    for (Member& inner : member.name.empty() ? members(member.type, depth + 1) : std::vector<Member>()) {
      inner.offset += member.offset;
      all.push_back(std::move(inner));
    }
  }
  return all;
}

} // namespace clew
