#include "net/sefl/notation.h"

#include <arpa/inet.h>
#include <array>
#include <fmt/format.h>

namespace clew::net {
namespace {

/// 16 for what is no digit.
unsigned digit_of(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  const int lower = c | ' ';
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 16;
}

/// `count` numbers of `bits` each, between separators.
std::optional<Wide> parse_groups(std::string_view text, char separator, unsigned count, unsigned bits,
                                 unsigned base) {
  uint64_t value = 0;
  size_t at = 0;
  for (unsigned i = 0; i < count; ++i) {
    if (i > 0 && (at == text.size() || text[at++] != separator)) return {};
    const size_t start = at;
    uint64_t group = 0;
    for (; at < text.size() && digit_of(text[at]) < base; ++at)
      if ((group = group * base + digit_of(text[at])) >> bits != 0) return {};
    if (at == start) return {};
    value = value << bits | group;
  }
  return at == text.size() ? std::optional<Wide>(value) : std::nullopt;
}

} // namespace

std::optional<Wide> parse_number(std::string_view text) {
  const unsigned base = text.starts_with("0x") || text.starts_with("0X") ? 16 : 10;
  if (base == 16) text.remove_prefix(2);
  if (text.empty()) return {};
  Wide value = 0;
  for (const char c : text)
    if (digit_of(c) >= base || __builtin_mul_overflow(value, base, &value) ||
        __builtin_add_overflow(value, digit_of(c), &value))
      return {};
  return value;
}

std::optional<Wide> parse_ipv4(std::string_view text) { return parse_groups(text, '.', 4, 8, 10); }

std::optional<Wide> parse_ipv6(std::string_view text) {
  std::array<uint8_t, 16> bytes{};
  if (inet_pton(AF_INET6, std::string(text).c_str(), bytes.data()) != 1) return {};
  Wide value = 0;
  for (const uint8_t byte : bytes) value = value << 8 | byte;
  return value;
}

std::optional<Wide> parse_mac(std::string_view text) {
  if (const auto value = parse_groups(text, '.', 3, 16, 16)) return value;
  if (const auto value = parse_groups(text, ':', 6, 8, 16)) return value;
  return parse_groups(text, '-', 6, 8, 16);
}

std::optional<Prefix> parse_prefix(std::string_view text) {
  const size_t slash = text.find('/');
  std::optional<Wide> address = parse_ipv4(text.substr(0, slash));
  const unsigned width = address ? 32 : 128;
  if (!address) address = parse_ipv6(text.substr(0, slash));
  const std::optional<Wide> length = slash == text.npos ? width : parse_number(text.substr(slash + 1));
  if (!address || !length || *length > width) return {};
  return Prefix{*address, static_cast<unsigned>(*length), width};
}

std::string to_text(Wide value, Notation notation) {
  std::array<uint8_t, 16> bytes{};
  for (size_t i = 0; i < bytes.size(); ++i) bytes[15 - i] = static_cast<uint8_t>(value >> (8 * i));
  switch (notation) {
  case Notation::Decimal: return fmt::format("{}", value);
  case Notation::Hex: return fmt::format("{:#x}", value);
  case Notation::Ipv4: return fmt::format("{}", fmt::join(bytes.end() - 4, bytes.end(), "."));
  case Notation::Mac: return fmt::format("{:02x}", fmt::join(bytes.end() - 6, bytes.end(), ":"));
  case Notation::Ipv6: break;
  }
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
}

} // namespace clew::net
