// Reads `show running-config`. What is not listed here as harmless or understood is refused.
#include "base/error.h"
#include "net/import/ios/device.h"

#include <utility>

namespace clew::net::ios {
namespace {

// These manage the device, run its control plane, or define what has no effect until an interface uses it.
constexpr std::string_view harmless =
    "Building Current Using Last version service boot boot-start-marker boot-end-marker logging enable aaa "
    "username "
    "clock ntp snmp-server snmp line archive alias privilege license diagnostic redundancy vtp cdp lldp udld "
    "errdisable "
    "power scheduler memory memory-size multilink crypto key tacacs-server tacacs radius-server radius "
    "control-plane "
    "class-map policy-map mls platform system module hw-module fabric transceiver call-home event exception "
    "flow sampler "
    "track voice voice-card dial-peer dial-peer-group gatekeeper controller parser process security login "
    "secure rmon "
    "port-channel spanning-tree vlan vrf zone time-range object-group end exit address-family "
    "exit-address-family file "
    "resource "
    "subscriber switch stack-mac authentication dot1x macro qos table-map bfd mmi upgrade config-register "
    "banner "
    "tftp-server cts sdm device-sensor netconf-yang restconf iox ptp mgcp parameter-map configure conf write "
    "terminal do default-gateway counters mpls";
constexpr std::string_view harmless_ip = "cef classless subnet-zero domain domain-name domain-lookup "
                                         "domain-list name-server host http ssh scp ftp tftp telnet "
                                         "rcmd dhcp bootp finger flow flow-export flow-cache "
                                         "flow-top-talkers forward-protocol multicast-routing multicast pim "
                                         "igmp msdp sla tcp icmp prefix-list community-list "
                                         "extcommunity-list as-path bgp-community ospf tacacs radius "
                                         "source-route gratuitous-arps vrf local dns admission auth-proxy "
                                         "inspect ips audit device default-gateway nbar "
                                         "route-cache dvmrp mld neighbor general-prefix";
constexpr std::string_view harmless_on_interface =
    "description speed duplex negotiation media-type cdp lldp udld spanning-tree channel-protocol lacp pagp "
    "logging snmp "
    "load-interval bandwidth delay keepalive carrier-delay hold-queue flowcontrol storm-control power mls "
    "qos auto "
    "wrr-queue rcv-queue srr-queue priority-queue queue-set fair-queue random-detect arp mop clock serial "
    "ntp bfd isis "
    "mac-address physical-layer async group-range dampening history macro mdix tunnel exit half-duplex "
    "full-duplex "
    "ppp clns dialer peer autostate";
constexpr std::string_view harmless_ip_on_interface =
    "tcp redirects unreachables proxy-arp local-proxy-arp helper-address pim igmp cgmp dvmrp multicast "
    "mroute-cache "
    "route-cache flow ospf eigrp rip router hello-interval hold-time summary-address split-horizon "
    "authentication "
    "bandwidth-percent nd mld dhcp accounting nbar virtual-reassembly mask-reply load-sharing irdp "
    "sap cef";

Vlans vlans_in(std::string_view list) {
  Vlans vlans;
  for (const std::string_view item : split(list, ",")) {
    const size_t dash = item.find('-');
    const unsigned last = vlan_in(item.substr(dash + 1));
    for (unsigned number = vlan_in(item.substr(0, dash)); number <= last; ++number) vlans.set(number);
  }
  return vlans;
}

/// `Gi0/1`, or `GigabitEthernet 0/1` in two words.
std::string read_interface_name(Words& words) {
  std::string name(words.take());
  if (name.find_first_of("0123456789") == name.npos) name += words.take();
  return short_name(name);
}

Prefix read_prefix(Words& words) {
  Prefix prefix = prefix_in(words.peek());
  if (words.take().find('/') == std::string_view::npos && prefix.width == 32)
    prefix.length = length_of_mask(prefix_in(words.take()).address);
  return prefix;
}

class Reader {
public:
  Reader(Import& import, Device& device) : import_(import), device_(device) {}

