// A packet's way through an ASA.
#include "net/import/asa/asa.h"

#include "net/import/asa/stages.h"
#include "net/models/forwarding.h"
#include "net/models/mirror.h"
#include "net/models/neighbours.h"
#include "net/models/tcp_options.h"
#include "net/models/tunnels.h"

#include <algorithm>
#include <array>

namespace clew::net {
namespace asa {
namespace {

using std::string_view;

/// One entry of a crypto map that an interface uses.
struct Tunnel {
  size_t interface = 0;
  std::vector<AccessEntry> protects;
  std::vector<Range> peers;
  Source source;
};

std::vector<Tunnel> tunnels_of(const Context& context) {
  std::map<string_view, size_t> interfaces;
  std::map<std::pair<string_view, Wide>, Tunnel> entries;
  for (const bool binds : {true, false}) {
    for (const Statement& line : context.config.crypto_maps) {
      context.read(line, [&](Words& words) {
        const string_view map = words.peek(2);
        if (binds && words.peek(3) == "interface") interfaces[map] = context.config.interface(words.peek(4));
        if (binds || !interfaces.contains(map) || !parse_number(words.peek(3))) return;
        Tunnel& tunnel = entries[{map, number_in(words.peek(3), 16)}];
        tunnel.interface = interfaces[map];
        if (words.peek(4) == "match")
          tunnel.protects = context.resolver.access_list(words.peek(6)), tunnel.source = line.source;
        for (size_t at = 6; words.peek(5) == "peer" && !words.peek(at).empty(); ++at) {
          const Prefix peer = context.config.address(words.peek(at));
          if (peer.width != 32) refuse("Clew models only IPv4 peers");
          tunnel.peers.push_back(range_of(peer));
        }
      });
    }
  }
  std::vector<Tunnel> tunnels;
  for (const auto& [key, tunnel] : entries)
    if (!tunnel.peers.empty() && !tunnel.protects.empty()) tunnels.push_back(tunnel);
  return tunnels;
}

class Pipeline {
public:
  Pipeline(const Context& context, const std::vector<Tunnel>& tunnels)
      : context_(context), config_(context.config), resolver_(context.resolver), family_(context.family),
        tunnels_(tunnels), routing_(routing(context)) {
    for (const Statement& line : config_.access_groups)
      context.read(line, [&](Words& words) { bind_list(words); });
  }

  /// For a packet whose `in_interface` is set.
  Code code() {
    const Connections& connections = context_.connections;
    const Field arrived_by = local("_arrived_by", 16);
    const Code admit = admission();
    const Expr is_stateful =
        family_.has_ports() || (config_.inspects_icmp ? eq(family_.proto, family_.icmp) : never());
    const Code known = block(
        {constrain(eq(in_interface, arrived_by), "the connection runs between other interfaces"),
         deallocate(arrived_by), connections.restore_destination(),
         branch(!is_stateful, block({admit, outbound()})), connections.restore_source(), routing_.forward});
    const Code opens =
        constrain(ne(family_.proto, protocol::tcp) ||
                      masked(tcp::flags, tcp::syn, tcp::syn | tcp::acknowledges | tcp::rst | tcp::fin),
                  "a TCP packet of no connection, and no SYN");
    const Code asks = config_.inspects_icmp
                          ? constrain(!family_.is_icmp(family_.echo_reply), "an echo reply to no request")
                          : nullptr;
    const Code route =
        block({branch(eq(untranslated_by, 0), to_box(context_, control_)), through(), routing_.forward});
    // Before version 8.3, access lists see the addresses that are on the wire.
    const Code permitted =
        config_.has_old_nat
            ? block({translate_destination(context_), route, as_arrived(admit), translate_source(context_),
                     outbound()})
            : block({translate_destination(context_), route, admit, outbound(), translate_source(context_)});
    const Code fresh =
        block({deallocate(arrived_by), routing_.verify_source, permitted, opens, asks,
               connections.record(swap(in_interface, out_interface)), swap(in_interface, out_interface)});
    return block(
        {assign(out_interface, 0), assign(untranslated_by, 0), assign(arrived_by, in_interface),
         refuse_cleartext(), connections.find(known, fresh),
         config_.deep_filter
             ? branch(resolver_.import.unknown(*config_.deep_filter,
                                               "whether a content filter or a rate limit drops a packet"),
                      fail("a content filter or a rate limit"))
             : nullptr,
         config_.lowers_ttl ? decrement_ttl(family_.ttl) : nullptr, tcp_option::clamp_mss(1380), leave()});
  }

