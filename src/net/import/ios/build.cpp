// Gives an IOS device its ports: which frames each admits, and whether they are bridged or routed.
//
// A routed packet carries its next hop's IP address instead of a MAC address. The ARP tables turn each MAC
// table into one of such addresses, so paths grow with ports and not with hosts.
#include "net/import/ios/router.h"
#include "net/models/neighbours.h"

#include <algorithm>

namespace clew::net::ios {
namespace {

/// Set on a frame from outside that is for whichever router is in its VLAN.
const Field for_gateway = global("_for_gateway", 1);

std::optional<unsigned> number_after(const std::string& name, size_t at) {
  const std::optional<Wide> number = at < name.size() ? parse_number(name.substr(at)) : std::nullopt;
  return number && *number > 0 && *number < 4096 ? std::optional<unsigned>(*number) : std::nullopt;
}

class Builder {
public:
  Builder(Import& import, const std::string& name, Device& device, const Addresses& addresses)
      : import_(import), network_(import.network), device_(device), addresses_(addresses),
        box_(import.new_box(device.source, name, device.routes[0].rows.empty() ? "switch" : "router")),
        router_(import, device, [this](const std::string& interface) { return exit(interface); }) {}

  void build() {
    gather_interfaces();
    for (const auto& [name, interface] : device_.interfaces)
      if (is_switched(name, interface)) bridge_.ports.push_back(bridge_port(name, interface));
    learn_stations();
    for (const auto& [name, interface] : device_.interfaces)
      if (interface.channel.empty() && !is_switched(parent_of(name), device_.interfaces[parent_of(name)]) &&
          !name.starts_with("null") && !is_on_bridge(name))
        admit_routed(name, interface);
    const Code gateways = gateway_entries();
    // Packets from all ports meet at the table with nothing left of how they came, so it is analysed once.
    const PortId meeting = port("_routing");
    const Code routes = router_.take_table(),
               table = block({forget_next_hop(), assign(vlan, 0), jump(meeting)});
    network_.ports[meeting].input = routes;
    network_.ports[meeting].is_internal = true;
    for (auto& [port, rules] : routed_)
      network_.ports[port].input =
          block({first_match(std::move(rules), fail("no interface that is up has this VLAN")), table});
    if (!bridge_.ports.empty()) connect_bridge(block({gateways, table}));
    for (const auto& [name, interface] : device_.interfaces)
      if (!interface.channel.empty()) network_.alias(port(interface.channel), name);
  }

private:
  PortId port(const std::string& name) { return network_.port(box_, name); }
  bool is_on_bridge(const std::string& name) const { return vlan_of(name) && !bridge_.ports.empty(); }

  void take_as_routed(const std::string& name) {
    std::optional<bool>& is_switched = device_.interfaces[name].is_switched;
    is_switched = is_switched.value_or(false);
  }

  /// Adds those that only tables name.
  void gather_interfaces() {
    for (const Routes& routes : device_.routes)
      for (const std::vector<NextHop>& hops : routes.lists)
        for (const NextHop& hop : hops)
          if (!hop.interface.empty()) routed_names_.insert(hop.interface);
    for (const std::string& name : routed_names_) take_as_routed(name);
    std::vector<Vlans> learnt(device_.port_lists.size());
    for (const Station& station : device_.stations) learnt[station.ports].set(station.vlan);
    for (size_t i = 0; i < learnt.size(); ++i)
      for (const std::string& name : device_.port_lists[i])
        if (name != "router") device_.interfaces[name].learnt |= learnt[i];
    for (const auto& [name, interface] : device_.interfaces) {
      if (name != parent_of(name)) take_as_routed(parent_of(name));
      if (!interface.channel.empty() && !device_.interfaces.contains(interface.channel))
        (device_.interfaces[interface.channel] = interface).channel = "";
      // A port that is as it left the factory has no lines at all.
      has_switchports_ |= interface.is_switched == true || (vlan_of(name) && interface.source.line != 0);
    }
  }

  bool is_switched(const std::string& name, const Interface& interface) const {
    if (!interface.channel.empty() || vlan_of(name) || name != parent_of(name)) return false;
    return interface.is_switched.value_or(interface.learnt.any() || interface.forwarding.any() ||
                                          (has_switchports_ && name.find('/') != name.npos));
  }