  void read(std::string_view line, Source source) {
    source_ = source;
    line_ = line.substr(line.find_first_not_of(" \t"));
    Words words(line);
    const size_t indent = line.size() - line_.size();
    const bool is_indented = indent > (block_ == Block::Ignored ? block_indent_ : 0);
    if (line_[0] == '!' || line_[0] == '#' || line_[0] == ':') {
      if (!is_indented) block_ = Block::None;
      return;
    }
    // Pasting loses and adds indentation, so it decides only where the words do not.
    const Block outer = block_;
    if (outer == Block::Ignored && is_indented && !is_always_global(words)) return read_ignored(words);
    block_indent_ = words.peek().ends_with("address-family") ? 0 : indent;
    block_vlans_.reset();
    note_change(words);
    if (begins_statement(words)) return;
    if (outer == Block::List &&
        (is_indented || is_among(words.peek(), "permit deny remark") || parse_number(words.peek())))
      return read_rule(words);
    if (outer == Block::Interface && (is_indented || !is_harmless(Words(line))))
      return read_on_interface(words);
    if (outer == Block::RouteMap && is_indented) return read_clause(words);
    block_ = Block::Ignored;
    if (words.peek() == "vlan" && std::isdigit(uint8_t(words.peek(1).empty() ? ' ' : words.peek(1)[0])))
      block_vlans_ = vlans_in(words.peek(1));
    device_.tags_native |= line_.starts_with("vlan dot1q tag native");
    device_.has_default_gateway |= line_.starts_with("ip default-gateway");
    if (!is_harmless(words)) refuse("it could change forwarding, and is not modelled");
  }

private:
  enum class Block : uint8_t { None, Ignored, Interface, List, RouteMap };

  static bool is_harmless(Words words) {
    if (words.accept("no")) return !is_among(words.peek(), "shutdown shut switchport");
    if (words.accept("ip ipv6"))
      return words.accept(harmless_ip) ||
             (words.accept("access-list") && words.accept("log-update logging resequence"));
    if (words.accept("mac-address-table") || (words.accept("mac") && words.accept("address-table")))
      return words.peek() != "static";
    return words.peek(1) != "filter" && words.accept(harmless);
  }

  static bool is_always_global(const Words& words) {
    return words.peek() == "interface" ||
           (words.peek() == "access-list" && is_among(words.peek(2), "permit deny")) ||
           (is_among(words.peek(), "ip ipv6") && words.peek(1) == "route" && parse_prefix(words.peek(2)));
  }

  void read_ignored(const Words& words) {
    if (words.peek() == "shutdown" || (words.peek() == "state" && words.peek(1) == "suspend"))
      device_.suspended |= block_vlans_;
  }

  /// Refuses a `no` that takes back an earlier line which counts.
  void note_change(Words words) {
    const bool is_denial = words.accept("no");
    const bool is_global = is_among(words.peek(), "access-list route-map interface") ||
                           is_among(words.peek(1), "route access-list unicast-routing");
    const bool is_setting =
        is_among(words.peek(), "encapsulation channel-group mtu standby vrrp glbp") ||
        (words.peek() == "switchport" && is_among(words.peek(1), "mode access trunk voice")) ||
        (is_among(words.peek(), "ip ipv6") &&
         is_among(words.peek(1), "address unnumbered enable access-group traffic-filter policy verify mtu"));
    if (!is_global && !is_setting) return;
    std::vector<std::string_view>& earlier = settings_[is_global ? nullptr : interface_];
    if (!is_denial) return earlier.push_back(line_);
    // An interface's setting can be taken back without its value.
    const size_t telling = is_global                                                   ? 5
                           : is_among(words.peek(), "encapsulation channel-group mtu") ? 1
                           : is_among(words.peek(), "ip ipv6 switchport")              ? 2
                                                                                       : 3;
    for (const std::string_view line : earlier) {
      const Words other(line);
      size_t same = 0;
      while (same < telling && !words.peek(same).empty() && words.peek(same) == other.peek(same)) ++same;
      // A route's interface may be spelt in another way.
      if (same == telling || words.peek(same).empty() || (words.peek(1) == "route" && same >= 3))
        refuse("Clew reads saved configurations, not changes to them");
    }
  }