  /// Takes what a peer sends out of its tunnel, and drops what does not belong there.
  Code decrypt_from_peers() {
    std::vector<Rule> rules;
    for (const Tunnel& tunnel : tunnels_) {
      std::vector<Expr> belongs;
      for (const Tunnel& other : tunnels_)
        if (other.peers == tunnel.peers) belongs.push_back(protects(other, true));
      rules.push_back(
          {eq(in_interface, tunnel.interface + 1) && eq(ip::proto, protocol::esp) &&
               within(ip::src, tunnel.peers) &&
               resolver_.holds(resolver_.of_interface(tunnel.interface), ip::dst, tunnel.source),
           block({branch(is_encrypted(), decrypt("ipsec")), decapsulate(ipv4(), {}, ipv4()),
                  constrain(any_of(belongs), "the crypto map does not cover what the tunnel carries"),
                  assign(is_from_vpn, 1)}),
           tunnel.source});
    }
    return first_match(rules);
  }

private:
  void bind_list(Words& words) {
    words.take();
    const string_view name = words.take();
    std::vector<Rule> rules;
    static const Code permit = net::leave("access"), deny = fail("an access list denies it");
    for (const AccessEntry& entry : resolver_.access_list(name))
      rules.push_back({resolver_.holds(entry, family_), entry.permits ? permit : deny, entry.source});
    if (words.accept("global")) {
      global_ = first_match(rules);
      return;
    }
    const bool is_out = words.peek() == "out";
    words.expect("in out");
    words.expect("interface");
    const size_t interface = config_.interface(words.take());
    Code& list = (words.accept("control-plane") ? control_ : is_out ? outbound_ : inbound_)[interface];
    // A new list replaces the old one, but lists for IPv6 alone or for Ethernet types go beside it.
    const Words first(config_.access_lists.at(name).back().text);
    std::array<Code, 3>& kinds = bound_[&list];
    kinds[first.peek() == "ipv6" ? 1 : first.peek(2) == "ethertype" ? 2 : 0] = first_match(rules);
    list = block({kinds[0], kinds[1], kinds[2]});
  }

  Code as_arrived(Code code) const {
    const Connections::Ends& original = context_.connections.original();
    const Code exchange = block(
        {swap(family_.dst, original.dst), branch(family_.has_ports(), swap(l4::dst, original.dst_port))});
    return block({exchange, std::move(code), exchange});
  }

  Code admission() const {
    std::vector<Rule> by_interface;
    const Code denied = fail("no access list permits it");
    for (size_t in = 0; in < config_.interfaces.size(); ++in) {
      if (config_.interfaces[in].name.empty()) continue;
      std::vector<Expr> same, higher;
      for (size_t out = 0; out < config_.interfaces.size(); ++out) {
        const unsigned from = config_.interfaces[in].level(), to = config_.interfaces[out].level();
        if (out == in ? !config_.permits_hairpin : from == to && !config_.permits_same_level)
          same.push_back(eq(out_interface, out + 1));
        if (to > from) higher.push_back(eq(out_interface, out + 1));
      }
      const size_t routed = routed_interface(config_, in);
      const auto list_of = [&](size_t interface) {
        return inbound_.contains(interface) ? inbound_.at(interface) : nullptr;
      };
      const Code lists = block(
          {list_of(in),
           routed == in ? nullptr : branch(!context_.is_interface(out_interface, routed), list_of(routed)),
           global_});
      const Code by_levels =
          constrain(!any_of(higher), "from a lower security level to a higher one, with no access list");
      const Code check =
          inbound_.contains(in) || global_ ? block({lists, denied}) : block({lists, by_levels});
      by_interface.push_back({eq(in_interface, in + 1),
                              block({constrain(!any_of(same), "same-security-traffic is not permitted"),
                                     config_.permits_vpn ? branch(!Expr(is_from_vpn), check) : check})});
    }
    return scope("access", first_match(by_interface));
  }

  Code outbound() const {
    std::vector<Rule> rules;
    rules.reserve(outbound_.size());
    for (const auto& [interface, list] : outbound_)
      rules.push_back({context_.is_interface(out_interface, interface),
                       block({list, fail("no access list permits it")})});
    return scope("access", first_match(rules));
  }

