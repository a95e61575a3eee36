#include "base/text.h"

#include "base/error.h"

#include <algorithm>
#include <charconv>

namespace clew {

std::string escaped(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    switch (byte) {
    case '\\': text += "\\\\"; break;
    case '\n': text += "\\n"; break;
    case '\t': text += "\\t"; break;
    case '\r': text += "\\r"; break;
    default:
      text += is_printable(byte) ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
    }
  }
  return text;
}

std::string printf_word(std::string_view bytes) {
  std::string word = "'";
  for (const unsigned char byte : bytes) {
    const bool looks_like_option = byte == '-' && word.size() == 1;
    if (byte == '\n')
      word += "\\n";
    else if (byte == '%' || byte == '\\')
      word.append(2, static_cast<char>(byte));
    else if (byte == '\'' || looks_like_option || !is_printable(byte))
      word += fmt::format("\\{:03o}", byte);
    else
      word += static_cast<char>(byte);
  }
  return word + "'";
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) return std::string(text);
  if (!std::all_of(text.begin(), text.end(), is_printable)) {
    // Command substitution drops trailing newlines, so those stand in quotes of their own.
    const size_t kept = text.find_last_not_of('\n') + 1;
    const std::string newlines(text.substr(kept));
    return fmt::format("\"$(printf {})\"{}", printf_word(text.substr(0, kept)),
                       newlines.empty() ? "" : "'" + newlines + "'");
  }
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex(2 * bytes.size(), 0);
  for (size_t at = 0; const unsigned char byte : bytes)
    hex[at++] = digits[byte >> 4], hex[at++] = digits[byte & 15];
  return hex;
}

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2) {
    const std::string_view pair = hex.substr(at, 2);
    unsigned char byte = 0;
    if (std::from_chars(pair.begin(), pair.end(), byte, 16).ptr - pair.begin() != 2)
      throw UserError("'{}' is not a pair of hex digits", escaped(pair));
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

} // namespace clew
