// Completes a device's routes, and follows recursive ones.
#include "net/import/ios/device.h"

#include <algorithm>
#include <utility>

namespace clew::net::ios {
namespace {

using Kind = NextHop::Kind;

constexpr unsigned deepest_recursion = 8;

/// Whether a port could carry the VLAN, by its configuration.
bool may_carry(const std::string& name, const Interface& port, unsigned number) {
  if (port.is_down || !port.is_switched.value_or(name.find('/') != name.npos)) return false;
  return port.is_trunk.value_or(port.has_trunk_lines)
             ? port.allowed[number]
             : number == port.access_vlan || number == port.voice_vlan;
}

/// Takes down the interfaces whose ports are all down, and so their routes.
void follow_ports(Device& device) {
  auto& all = device.interfaces;
  const auto any = [&](const auto& test) {
    return std::ranges::any_of(all, [&](const auto& each) { return test(each.first, each.second); });
  };
  std::map<std::string, bool> has_member_up;
  for (const auto& [name, port] : all) has_member_up[port.channel] |= !port.is_down;
  for (auto& [name, interface] : all) {
    const auto parent = all.find(parent_of(name));
    interface.is_down |= (parent != all.end() && parent->second.is_down) ||
                         (has_member_up.contains(name) && !has_member_up[name]);
  }
  // Tables may show ports and trunks that the configuration does not.
  if (!device.stations.empty() || device.in_spanning_tree.any() ||
      !any([](const std::string&, const Interface& port) { return port.is_switched == true; }))
    return;
  for (auto& [name, interface] : all)
    if (const unsigned number = vlan_of(name).value_or(0); number != 0 && interface.follows_ports)
      interface.is_down |= !any(
          [&](const std::string& other, const Interface& port) { return may_carry(other, port, number); });
}

/// The routes that lead to an interface which is up, if need be through others.
std::vector<StaticRoute> usable(const Device& device, std::vector<StaticRoute> waiting) {
  std::vector<StaticRoute> found;
  const auto is_usable = [&](const StaticRoute& route) {
    if (!route.hop.gateway || !route.hop.interface.empty()) {
      const auto interface = device.interfaces.find(route.hop.interface);
      return interface == device.interfaces.end() || !interface->second.is_down;
    }
    // IOS does not resolve a next hop through the default route.
    return std::ranges::any_of(found, [&](const StaticRoute& other) {
      const Range range = range_of(other.prefix);
      return other.prefix.length != 0 && range != range_of(route.prefix) && range.low <= route.hop.gateway &&
             route.hop.gateway <= range.high;
    });
  };
  for (unsigned depth = 0; depth <= deepest_recursion; ++depth) {
    const auto rest = std::stable_partition(waiting.begin(), waiting.end(), is_usable);
    found.insert(found.end(), waiting.begin(), rest);
    waiting.erase(waiting.begin(), rest);
  }
  return found;
}

/// Whether a switch that does not say `ip routing` has its addresses only for being managed.
bool is_only_managed(Import& import, const Device& device) {
  size_t addresses = 0;
  for (const auto& [name, interface] : device.interfaces) {
    if (interface.layers[0].addresses.empty()) continue;
    if (!name.starts_with("vlan")) return false;
    ++addresses;
  }
  if (addresses == 0 || !device.statics.empty() || device.routing_protocol) return false;
  if (addresses == 1 || device.has_default_gateway) return true;
  import.assume(device.source, "a switch with addresses in several VLANs routes, even without `ip routing`");
  return false;
}

/// Adds what only `show ip cef` is sure to list: own, broadcast, multicast and reserved addresses are not
/// forwarded.
void add_unlisted(const Device& device, size_t family, Routes& routes) {
  std::map<std::pair<Wide, unsigned>, Kind> unlisted;
  if (family == 0)
    unlisted = {{{0, 8}, Kind::Drop},
                {{0x7f000000, 8}, Kind::Drop},
                {{0xe0000000, 4}, Kind::Multicast},
                {{0xf0000000, 4}, Kind::Drop},
                {{0xffffffff, 32}, Kind::Receive}};
  else
    unlisted = {{{Wide{0xfe80} << 112, 10}, Kind::Receive}, {{Wide{0xff00} << 112, 8}, Kind::Multicast}};
  bool is_configured = false;
  for (const auto& [name, interface] : device.interfaces)
    for (const auto& [prefix, source] : interface.layers[family].addresses) {
      is_configured = true;
      if (family == 1 || interface.is_down) continue;
      unlisted[{prefix.address, 32}] = Kind::Receive;
      for (const Range& shared : interface.layers[family].standby) unlisted[{shared.low, 32}] = Kind::Receive;
      if (prefix.length > 30) continue;
      for (const Wide end : {range_of(prefix).low, range_of(prefix).high})
        unlisted[{end, 32}] = Kind::Receive;
    }
  // With an ARP table, the active router of a standby group is known.
  for (const Neighbour& each : device.neighbours)
    if (family == 0 && !each.is_own) unlisted.erase({each.address, 32});
  if (!is_configured || routes.rows.empty()) return;
  for (const PrefixTable::Row& row : routes.rows) {
    if (family == 0 && row.prefix == 0xffffffff) return;
    unlisted.erase({row.prefix, row.length});
  }
  for (const auto& [prefix, kind] : unlisted)
    routes.rows.push_back({prefix.first, {}, routes.number({{kind}}), static_cast<uint8_t>(prefix.second)});
}

/// The connected and static routes, of which the lowest distance counts for each prefix.
void derive(const Device& device, size_t family, Routes& routes) {
  std::vector<StaticRoute> all;
  for (const auto& [name, interface] : device.interfaces)
    for (const auto& [prefix, source] : interface.layers[family].addresses) {
      if (interface.is_down) break;
      all.push_back({{prefix.address, prefix.width, prefix.width}, {Kind::Receive}, 0, source});
      if (prefix.length < prefix.width) all.push_back({prefix, {.interface = name}, 0, source});
    }
  for (const StaticRoute& route : device.statics)
    if (route.prefix.width == family_at(family).width && route.distance < 255) all.push_back(route);
  all = usable(device, std::move(all));
  std::stable_sort(all.begin(), all.end(),
                   [](const StaticRoute& a, const StaticRoute& b) { return a.distance < b.distance; });
  std::map<std::pair<Wide, unsigned>, std::pair<const StaticRoute*, std::vector<NextHop>>> best;
  for (const StaticRoute& route : all) {
    auto& [first, hops] = best[{range_of(route.prefix).low, route.prefix.length}];
    if (!first) first = &route;
    if (first->distance == route.distance) hops.push_back(route.hop);
  }
  for (const auto& [prefix, chosen] : best)
    routes.rows.push_back({prefix.first, chosen.first->source, routes.number(chosen.second),
                           static_cast<uint8_t>(prefix.second)});
}

} // namespace

uint32_t Routes::number(const std::vector<NextHop>& hops) {
  const auto [found, is_new] = numbers.try_emplace(hops, lists.size());
  if (is_new) lists.push_back(hops);
  return found->second;
}

void complete_routes(Import& import, Device& device) {
  const bool has_table = !device.routes[0].rows.empty() || !device.routes[1].rows.empty();
  follow_ports(device);
  if (!has_table && !device.says_routing && is_only_managed(import, device)) {
    device.is_routing[0] = false;
    return;
  }
  if (!has_table && device.routing_protocol)
    import.network.not_understood(*device.routing_protocol,
                                  "the device learns routes, so add its `show ip cef` or `show ip route`");
  for (size_t family = 0; family < device.routes.size(); ++family) {
    Routes& routes = device.routes[family];
    if (routes.rows.empty() && device.is_routing[family]) {
      derive(device, family, routes);
      if (has_table && device.routing_protocol && !routes.rows.empty())
        import.assume(*device.routing_protocol,
                      "where an IP version has no table, it has only its connected and static routes");
    }
    add_unlisted(device, family, routes);
    sort_rows(routes.rows, family_at(family).width, false);
  }
}

std::vector<NextHop> resolve(const Routes& routes, const Family& family, const NextHop& hop) {
  const auto is_last = [](const NextHop& one) { return one.kind != Kind::Forward || !one.interface.empty(); };
  if (is_last(hop)) return {hop};
  std::vector<NextHop> all;
  const auto add = [&](NextHop last, std::optional<Wide> gateway) {
    if (!last.gateway) last.gateway = gateway;
    if (std::ranges::find(all, last) == all.end()) all.push_back(last);
  };
  // Level by level, since routes that lead to each other have exponentially many ways.
  std::set<std::optional<Wide>> gateways{hop.gateway};
  for (unsigned depth = 0; !gateways.empty(); ++depth)
    for (const std::optional<Wide>& gateway : std::exchange(gateways, {})) {
      const PrefixTable::Row* row =
          depth < deepest_recursion ? longest_row(routes.rows, family.width, gateway.value_or(0)) : nullptr;
      if (!row) {
        add({Kind::Unrouted}, {});
        continue;
      }
      for (const NextHop& next : routes.lists[row->action])
        is_last(next) ? add(next, gateway) : void(gateways.insert(next.gateway));
    }
  return all;
}

} // namespace clew::net::ios
