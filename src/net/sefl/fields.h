// The standard fields, and the packets that enter a network.
#pragma once

#include "net/sefl/expr.h"

namespace clew::net {

/// The VLAN that a frame is tagged with, or 0. It is metadata, so tagging moves no field.
inline const Field vlan = global("vlan", 12);

namespace eth {
inline const Field dst = header("eth.dst", {"L2", 0}, 48, Notation::Mac);
inline const Field src = header("eth.src", {"L2", 48}, 48, Notation::Mac);
inline const Field type = header("eth.type", {"L2", 96}, 16, Notation::Hex);
inline const std::vector<Field> fields{dst, src, type};
constexpr int bits = 112;
/// The destination of an example, unless it needs another. Routers take it for their own.
constexpr Wide usual_dst = 0x020000000002;
} // namespace eth

namespace ip {
inline const Field version = header("ip.version", {"L3", 0}, 4); ///< of IPv6 too
inline const Field ihl = header("ip.ihl", {"L3", 4}, 4);
inline const Field tos = header("ip.tos", {"L3", 8}, 8);
inline const Field length = header("ip.length", {"L3", 16}, 16);
inline const Field id = header("ip.id", {"L3", 32}, 16);
inline const Field flags = header("ip.flags", {"L3", 48}, 3);
inline const Field fragment = header("ip.fragment", {"L3", 51}, 13);
inline const Field ttl = header("ip.ttl", {"L3", 64}, 8);
inline const Field proto = header("ip.proto", {"L3", 72}, 8);
inline const Field src = header("ip.src", {"L3", 96}, 32, Notation::Ipv4);
inline const Field dst = header("ip.dst", {"L3", 128}, 32, Notation::Ipv4);
inline const std::vector<Field> fields{version, ihl, tos, length, id, flags, fragment, ttl, proto, src, dst};
constexpr int bits = 160;
} // namespace ip

namespace ip6 {
inline const Field tos = header("ip6.tos", {"L3", 4}, 8);
inline const Field flow = header("ip6.flow", {"L3", 12}, 20);
inline const Field length = header("ip6.length", {"L3", 32}, 16);
inline const Field proto = header("ip6.proto", {"L3", 48}, 8);
inline const Field ttl = header("ip6.ttl", {"L3", 56}, 8);
inline const Field src = header("ip6.src", {"L3", 64}, 128, Notation::Ipv6);
inline const Field dst = header("ip6.dst", {"L3", 192}, 128, Notation::Ipv6);
inline const std::vector<Field> fields{ip::version, tos, flow, length, proto, ttl, src, dst};
constexpr int bits = 320;
} // namespace ip6

/// Every packet enters with the transport fields of TCP, whatever its protocol, so protocols add no paths.
namespace l4 {
inline const Field src = header("l4.src", {"L4", 0}, 16);
inline const Field dst = header("l4.dst", {"L4", 16}, 16);
} // namespace l4

namespace tcp {
inline const Field seq = header("tcp.seq", {"L4", 32}, 32);
inline const Field ack = header("tcp.ack", {"L4", 64}, 32);
inline const Field flags = header("tcp.flags", {"L4", 104}, 8);
inline const Field window = header("tcp.window", {"L4", 112}, 16);
inline const std::vector<Field> fields{l4::src, l4::dst, seq, ack, flags, window};
constexpr int bits = 160;
} // namespace tcp

namespace icmp {
inline const Expr type = slice(l4::src, 8, 8);
inline const Expr code = slice(l4::src, 0, 8);
} // namespace icmp

/// The bytes after the transport header, as far as they are modelled.
namespace payload {
constexpr unsigned bytes = 64;
inline const std::vector<Field> fields{header("payload.0", {"PAYLOAD", 0}, 128, Notation::Hex),
                                       header("payload.16", {"PAYLOAD", 128}, 128, Notation::Hex),
                                       header("payload.32", {"PAYLOAD", 256}, 128, Notation::Hex),
                                       header("payload.48", {"PAYLOAD", 384}, 128, Notation::Hex)};
Expr byte(unsigned index);
Expr holds_at(unsigned index, std::string_view text);
/// Whether `text` lies wholly within the bytes from `from` up to, but not including, `to`.
Expr contains(std::string_view text, unsigned from = 0, unsigned to = bytes);
} // namespace payload

inline Expr is_ipv4() { return eq(ip::version, 4); }
inline Expr is_ipv6() { return eq(ip::version, 6); }

/// All of the above that are fields.
const std::vector<Field>& standard_fields();

/// Whether the name begins with `in.`, `inN.` or `outN.`, and so is a field as it once was.
bool is_history(std::string_view name);

} // namespace clew::net
