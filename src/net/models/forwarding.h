// Switches with VLANs, routers and access lists.
#pragma once

#include "net/models/family.h"
#include "net/sefl/network.h"

#include <bitset>
#include <map>

namespace clew::net {

/// Drops a packet whose TTL would reach 0.
Code decrement_ttl(const Field& ttl);

/// Drops a packet with an address that means nothing on another link: a link-local or loopback one, or a
/// source that is no one station.
Code require_routable(const Family& family);

struct AccessRule {
  Expr condition;
  bool permits = false;
  Source source;
};

/// The first rule that matches decides; a packet that none matches is dropped, and `source` cited.
Code access_list(const std::vector<AccessRule>& rules, std::string_view name = "an access list",
                 Source source = {});

struct Route {
  Prefix prefix;
  PortId port = no_port; ///< none drops
  Source source;
};

/// Lowers the TTL and sends IPv4 and IPv6 by the longest prefix.
Code router(const std::vector<Route>& routes);

using Vlans = std::bitset<4096>;

struct BridgePort {
  PortId port = no_port;
  Vlans vlans;
  unsigned untagged = 0; ///< the VLAN of the frames without a tag; 0 for none
  Source source;
};

/// A snapshot of a switch: it learns nothing more, and floods what it does not know.
class Bridge {
public:
  Bridge();
  void reserve(size_t stations) { table_.rows.reserve(stations); }
  /// No ports: the switch drops such frames.
  void learn(unsigned vlan, Wide mac, const std::vector<PortId>& exits, Source source = {});

  /// Admits a frame and sets `vlan` to the one that it is in.
  static Code admit(const BridgePort& port);
  /// Drops a frame whose VLAN the port does not carry, and takes the tag off the untagged one.
  static Code emit(const BridgePort& port);
  /// To every port of the VLAN but the one that the frame came by.
  Code flood() const;
  /// By the table, which this takes.
  Code take_forwarding();
  /// Sends a frame that the table has these ports for.
  const Code& exit_to(const std::vector<PortId>& exits) { return table_.actions[action_for(exits)]; }

  std::vector<BridgePort> ports;

private:
  uint32_t action_for(const std::vector<PortId>& exits);

  PrefixTable table_;
  std::map<std::vector<PortId>, uint32_t> actions_;
};

/// Gives the bridge's ports their code.
void add_switch(Network& network, Bridge bridge);

/// Whether `vlan` is one of these.
Expr in_vlans(const Vlans& vlans);

} // namespace clew::net
