// Numbers and addresses as operators write them.
#pragma once

#include "net/sefl/expr.h"

namespace clew::net {

/// Decimal, or hexadecimal after `0x`.
std::optional<Wide> parse_number(std::string_view text);
std::optional<Wide> parse_ipv4(std::string_view text);
std::optional<Wide> parse_ipv6(std::string_view text);
/// As `00:11:22:33:44:55`, `00-11-22-33-44-55` or `0011.2233.4455`.
std::optional<Wide> parse_mac(std::string_view text);

struct Prefix {
  Wide address = 0; ///< as written, host bits included
  unsigned length = 0;
  unsigned width = 32; ///< 128 for IPv6
};

/// An IPv4 or IPv6 address, with or without `/length`.
std::optional<Prefix> parse_prefix(std::string_view text);

std::string to_text(Wide value, Notation notation);

} // namespace clew::net
