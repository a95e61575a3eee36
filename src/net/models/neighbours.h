// Delivery on a shared segment without ARP tables: a router names the next hop's IP address in the
// packet's metadata, and only the owner of that address takes the packet.
#pragma once

#include "net/models/family.h"

namespace clew::net {

/// Stands for the next hop's MAC address. No switch has learnt it, so each floods the frame.
constexpr Wide unresolved_mac = 0x02'00'00'ff'ff'ff;

const Field& next_hop(const Family& family);
Code address_to(const Family& family, const Expr& neighbour);
Code forget_next_hop();

/// Whether a router sent the packet to one of `own`, or to a group.
Expr is_addressed(const Family& family, const std::vector<Range>& own);
Expr has_next_hop();

} // namespace clew::net
