// Narrow and wide text, and paths. The ANSI code page is 1252, and the host's names are UTF-8.
#pragma once

#include "os/windows/library.h"

namespace clew::windows {

/// UTF-16, without a NUL.
using Text = std::vector<Value>;

/// Whether the running stand-in is the form for wide text, as its name says.
bool is_wide(const Call& call);
inline unsigned unit_size(const Call& call) { return is_wide(call) ? 2 : 1; }
inline bool is_named(const Call& call, std::string_view part) {
  return call.name.find(part) != std::string_view::npos;
}

Value to_wide(const Call& call, Value byte);
/// A character that the code page lacks becomes a question mark.
Value to_narrow(const Call& call, Value unit);
Text text_of(std::string_view utf8);
/// Forks for each symbolic character.
std::string utf8_of(const Call& call, const Text& text);
/// The bytes of that. ASCII stays symbolic.
std::vector<Value> utf8_bytes(const Call& call, const Text& text);
/// The C locale's lower case.
std::string lowered(std::string_view text);

/// These fork for each length. Those without `unit` take that of the running stand-in.
Text text_at(const Call& call, uint64_t address, unsigned unit, uint64_t limit = ~uint64_t{0});
inline Text text_argument(const Call& call, unsigned index) {
  return text_at(call, call.pointer(index), unit_size(call));
}
inline std::string string_argument(const Call& call, unsigned index) {
  return utf8_of(call, text_argument(call, index));
}
/// `count` characters of `unit` bytes as they are, NULs included.
std::vector<Value> load_units(const Call& call, uint64_t address, unsigned unit, uint64_t count);
void store_units(const Call& call, uint64_t address, std::span<const Value> units);
/// With a NUL. Returns the address.
Value store_text(const Call& call, uint64_t address, const Text& text, unsigned unit);
/// As the API does: the length if the text and its NUL fit the buffer, or else the room that they need.
Value give_text(const Call& call, const Text& text, uint64_t buffer, uint64_t room);
inline Value new_text(Call& call, const Text& text, unsigned unit) {
  return store_text(call, allocate(call, (text.size() + 1) * unit), text, unit);
}
/// Always the same copy.
Value lasting_text(const Call& call, const std::string& utf8, unsigned unit);

/// The bits of `GetStringType` for a character, if it is ASCII. Those of the C runtime are the same.
Value ascii_type(Value character, uint16_t mask = UINT16_MAX);
Value character_type(const Call& call, Value unit);
Value to_upper(const Call& call, Value unit);
Value to_lower(const Call& call, Value unit);
/// -1, 0 or 1, as an `int`.
Value compare_units(std::span<const Value> a, std::span<const Value> b);

/// From a Windows path to the sandbox's, in which every drive is the root.
std::string sandbox_path(std::string_view path);
/// The other way, for an absolute one.
std::string windows_path(std::string_view path);
/// The sandbox's path for an argument, in the letter case that its files have.
std::string path_argument(const Call& call, unsigned index);
/// The same in the guest's memory, for a system call. There are two places.
uint64_t kernel_path(const Call& call, const std::string& path, unsigned place = 0);
std::string absolute_path(const Call& call, const std::string& path);

} // namespace clew::windows