  /// What an ASA never forwards.
  Code through() const {
    std::vector<Range> own, broadcasts;
    std::vector<Expr> is_management;
    for (size_t index = 0; index < config_.interfaces.size(); ++index) {
      const Addresses addresses = resolver_.of_interface(index);
      own.insert(own.end(), addresses.of(family_).begin(), addresses.of(family_).end());
      for (const Prefix& subnet : config_.interfaces[index].addresses)
        if (subnet.width == 32 && subnet.length < 31)
          broadcasts.push_back({range_of(subnet).high, range_of(subnet).high});
      if (config_.interfaces[index].is_management_only || config_.interfaces[index].is_for_vxlan_only)
        is_management.push_back(eq(in_interface, index + 1));
    }
    const Expr is_group = config_.is_transparent
                              ? never()
                              : family_.is_multicast(family_.dst) ||
                                    eq(family_.dst, wide_mask(family_.width)) ||
                                    (family_.width == 32 ? within(ip::dst, broadcasts) : never());
    const Expr has_port_zero = (eq(family_.proto, protocol::tcp) || eq(family_.proto, protocol::udp)) &&
                               (eq(l4::src, 0) || eq(l4::dst, 0));
    return block({constrain(!any_of(is_management), "the interface is only for management or VXLAN"),
                  constrain(!within(family_.dst, own), "an ASA answers only at the near interface"),
                  constrain(!is_group, "an ASA routes no broadcast or multicast"),
                  config_.is_transparent ? nullptr : require_routable(family_),
                  constrain(!has_port_zero, "an ASA passes no port 0")});
  }

  Expr protects(const Tunnel& tunnel, bool reversed) const {
    Expr covered = never();
    for (auto entry = tunnel.protects.rbegin(); entry != tunnel.protects.rend();) {
      const bool permits = entry->permits;
      std::vector<Expr> alike;
      for (; entry != tunnel.protects.rend() && entry->permits == permits; ++entry)
        alike.push_back(resolver_.holds(*entry, family_, reversed));
      covered = permits ? any_of(alike) || covered : !any_of(alike) && covered;
    }
    return covered;
  }

  Code refuse_cleartext() const {
    std::vector<Rule> rules;
    rules.reserve(tunnels_.size());
    for (const Tunnel& tunnel : tunnels_)
      rules.push_back({eq(in_interface, tunnel.interface + 1) && !Expr(is_from_vpn) && protects(tunnel, true),
                       fail("it should have come encrypted"), tunnel.source});
    return first_match(rules);
  }

  Code leave() const {
    std::vector<Rule> encrypting, exits;
    for (const Tunnel& tunnel : tunnels_) {
      const std::vector<Range> own = resolver_.of_interface(tunnel.interface).v4;
      const Expr src = own.empty() ? symbolic(32, "dynamic address", Notation::Ipv4) : Expr(own[0].low);
      encrypting.push_back({eq(out_interface, tunnel.interface + 1) && protects(tunnel, false),
                            block({ipip_encapsulate({ipv4(), src, 0, 255}), choose(ip::dst, tunnel.peers),
                                   encrypt("ipsec"), forget_next_hop(), routing_.forward}),
                            tunnel.source});
    }
    const Code finish = block({context_.connections.finish(), discard({untranslated_by, is_from_vpn})});
    for (size_t out = 0; out < config_.interfaces.size(); ++out) {
      const Interface& interface = config_.interfaces[out];
      if (interface.name.empty()) continue;
      const Expr may_be_split = family_.width == 32 ? masked(ip::flags, 0, 2) : never();
      exits.push_back({eq(out_interface, out + 1),
                       block({constrain(may_be_split || !family_.exceeds(interface.mtu),
                                        "the packet exceeds the MTU and may not be split"),
                              finish, interface.is_vni() ? jump(interface.port) : send(interface.port)})});
    }
    return block(
        {first_match(encrypting), first_match(exits, lose("the way out is an interface with no name"))});
  }

