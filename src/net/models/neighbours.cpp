#include "net/models/neighbours.h"

namespace clew::net {

const Field& next_hop(const Family& family) {
  static const Field v4 = global("next_hop", 32, Notation::Ipv4),
                     v6 = global("next_hop6", 128, Notation::Ipv6);
  return family.width == 32 ? v4 : v6;
}

Code address_to(const Family& family, const Expr& neighbour) {
  return block({assign(next_hop(family), neighbour), assign(eth::dst, unresolved_mac)});
}

Code forget_next_hop() { return discard({next_hop(ipv4()), next_hop(ipv6())}); }

Expr is_addressed(const Family& family, const std::vector<Range>& own) {
  const Field& hop = next_hop(family);
  return exists(hop) && (within(hop, own) || family.is_multicast(hop) || eq(hop, wide_mask(family.width)));
}

Expr has_next_hop() { return exists(next_hop(ipv4())) || exists(next_hop(ipv6())); }

} // namespace clew::net