  BridgePort bridge_port(const std::string& name, const Interface& interface) {
    BridgePort made{port(name), interface.learnt | interface.forwarding, 0, interface.source};
    if (interface.source.line != 0) {
      Vlans others = interface.forwarding;
      others.reset(interface.access_vlan).reset(interface.voice_vlan);
      const bool is_trunk = interface.is_trunk.value_or(
          device_.in_spanning_tree.any() ? others.any() : interface.has_trunk_lines);
      made.untagged = is_trunk ? interface.native_vlan : interface.access_vlan;
      made.vlans = is_trunk ? interface.allowed : Vlans().set(made.untagged).set(interface.voice_vlan);
      if (is_trunk && device_.tags_native) made.untagged = 0;
    }
    made.vlans &= ~device_.suspended;
    made.vlans &= interface.forwarding | ~device_.in_spanning_tree | device_.outside_spanning_tree;
    if (interface.is_down) made.vlans.reset();
    made.vlans.reset(0);
    return made;
  }

  /// The IPv4 or IPv6 addresses that an interface answers to. Of a standby group, only the active router
  /// does.
  std::vector<Range> own_addresses(const std::string& name, size_t family) {
    const Layer& layer = device_.interfaces[name].layers[family];
    std::vector<Range> own = family == 1 || device_.neighbours.empty() ? layer.standby : std::vector<Range>();
    for (const auto& [prefix, source] : layer.addresses) own.push_back({prefix.address, prefix.address});
    for (const Neighbour& each : device_.neighbours)
      if (family == 0 && each.is_own && each.interface == name) own.push_back({each.address, each.address});
    return own;
  }

  /// Link-local addresses, and those of an interface with no configuration, are not known: they may be ours.
  Expr is_for(const std::string& name) {
    std::vector<Expr> tests;
    for (size_t family = 0; family < 2; ++family) {
      const Field& hop = next_hop(family_at(family));
      std::vector<Range> own = own_addresses(name, family);
      if (own.empty()) own.push_back({0, wide_mask(hop.width)});
      for (const Range& alias : family == 0 ? router_.aliases(name) : std::vector<Range>())
        own.push_back(alias);
      if (family == 1) own.push_back(range_of({Wide{0xfe80} << 112, 10, 128}));
      tests.push_back(exists(hop) && within(hop, own));
    }
    return any_of(tests);
  }

  void learn_stations() {
    std::vector<std::vector<PortId>> exits;
    std::vector<bool> is_ours;
    for (const std::vector<std::string>& names : device_.port_lists) {
      exits.emplace_back();
      for (const std::string& name : names)
        if (name != "router" && is_switched(name, device_.interfaces[name]))
          exits.back().push_back(port(name));
      is_ours.push_back(names.size() == 1 && names[0] == "router");
    }
    bridge_.reserve(device_.stations.size());
    PrefixTable hosts{concat(vlan, next_hop(ipv4())), std::vector<Code>(exits.size())};
    for (const Station& station : device_.stations) {
      if (is_ours[station.ports]) macs_[station.vlan].push_back({station.mac, station.mac});
      if (station.vlan == 0 || is_ours[station.ports]) continue;
      bridge_.learn(station.vlan, station.mac, exits[station.ports], station.source);
      for (auto [each, end] = addresses_.equal_range(station.mac); each != end; ++each) {
        hosts.actions[station.ports] = bridge_.exit_to(exits[station.ports]);
        hosts.add(Wide{station.vlan} << 32 | each->second, hosts.key->width, station.ports, station.source);
      }
    }
    for (const Neighbour& each : device_.neighbours)
      if (const auto number = each.is_own ? vlan_of(each.interface) : std::nullopt)
        macs_[*number].push_back({each.mac, each.mac});
    const Code flood = bridge_.flood();
    to_next_hop_ = branch(exists(next_hop(ipv4())), lookup(std::move(hosts), flood), flood);
  }

  /// The VLAN on the wire.
  unsigned tag_of(const std::string& name) {
    const Interface& interface = device_.interfaces[name];
    if (name == parent_of(name) || interface.is_native) return 0;
    return interface.tag.value_or(number_after(name, name.find('.') + 1).value_or(0));
  }

  bool has_ip(const std::string& name) {
    return routed_names_.contains(name) ||
           std::ranges::any_of(device_.interfaces[name].layers, &Layer::is_on);
  }

