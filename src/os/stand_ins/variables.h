// The variables that the C library exports.
#pragma once

#include "os/stand_ins/call.h"

namespace clew::stand_in {

struct Variable {
  std::string_view names; ///< with blanks between them
  bool is_int;            ///< or else a word
  /// At the start of a process.
  Value (*initial)(const Call&);

  std::string_view name() const { return names.substr(0, names.find(' ')); }
  unsigned size(const Arch& arch) const { return is_int ? 4 : arch.word_bytes(); }
};

std::span<const Variable> variables();
/// Null if there is none.
const Variable* find_variable(std::string_view name);

/// The process's component.
struct Start {
  uint64_t count = 0, arguments = 0; ///< `argc` and `argv`
  auto fields() { return std::tie(count, arguments); }
};
inline uint64_t argument_count(const Call& call) { return call.statics<Start>().count; }
inline uint64_t argument_vector(const Call& call) { return call.statics<Start>().arguments; }
Value stack_guard(const Call& call);

enum class CharacterTable : uint8_t { Classes, Lower, Upper };
/// The address of its entry for NUL.
uint64_t character_table(const Call& call, CharacterTable table);

} // namespace clew::stand_in
