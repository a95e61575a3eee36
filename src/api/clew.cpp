#include "api/clew.h"

#include "base/text.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>

namespace clew {

std::string_view version() { return CLEW_VERSION; }

std::string default_cache_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache && cache[0] == '/')
    return std::string(cache) + "/clew";
  const char* home = std::getenv("HOME");
  return home && home[0] == '/' ? std::string(home) + "/.cache/clew" : "";
}

size_t parse_bound(std::string_view text) {
  constexpr size_t largest = 1 << 20;
  size_t bound = 0;
  const bool is_hex = text.starts_with("0x");
  const auto [end, error] =
      std::from_chars(text.begin() + (is_hex ? 2 : 0), text.end(), bound, is_hex ? 16 : 10);
  if (error != std::errc() || end != text.end() || bound > largest)
    throw UserError("a symbolic input has from 0 to {} bytes, so its size cannot be \"{}\"", largest,
                    escaped(text));
  return bound;
}

Input parse_input(std::string_view text) {
  constexpr std::string_view mark = "@sym:";
  if (text == "@sym") throw UserError("@sym needs a size, as in @sym:64");
  return text.starts_with(mark) ? Input{.bound = parse_bound(text.substr(mark.size()))}
                                : Input{.bytes = std::string(text)};
}

NamedInput parse_variable(std::string_view text) {
  const size_t split = text.find('=');
  if (split == 0 || split == std::string_view::npos)
    throw UserError("a variable is given as NAME=VALUE or NAME=@sym:N, not as \"{}\"", escaped(text));
  return {std::string(text.substr(0, split)), parse_input(text.substr(split + 1))};
}

NamedInput parse_symbolic_file(std::string_view text) {
  const size_t split = text.rfind(':');
  if (split == 0 || split == std::string_view::npos)
    throw UserError("a symbolic file is given as PATH:N, not as \"{}\"", escaped(text));
  return {std::string(text.substr(0, split)), {.bound = parse_bound(text.substr(split + 1))}};
}

Mount parse_mount(std::string_view text) {
  const size_t split = text.rfind(':');
  std::error_code ignored;
  if (split == std::string_view::npos || std::filesystem::exists(text, ignored))
    return {std::string(text), ""};
  return {std::string(text.substr(0, split)), std::string(text.substr(split + 1))};
}

uint64_t parse_size(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  std::string unit(end, text.end());
  std::erase(unit, ' ');
  std::ranges::transform(unit, unit.begin(), [](unsigned char letter) { return std::toupper(letter); });
  for (const std::string_view prefix : {"", "K", "M", "G", "T"}) {
    const bool matches =
        unit == prefix || unit == std::string(prefix) + "B" || unit == std::string(prefix) + "IB";
    if (error == std::errc() && matches && number >= 1 && number < 0x1p63)
      return static_cast<uint64_t>(number);
    number *= 1024;
  }
  throw UserError("a size is a number with K, M, G or T, such as 512M, not \"{}\"", escaped(text));
}

} // namespace clew
