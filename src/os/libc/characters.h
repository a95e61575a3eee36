// The characters of the C locale.
#pragma once

#include "arch/arch.h"
#include "term/value.h"

namespace clew::libc {

inline Value lower(Value c) { return ite(within(c, 'A', 'Z'), c | 0x20, c); }
inline Value upper(Value c) { return ite(within(c, 'a', 'z'), c ^ 0x20, c); }

struct CharacterClass {
  std::string_view ranges; ///< pairs of first and last members

  Value contains(Value c) const {
    Value is_member = Value::truth(false);
    for (size_t i = 0; i < ranges.size(); i += 2) is_member = is_member | within(c, ranges[i], ranges[i + 1]);
    return is_member;
  }
};

/// In glibc's order: upper, lower, alpha, digit, xdigit, space, print, graph, blank, cntrl, punct and alnum.
inline constexpr CharacterClass character_classes[] = {
    {"AZ"},       {"az"},    {"AZaz"}, {"09"},     {"09AFaf"},
    {"\t\r  "},   {" ~"},    {"!~"},   {"\t\t  "}, {{"\0\x1f\x7f\x7f", 4}},
    {"!/:@[`{~"}, {"09AZaz"}};

/// The class's bit in glibc's table, which is big-endian on every architecture.
inline uint16_t class_bit(const Arch& arch, size_t index) {
  return 1 << (arch.big_endian ? index : index ^ 8);
}

} // namespace clew::libc