  const Context& context_;
  const Configuration& config_;
  Resolver& resolver_;
  const Family& family_;
  const std::vector<Tunnel>& tunnels_;
  Routing routing_;
  std::map<size_t, Code> inbound_, outbound_, control_;
  std::map<const Code*, std::array<Code, 3>> bound_;
  Code global_;
};

void add_ports(Network& network, BoxId box, Configuration& config) {
  const auto has_vlans = [](const Interface& each) { return each.hardware.starts_with("Vlan"); };
  const bool is_switch = std::any_of(config.interfaces.begin(), config.interfaces.end(), has_vlans);
  for (Interface& interface : config.interfaces) {
    if (is_switch && interface.hardware.starts_with("Ethernet") && interface.name.empty() &&
        interface.carries.empty())
      interface.carries = {{"Vlan1", 0}};
    for (const Interface& parent : config.interfaces)
      interface.is_shut |= parent.is_shut && interface.hardware.starts_with(parent.hardware + '.');
    interface.port = network.port(box, interface.name.empty() ? interface.hardware : interface.name);
    network.alias(interface.port, interface.hardware);
    network.ports[interface.port].is_internal = interface.hardware.starts_with("BVI") || interface.is_vni();
  }
}

void build(Import& import, Configuration config) {
  Network& network = import.network;
  add_ports(network, import.new_box(config.source, config.name, "firewall"), config);
  for (const Statement& line : config.nat) config.has_old_nat |= line.text.find(" source ") == line.text.npos;
  Resolver resolver(import, config);
  const std::vector<Translation> translations = read_translations(resolver);
  import.assume({}, "an ASA knows only the connections that earlier packets of the query opened, and its "
                    "inspections open no others");
  if (config.remote_access) import.assume(*config.remote_access, "no remote-access VPN client is connected");

  Addresses answered; // By ARP: its own addresses, and those that NAT maps to.
  for (size_t index = 0; index < config.interfaces.size(); ++index)
    answered.add(resolver.of_interface(index));
  const bool has_ipv6 = !answered.v6.empty();
  for (const Translation& rule : translations)
    if (rule.src != rule.new_src && rule.answers_arp &&
        (!rule.out || std::ranges::count(config.without_proxy_arp, config.interfaces[*rule.out].name) == 0))
      answered.add(rule.new_src);

  std::vector<Rule> by_family;
  Code from_segments;
  std::vector<Expr> is_next_hop{config.is_transparent || answered.has_unknown ? always() : never()};
  for (const Family* family : {&ipv4(), &ipv6()}) {
    if (family == &ipv6() && !has_ipv6) break;
    const Context context{resolver, config, *family, translations,
                          Connections(*family, "connections", {in_interface, out_interface})};
    std::vector<Tunnel> tunnels = family == &ipv4() ? tunnels_of(context) : std::vector<Tunnel>{};
    if (!tunnels.empty() && config.vpn_filter)
      network.not_understood(*config.vpn_filter, "vpn-filter, on a firewall with site-to-site tunnels");
    if (family == &ipv4()) from_segments = connect_segments(context, network);
    Pipeline pipeline(context, tunnels);
    by_family.push_back(
        {family->is(), block({assign(is_from_vpn, 0), pipeline.decrypt_from_peers(), pipeline.code()})});
    is_next_hop.push_back(is_addressed(*family, answered.of(*family)));
  }
  const Expr is_for_box = !has_next_hop() || any_of(is_next_hop);
  const Code firewall = block({constrain(is_for_box, "for another station"),
                               config.is_transparent ? nullptr : forget_next_hop(), from_segments,
                               first_match(by_family, fail("the firewall has no address of this family"))});

  for (size_t index = 0; index < config.interfaces.size(); ++index) {
    const Interface& interface = config.interfaces[index];
    Port& port = network.ports[interface.port];
    if (interface.is_shut) {
      port.input = port.output = at(interface.source, fail("the interface is shut down"));
      continue;
    }
    if (interface.is_vni()) continue;
    port.input =
        interface.name.empty()
            ? fail("the interface has no name")
            : block({constrain(eq(vlan, 0) || eq(vlan, interface.vlan), "the port does not carry this VLAN"),
                     assign(in_interface, index + 1), firewall});
    if (!interface.name.empty()) port.output = assign(vlan, interface.vlan);
    for (const auto& [name, tag] : interface.carries) {
      const auto logical = network.find_port(config.name + ':' + name);
      const bool is_switched = name.starts_with("Vlan");
      if (logical)
        import.carried.push_back(
            {*logical, interface.port, tag, is_switched ? std::optional(is_for_box) : std::nullopt});
      if (is_switched)
        import.assume(interface.source, "a frame from an edge port of an ASA's switch is for the firewall");
    }
  }
}

} // namespace
} // namespace asa

bool is_asa(const Text& text) {
  return std::any_of(text.section->lines.begin(),
                     text.section->lines.begin() + std::min<size_t>(text.section->lines.size(), 5000),
                     [](const Line& line) {
                       const std::string_view rest = line.text.substr(line.text.find_first_not_of(" \t"));
                       return rest.starts_with("ASA Version") || rest.starts_with("PIX Version") ||
                              rest.starts_with("nameif ") || rest.starts_with("Cryptochecksum:") ||
                              rest.starts_with("ssh stricthostkeycheck");
                     });
}

void import_asa(Import& import, const std::vector<Text>& texts) {
  for (const Text& text : texts) asa::build(import, asa::read_configuration(import, text));
}

} // namespace clew::net
