// Text as fields of letters and digits, with separators between them.
#pragma once

#include <cctype>
#include <string>
#include <vector>

namespace clew::guessing {

struct Field {
  size_t start = 0, size = 0;
  size_t end() const { return start + size; }
  std::string_view in(std::string_view text) const { return text.substr(start, size); }
};

inline bool is_in_field(char byte) { return std::isalnum(static_cast<unsigned char>(byte)) != 0; }

/// Never empty: a text without any has an empty one at its start.
std::vector<Field> fields_of(std::string_view text);

/// The first few places at which a field may be empty.
std::vector<size_t> gaps_of(std::string_view text);

std::string replaced(std::string_view text, Field field, std::string_view by);

/// A number that `text` does not hold yet. It passes for a word too, and shows where a value has come from.
std::string fresh_field(std::string_view text);

/// `text` with `count` fresh fields at `place`, each after a `separator`.
std::string extended(std::string text, size_t place, std::string_view separator, unsigned count = 1);

/// With a field that `text` lacks for each conversion, if `wanted` is a format of scanf.
std::string filled_in(std::string wanted, const std::string& text);

/// The field, and the separator after it, or else the one before it.
Field with_separator(std::string_view text, Field field);

} // namespace clew::guessing