  /// Reads the line if it can only be a global one.
  bool begins_statement(Words& words) {
    const std::string_view first = words.peek(), second = words.peek(1);
    const bool is_ip = is_among(first, "ip ipv6");
    const size_t family = first == "ipv6" ? 1 : 0;
    const Block outer = std::exchange(block_, Block::None);
    if (words.accept("hostname")) return true;
    if (words.accept("interface")) return begin_interface(words), true;
    if (words.accept("route-map")) return begin_clause(words), true;
    if (words.accept("access-list")) {
      const Wide number = words.number(16);
      begin_list(0, to_text(number, Notation::Decimal), number < 100 || (number >= 1300 && number < 2000));
      block_ = Block::None;
      return read_rule(words), true;
    }
    if (first == "router" || (first == "ipv6" && second == "router" && outer != Block::Interface)) {
      device_.routing_protocol = source_;
      return block_ = Block::Ignored, true;
    }
    if (is_ip && second == "route") return words.take(), words.take(), read_route(words), true;
    if (is_ip && is_among(second, "routing unicast-routing"))
      return device_.says_routing = device_.is_routing[family] = true;
    if (first == "no" && second == "ip" && words.peek(2) == "routing")
      return device_.is_routing[0] = false, true;
    if (first == "no" && second == "spanning-tree" && words.peek(2) == "vlan")
      return device_.outside_spanning_tree |= vlans_in(words.peek(3)), true;
    if (is_ip && second == "access-list" && (family == 1 || is_among(words.peek(2), "standard extended")))
      return begin_list(family, std::string(words.peek(family == 1 ? 2 : 3)), words.peek(2) == "standard"),
             true;
    block_ = outer;
    return false;
  }

  void begin_interface(Words& words) {
    block_ = Block::Ignored;
    if (words.peek() == "range") refuse("write out each interface, as show running-config does");
    interface_ = &device_.interfaces[read_interface_name(words)];
    interface_->source = source_;
    block_ = Block::Interface;
  }

  void begin_list(size_t family, const std::string& name, bool is_standard) {
    list_ = &device_.lists[family][name];
    list_family_ = family;
    is_standard_ = is_standard;
    block_ = Block::List;
  }

  void read_rule(Words& words) {
    try {
      words.accept("sequence");
      const uint64_t last = list_->rules.empty() ? 0 : list_->rules.rbegin()->first;
      const uint64_t number = parse_number(words.peek()) ? words.number(32) : last + 10;
      if (words.accept("remark exit")) return;
      const bool permits = words.peek() == "permit";
      words.expect("permit deny");
      list_->rules.emplace(
          number, AccessRule{read_match(words, family_at(list_family_), is_standard_), permits, source_});
    } catch (const NotUnderstood& refusal) {
      list_->skipped.push_back({source_, fmt::format("{}: {}", line_, refusal.why)});
    } catch (const UserError& error) {
      list_->skipped.push_back({source_, fmt::format("{}: {}", line_, error.what())});
    }
  }

  void begin_clause(Words& words) {
    block_ = Block::Ignored;
    auto& clauses = device_.route_maps[std::string(words.take())];
    const bool permits = !words.accept("deny") && (words.accept("permit"), true);
    clause_ = &(clauses[words.done() ? 10 : words.number(16)] = {permits, source_});
    block_ = Block::RouteMap;
  }