  bool is_down(const std::string& name) {
    return device_.interfaces[name].is_down || device_.interfaces[parent_of(name)].is_down;
  }

  Code exit(const std::string& name) {
    if (is_down(name)) return lose("the interface of its route is shut down");
    if (is_on_bridge(name)) return block({assign(vlan, vlan_of(name).value_or(0)), to_next_hop_});
    if (name.starts_with("tunnel"))
      import_.assume(device_.interfaces[name].source,
                     "a tunnel interface is a port: what it carries is not encapsulated");
    return block({assign(vlan, tag_of(name)), send(port(parent_of(name)))});
  }

  void admit_routed(const std::string& name, const Interface& interface) {
    std::vector<Rule>& rules = routed_[port(parent_of(name))];

    if (is_down(name) || name.starts_with("loopback") || !has_ip(name)) return;

    rules.push_back(
        {eq(vlan, tag_of(name)),
         block({branch(has_next_hop() && !is_for(name), router_.proxy_arp(name)), router_.entry(name)}),
         interface.source});
  }

  /// For each VLAN that the device routes, what its interface does first.
  Code gateway_entries() {
    std::vector<Rule> entries;
    for (const auto& [name, interface] : device_.interfaces) {

      if (!is_on_bridge(name) || interface.is_down || !has_ip(name) || !device_.is_routing[0]) continue;
      const unsigned number = vlan_of(name).value_or(0);
      std::vector<Range> macs = macs_[number];
      macs.insert(macs.end(), macs_[0].begin(), macs_[0].end());
      const Expr is_for_us =
          macs.empty() ? always()
                       : exists(for_gateway) || eq(eth::dst, eth::usual_dst) || within(eth::dst, macs);
      claims_.push_back(
          {eq(vlan, number) && (is_for(name) || (!has_next_hop() && is_for_us)), leave("bridging")});
      entries.push_back({eq(vlan, number), router_.entry(name), interface.source});
    }
    return first_match(std::move(entries));
  }

  void connect_bridge(const Code& routing) {
    if (device_.in_spanning_tree.none() && bridge_.ports.size() > 1)
      import_.assume(device_.source, "without `show spanning-tree`, no port of a switch is blocked");
    if (!claims_.empty() && std::ranges::none_of(network_.defaults, [](const Default& each) {
          return each.unless_read == eth::dst;
        }))
      network_.defaults.push_back({eth::dst, assign(for_gateway, 1),
                                   "a frame from outside is for the router of its VLAN, if there is one; "
                                   "mention eth.dst to have it bridged by address"});
    const Code bridging =
        branch(has_next_hop(), block({never_back(), to_next_hop_}), bridge_.take_forwarding());
    const Code shared = block({scope("bridging", first_match(std::move(claims_), bridging)), routing});
    for (const BridgePort& each : bridge_.ports) {
      const Interface& interface = device_.interfaces[network_.ports[each.port].name];
      const auto filters = [&](std::optional<Use> Layer::*use) {
        std::vector<Rule> rules;
        for (size_t family = 0; family < 2; ++family)
          if (const Code filter = router_.filter(interface.layers[family].*use, family))
            rules.push_back({family_at(family).is(), filter});
        return rules.empty() ? nullptr : first_match(std::move(rules));
      };
      network_.ports[each.port].input = block({Bridge::admit(each), filters(&Layer::filter_in), shared});
      network_.ports[each.port].output = block({Bridge::emit(each), filters(&Layer::filter_out)});
    }
  }

  Import& import_;
  Network& network_;
  Device& device_;
  const Addresses& addresses_;
  BoxId box_;
  Router router_;
  Bridge bridge_;
  bool has_switchports_ = false;
  std::set<std::string> routed_names_;
  std::map<unsigned, std::vector<Range>> macs_; ///< the device's own, by VLAN
  Code to_next_hop_;
  std::map<PortId, std::vector<Rule>> routed_;
  std::vector<Rule> claims_; ///< the frames that are routed rather than bridged
};

} // namespace

std::optional<unsigned> vlan_of(const std::string& name) {
  return name.starts_with("vlan") ? number_after(name, 4) : std::nullopt;
}

void build(Import& import, const std::string& name, Device& device, const Addresses& addresses) {
  Builder(import, name, device, addresses).build();
}

} // namespace clew::net::ios
