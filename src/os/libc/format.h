// What the formats of printf and scanf have in common.
#pragma once

#include "arch/windows.h"

#include <charconv>
#include <optional>
#include <string_view>
#include <utility>

namespace clew::libc {

/// Takes a format apart from its start.
struct FormatReader {
  std::string_view rest;

  bool skip(std::string_view prefix) {
    return rest.starts_with(prefix) && (rest.remove_prefix(prefix.size()), true);
  }
  /// NUL at the end.
  char next() { return rest.empty() ? '\0' : std::exchange(rest, rest.substr(1))[0]; }

  std::optional<unsigned> number() {
    unsigned found = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), found);
    if (error != std::errc()) return std::nullopt;
    rest = {end, rest.end()};
    return found;
  }

  /// The bits of the integer that a length modifier names, if there is one.
  std::optional<unsigned> integer_width(const Arch& arch) {
    if (is_windows(arch) && skip("I")) return skip("64") ? 64 : skip("32") ? 32 : arch.word_bits;
    if (is_windows(arch) && skip("w")) return 32;
    if (skip("hh")) return 8;
    if (skip("h")) return 16;
    if (skip("ll") || skip("j") || skip("q")) return 64;
    if (skip("l")) return long_bits(arch);
    return skip("z") || skip("t") ? std::optional<unsigned>(arch.word_bits) : std::nullopt;
  }
};

/// 0 if the conversion is not of an integer.
constexpr unsigned base_of(char conversion) {
  return conversion == 'd' || conversion == 'i' || conversion == 'u' ? 10
         : conversion == 'o'                                         ? 8
         : conversion == 'x' || conversion == 'X'                    ? 16
                                                                     : 0;
}

/// On Windows, makes `conversion` the plain letter, and says whether it takes wide text.
constexpr bool takes_wide_text(char& conversion, std::optional<unsigned> width, bool is_wide_format) {
  const bool is_other = conversion == 'S' || conversion == 'C';
  if (is_other) conversion += 'a' - 'A';
  return (conversion == 's' || conversion == 'c' || conversion == '[') &&
         (width ? width != 16 : is_wide_format != is_other);
}

constexpr bool is_float(char conversion) {
  return std::string_view("aefgAEFG").find(conversion) != std::string_view::npos;
}

} // namespace clew::libc