  void read_clause(Words& words) {
    if (line_.starts_with("match ip address ") && words.peek(3) != "prefix-list") {
      for (size_t i = 3; !words.peek(i).empty(); ++i) clause_->lists.emplace_back(words.peek(i));
    } else if (line_.starts_with("set ip next-hop ") && parse_ipv4(words.peek(3))) {
      clause_->hop = {.gateway = parse_ipv4(words.peek(3))};
    } else if (line_.starts_with("set interface ")) {
      clause_->hop = {.interface = short_name(words.peek(2))};
    } else if (words.peek() != "description") {
      clause_->unknown = line_;
    }
  }

  void read_route(Words& words) {
    if (is_among(words.peek(), "static profile")) return;
    StaticRoute route{read_prefix(words), {}, 1, source_};
    if (!parse_prefix(words.peek())) route.hop.interface = read_interface_name(words);
    if (parse_prefix(words.peek())) route.hop.gateway = prefix_in(words.take()).address;
    if (parse_number(words.peek())) route.distance = words.number(8);
    while (words.accept("permanent") || (words.accept("name tag") && (words.take(), true))) {
    }
    if (words.accept("track")) words.take(), import_.assume(source_, "every tracked object is up");
    words.finish();
    device_.statics.push_back(route);
  }

  void read_switchport(Words& words) {
    Interface& port = *interface_;
    port.is_switched = true;
    if (words.done() || words.accept("nonegotiate host priority autostate")) return;
    if (words.accept("mode")) {
      if (!words.accept("dynamic")) port.is_trunk = words.peek() == "trunk", words.expect("trunk access");
    } else if (words.accept("access")) {
      words.expect("vlan");
      port.access_vlan = vlan_in(words.take());
    } else if (words.accept("voice")) {
      words.expect("vlan");
      port.voice_vlan = vlan_in(words.take());
    } else {
      words.expect("trunk");
      port.has_trunk_lines = true;
      if (words.accept("encapsulation")) return words.expect("dot1q negotiate");
      const bool is_native = words.peek() == "native";
      words.expect("native allowed");
      words.expect("vlan");
      if (is_native)
        port.native_vlan = vlan_in(words.take());
      else if (words.accept("add"))
        port.allowed |= vlans_in(words.take());
      else if (words.accept("remove"))
        port.allowed &= ~vlans_in(words.take());
      else if (words.accept("except"))
        port.allowed = ~vlans_in(words.take());
      else
        port.allowed = words.accept("all")    ? ~Vlans()
                       : words.accept("none") ? Vlans()
                                              : vlans_in(words.take());
      words.finish();
    }
  }

  void read_source_check(Words& words, Layer& layer) {
    words.expect("unicast");
    Layer::SourceCheck check{true, true, "", source_};
    if (!words.accept("reverse-path")) {
      words.expect("source");
      words.expect("reachable-via");
      check = {words.peek() == "rx", false, "", source_};
      words.expect("rx any");
    }
    while (!words.done())
      if (words.accept("allow-default"))
        check.allows_default = true;
      else if (!words.accept("allow-self-ping"))
        check.exceptions = words.take();
    layer.source_check = check;
  }

  void read_layer(Words& words, Layer& layer) {
    if (words.accept("address")) {
      interface_->is_switched = false;
      layer.is_enabled = true;
      if (words.accept("dhcp negotiated autoconfig")) return void(device_.routing_protocol = source_);
      if (words.peek(1) == "link-local") return layer.standby.push_back(range_of(prefix_in(words.take())));
      const Prefix own = read_prefix(words);
      if (words.accept("eui-64")) layer.standby.push_back(range_of(own));
      // A new primary address takes the place of the old one.
      const size_t end = layer.addresses.size();
      const size_t index = own.width == 32 && !words.accept("secondary")
                               ? primaries_.try_emplace(&layer, end).first->second
                               : end;
      layer.addresses.resize(std::max(end, index + 1));
      layer.addresses[index] = {own, source_};
    } else if (words.accept("unnumbered enable")) {
      interface_->is_switched = false;
      layer.is_enabled = true;
    } else if (words.accept("access-group traffic-filter")) {
      const Use use{std::string(words.take()), source_};
      (words.peek() == "in" ? layer.filter_in : layer.filter_out) = use;
      words.expect("in out");
    } else if (words.accept("policy")) {
      words.expect("route-map");
      layer.policy = {std::string(words.take()), source_};
    } else if (words.accept("verify")) {
      read_source_check(words, layer);
    } else if (words.accept("mtu")) {
      layer.mtu = {words.number(16), source_};
    } else if (!words.accept(harmless_ip_on_interface)) {
      refuse("it could change forwarding, and is not modelled");
    }
  }

