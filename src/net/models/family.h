// What IPv4 and IPv6 have in common, so that a model is written once for both.
#pragma once

#include "net/sefl/code.h"
#include "net/sefl/fields.h"
#include "net/sefl/notation.h"

namespace clew::net {

namespace protocol {
constexpr unsigned icmp = 1, ipv4 = 4, tcp = 6, udp = 17, ipv6 = 41, gre = 47, esp = 50, icmp6 = 58;
} // namespace protocol

namespace tcp {
constexpr unsigned fin = 1, syn = 2, rst = 4, psh = 8, acknowledges = 16, urg = 32;
} // namespace tcp

struct Family {
  std::string name;
  unsigned width;
  int header_bits;
  unsigned version, ether_type, tunnel_protocol, icmp, echo_request, echo_reply;
  unsigned uncounted_bytes; ///< of the header, which `length` leaves out
  Field src, dst, proto, ttl, tos, length;
  std::vector<Field> fields;

  Expr is() const { return eq(eth::type, ether_type); }
  /// TCP, UDP, DCCP, SCTP or UDP-Lite.
  Expr has_ports() const;
  Expr is_icmp(unsigned type) const { return eq(proto, icmp) && eq(icmp::type, type); }
  Expr is_multicast(const Expr& address) const;
  /// Whether the packet, with its IP header, has more than so many bytes.
  Expr exceeds(unsigned bytes) const;
};

const Family& ipv4();
const Family& ipv6();
inline const Family& family_of(unsigned width) { return width == 32 ? ipv4() : ipv6(); }

/// Runs the code for the packet's family.
Code by_family(const std::function<Code(const Family&)>& code, Code otherwise = {});

/// Both ends count.
struct Range {
  bool operator==(const Range&) const = default;
  Wide low = 0, high = 0;
};

Range range_of(const Prefix& prefix);
Expr within(const Expr& value, Range range);
Expr within(const Expr& value, const std::vector<Range>& ranges);

/// Gives the field any value of the ranges.
Code choose(const Field& field, const std::vector<Range>& ranges);
/// Moves a value in `from` to the same place in a range that starts at `to`.
Code shift(const Field& field, Range from, Wide to);
/// Runs one of the arms, without saying which.
Code one_of(const std::vector<Code>& arms);
/// Deallocates those of the fields that exist.
Code discard(const std::vector<Field>& fields);

} // namespace clew::net
