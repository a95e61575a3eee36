#include "loader/text_file.h"

#include "base/error.h"
#include "base/text.h"

#include <charconv>

namespace clew {

std::string_view trimmed(std::string_view text) {
  // DOS ends a file with Ctrl-Z.
  constexpr std::string_view blanks = " \t\f\x1a";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> lines_of(std::string_view text, std::string_view name) {
  if (text.find('\0') != std::string_view::npos)
    throw UserError("{} is not plain text; if it is UTF-16, save it as UTF-8", escaped(name));
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(trimmed(text.substr(0, end)));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return lines;
}

std::optional<uint64_t> number_in(std::string_view text, int base) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  uint64_t number = 0;
  const auto [end, error] =
      std::from_chars(text.begin() + (is_hex ? 2 : 0), text.end(), number, is_hex ? 16 : base);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

} // namespace clew