  void read_on_interface(Words& words) {
    Interface& port = *interface_;
    if (words.accept("no")) {
      if (words.accept("shutdown shut")) port.is_down = false;
      if (words.peek(1) == "proxy-arp") port.has_proxy_arp = false;
      if (words.accept("switchport") && words.done()) port.is_switched = false;
      if (words.accept("ip") && words.accept("address") && !port.is_switched) port.is_switched = false;
    } else if (words.accept("shutdown shut")) {
      port.is_down = true;
    } else if (words.accept("switchport")) {
      read_switchport(words);
    } else if (is_among(words.peek(), "ip ipv6")) {
      read_layer(words, port.layers[words.take() == "ip" ? 0 : 1]);
    } else if (words.accept("encapsulation")) {
      if (words.accept("ppp hdlc slip arpa")) return;
      words.expect("dot1Q dot1q");
      port.tag = vlan_in(words.take());
      port.is_native = words.accept("native");
      words.finish();
    } else if (words.accept("channel-group")) {
      port.channel = "po" + to_text(words.number(16), Notation::Decimal);
    } else if (words.accept("mtu")) {
      const unsigned bytes = words.number(16);
      for (Layer& layer : port.layers) layer.mtu = layer.mtu.value_or(std::pair(bytes, source_));
    } else if (words.accept("standby vrrp glbp")) {
      if (parse_number(words.peek())) words.take();
      if (const auto address = words.accept("ip ipv6") ? parse_prefix(words.peek()) : std::nullopt)
        port.layers[address->width == 32 ? 0 : 1].standby.push_back({address->address, address->address});
    } else if (!words.accept(harmless_on_interface)) {
      refuse("it could change forwarding, and is not modelled");
    }
  }

  Import& import_;
  Device& device_;
  Source source_;
  std::string_view line_;
  Block block_ = Block::None;
  Interface* interface_ = nullptr;
  Device::List* list_ = nullptr;
  Clause* clause_ = nullptr;
  size_t list_family_ = 0;
  bool is_standard_ = false;
  size_t block_indent_ = 0;
  Vlans block_vlans_; ///< those that a `vlan` block is about
  std::map<const Interface*, std::vector<std::string_view>> settings_;
  std::map<const Layer*, size_t> primaries_;
};

bool starts_statement(std::string_view line) {
  const Words words(line);
  const std::string_view first = words.peek();
  if (line[0] == ' ' || line[0] == '\t')
    return is_among(first, "ip ipv6 no switchport standby permit deny remark shutdown encapsulation mtu "
                           "channel-group match set") ||
           is_among(first, harmless_on_interface) || is_among(words.peek(1), "permit deny remark");
  return line[0] == '!' || line[0] == '#' ||
         is_among(first, "interface hostname access-list router route-map no") || is_among(first, harmless) ||
         (is_among(first, "ip ipv6") && !is_among(words.peek(1), "any host") && !parse_prefix(words.peek(1)));
}

} // namespace

void read_configuration(Import& import, const Text& text, Device& device) {
  text.capture->unwrap(*text.section, starts_statement);

  Reader reader(import, device);
  for (const Line& line : text.section->lines)
    import.read(text.source(line), line.text, [&] { reader.read(line.text, text.source(line));
});
} // namespace clew::net::ios

} // namespace clew::net::ios
