// Tunnels, labels and encryption. An Ethernet header always stays in front, and an inner packet keeps its
// place: outer headers are allocated before it, and the tags move.
#pragma once

#include "net/models/family.h"

namespace clew::net {

/// What stands between the outer IP header and the inner one.
struct Encapsulation {
  std::optional<unsigned> protocol; ///< none: that of IP in IP
  std::vector<Field> fields;        ///< from the tag L4 on
  int bits = 0;
  bool carries_frame = false; ///< the inner Ethernet header follows the fields
};

namespace udp {
inline const Field length = header("udp.length", {"L4", 32}, 16);
} // namespace udp
namespace gre {
inline const Field flags = header("gre.flags", {"L4", 0}, 13, Notation::Hex);
inline const Field type = header("gre.type", {"L4", 16}, 16, Notation::Hex);
inline const Field key = header("gre.key", {"L4", 32}, 32);
} // namespace gre
namespace vxlan {
inline const Field vni = header("vxlan.vni", {"L4", 96}, 24);
constexpr unsigned port = 4789;
} // namespace vxlan
/// The top of the stack.
namespace mpls {
inline const Field label = header("mpls.label", {"L2", eth::bits}, 20);
inline const Field bottom = header("mpls.bottom", {"L2", eth::bits + 23}, 1);
inline const Field ttl = header("mpls.ttl", {"L2", eth::bits + 24}, 8);
constexpr unsigned ether_type = 0x8847;
} // namespace mpls

struct OuterHeader {
  const Family& family;
  Expr src, dst;
  Expr ttl = 64;
  unsigned mtu = 65535; ///< a packet that would grow beyond it is dropped
};

/// Leaves the fields of `how` allocated, for the caller to assign.
Code encapsulate(const OuterHeader& outer, const Encapsulation& how);
/// A packet that came from outside the network gets an inner packet that may be anything, of `inner`'s
/// family. One that carries something else is dropped.
Code decapsulate(const Family& outer, const Encapsulation& how, const Family& inner);

/// Replaces the IP header by one of the other family, in which only the addresses are yet to be assigned.
Code change_family(const Family& from, const Family& to);

Code ipip_encapsulate(const OuterHeader& outer);
Code ipip_decapsulate(const Family& outer);
Code gre_encapsulate(const OuterHeader& outer, std::optional<Wide> key);
Code gre_decapsulate(const Family& outer, std::optional<Wide> key);
Code vxlan_encapsulate(const OuterHeader& outer, Wide vni, Wide port = vxlan::port);
Code vxlan_decapsulate(const Family& outer, Wide vni, Wide port = vxlan::port);

Code mpls_push(Wide label);
Code mpls_swap(Wide label);
Code mpls_pop();

/// As ESP does: the protocol becomes 50, and what follows the IP header reads as unrelated values.
Code encrypt(std::string_view key);
/// Brings those values back, or drops a packet that was not last encrypted with `key`.
Code decrypt(std::string_view key);
Expr is_encrypted();

} // namespace clew::net
