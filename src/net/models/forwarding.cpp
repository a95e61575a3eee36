#include "net/models/forwarding.h"

#include "net/sefl/fields.h"

#include <fmt/core.h>

namespace clew::net {

Code decrement_ttl(const Field& ttl) {
  return block({constrain(gt(ttl, 1), "the TTL expired"), assign(ttl, ttl - 1)});
}

Code require_routable(const Family& family) {
  const auto is_local = [&](const Field& address) {
    return family.width == 32 ? in_prefix(address, 0x7f000000, 8)
                              : eq(address, 1) || in_prefix(address, Wide{0xfe80} << 112, 10);
  };
  return constrain(!any_of({is_local(family.src), is_local(family.dst), family.is_multicast(family.src),
                            eq(family.src, 0), eq(family.src, wide_mask(family.width))}),
                   "an address is not for beyond the link");
}

Code access_list(const std::vector<AccessRule>& rules, std::string_view name, Source source) {
  const Code denied = fail(fmt::format("{} denies it", name));
  std::vector<Rule> all;
  all.reserve(rules.size());
  for (const AccessRule& rule : rules)
    all.push_back({rule.condition, rule.permits ? nullptr : denied, rule.source});
  return first_match(std::move(all), at(source, fail(fmt::format("no line of {} permits it", name))));
}

Code router(const std::vector<Route>& routes) {
  const Code unrouted = lose("there is no route");
  const auto by = [&](const Field& destination, const Field& ttl) {
    PrefixTable table{destination};
    std::map<PortId, uint32_t> actions;
    for (const Route& route : routes) {
      if (route.prefix.width != destination.width) continue;
      const auto [action, is_new] = actions.try_emplace(route.port, table.actions.size());
      if (is_new)
        table.actions.push_back(route.port == no_port ? fail("its route drops it") : send(route.port));
      table.add(route.prefix.address, route.prefix.length, action->second, route.source);
    }
    return table.rows.empty() ? unrouted : block({decrement_ttl(ttl), lookup(std::move(table), unrouted)});
  };
  return branch(is_ipv4(), by(ip::dst, ip::ttl), by(ip6::dst, ip6::ttl));
}

Expr in_vlans(const Vlans& vlans) {
  std::vector<Expr> ranges;
  for (size_t first = 0; first < vlans.size(); ++first) {
    if (!vlans[first]) continue;
    size_t last = first;
    while (last + 1 < vlans.size() && vlans[last + 1]) ++last;
    ranges.push_back(in_range(vlan, first, last));
    first = last;
  }
  return any_of(ranges);
}

Bridge::Bridge() : table_{concat(vlan, eth::dst)} {}

uint32_t Bridge::action_for(const std::vector<PortId>& exits) {
  const auto [action, is_new] = actions_.try_emplace(exits, table_.actions.size());
  if (!is_new) return action->second;
  std::vector<Code> copies;
  copies.reserve(exits.size());
  for (const PortId exit : exits) copies.push_back(send(exit));
  table_.actions.push_back(exits.empty() ? fail("its address is on no port") : fork(std::move(copies)));
  return action->second;
}

void Bridge::learn(unsigned number, Wide mac, const std::vector<PortId>& exits, Source source) {
  table_.add(Wide{number} << eth::dst.width | mac, table_.key->width, action_for(exits), source);
}

Code Bridge::admit(const BridgePort& port) {
  const Code refused = fail("the port does not carry this VLAN");
  const Code untagged =
      port.untagged != 0 && port.vlans[port.untagged] ? assign(vlan, port.untagged) : refused;
  return at(port.source, first_match({{eq(vlan, 0), untagged}, {in_vlans(port.vlans), nullptr}}, refused));
}

Code Bridge::emit(const BridgePort& port) {
  const Code untag = port.untagged != 0 ? branch(eq(vlan, port.untagged), assign(vlan, 0)) : nullptr;
  return branch(in_vlans(port.vlans), untag, at(port.source, fail("the port does not carry this VLAN")));
}

Code Bridge::flood() const {
  std::vector<Code> members;
  for (const BridgePort& port : ports) members.push_back(send(port.port));
  // VLANs with the same ports share a path.
  PrefixTable table{vlan};
  std::map<std::vector<Code>, uint32_t> actions;
  Vlans carried;
  for (const BridgePort& port : ports) carried |= port.vlans;
  for (unsigned number = 1; number < carried.size(); ++number) {
    if (!carried[number]) continue;
    std::vector<Code> copies;
    for (size_t i = 0; i < ports.size(); ++i)
      if (ports[i].vlans[number]) copies.push_back(members[i]);
    const auto [action, is_new] = actions.try_emplace(copies, table.actions.size());
    if (is_new) table.actions.push_back(fork(std::move(copies)));
    table.add(number, vlan.width, action->second);
  }
  return lookup(std::move(table), lose("no port forwards its VLAN"));
}

Code Bridge::take_forwarding() { return block({never_back(), lookup(std::move(table_), flood())}); }

void add_switch(Network& network, Bridge bridge) {
  const Code forwarding = bridge.take_forwarding();
  for (const BridgePort& port : bridge.ports) {
    network.ports[port.port].input = block({Bridge::admit(port), forwarding});
    network.ports[port.port].output = Bridge::emit(port);
    network.boxes[network.ports[port.port].box].kind = "switch";
  }
}

} // namespace clew::net
