// What the formats of printf and scanf have in common.
#pragma once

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
  std::optional<unsigned> integer_width(unsigned word_bits) {
    if (skip("hh")) return 8;
    if (skip("h")) return 16;
    if (skip("ll") || skip("j") || skip("q")) return 64;
    return skip("l") || skip("z") || skip("t") ? std::optional(word_bits) : std::nullopt;
  }
};

/// 0 if the conversion is not of an integer.
constexpr unsigned base_of(char conversion) {
  return conversion == 'd' || conversion == 'i' || conversion == 'u' ? 10
         : conversion == 'o'                                         ? 8
         : conversion == 'x' || conversion == 'X'                    ? 16
                                                                     : 0;
}

constexpr bool is_float(char conversion) {
  return std::string_view("aefgAEFG").find(conversion) != std::string_view::npos;
}

} // namespace clew::libc
