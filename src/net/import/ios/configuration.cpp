// Reads `show running-config`. What is not listed here as harmless or understood is refused.
#include "net/import/ios/device.h"

#include <algorithm>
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
    "port-channel spanning-tree vlan vrf zone time-range end exit address-family "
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
    if (outer == Block::Interface &&
        (is_indented || is_harmless_on_interface(words.peek()) || !is_harmless(words)))
      return read_on_interface(words, source, *interface_, device_);
    if (outer == Block::Group && (is_member(words) || (is_indented && !is_harmless(words))))
      return group_->push_back({line_, source});
    if (outer == Block::RouteMap && (is_indented || is_among(words.peek(), "match set")))
      return read_clause(words);
    block_ = Block::Ignored;
    if (words.peek() == "vlan" && std::isdigit(uint8_t(words.peek(1).empty() ? ' ' : words.peek(1)[0])))
      block_vlans_ = vlans_in(words.peek(1));
    device_.tags_native |= line_.starts_with("vlan dot1q tag native");
    device_.has_default_gateway |= line_.starts_with("ip default-gateway");
    if (line_.starts_with("ip dhcp snooping vlan")) import_.assume(source, "DHCP snooping drops nothing");
    if (!is_harmless(words)) refuse("it could change forwarding, and is not modelled");
  }

private:
  enum class Block : uint8_t { None, Ignored, Interface, List, Group, RouteMap };

  /// Whether the line begins as a harmless global one does, but puts something to work on an interface.
  static bool is_for_interface(Words words) {
    const bool is_ip = words.accept("ip ipv6");
    const std::string_view first = words.peek(), second = words.peek(1);
    return (first == "vrf" && second == "forwarding") || second == "port-control" ||
           (first == "crypto" && second == "map" && words.peek(3).empty()) ||
           (is_ip && is_among(first, "inspect ips audit") && is_among(words.peek(2), "in out")) ||
           (is_ip && is_among(first, "admission auth-proxy") && words.peek(2).empty());
  }

  static bool is_harmless(Words words) {
    if (words.accept("no"))
      return !is_among(words.peek(), "shutdown shut switchport autostate") && words.peek(1) != "proxy-arp";
    if (is_for_interface(words)) return false;
    if (words.accept("ip ipv6"))
      return words.accept(harmless_ip) ||
             (words.accept("access-list") && words.accept("log-update logging resequence"));
    if (words.accept("mac-address-table") || (words.accept("mac") && words.accept("address-table")))
      return words.peek() != "static";
    return words.peek(1) != "filter" && words.accept(harmless);
  }

  static bool is_always_global(const Words& words) {
    return is_among(words.peek(), "interface object-group") ||
           (words.peek(1) == "nat" && words.peek(3) == "source") ||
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
    const bool is_global = is_among(words.peek(), "access-list route-map interface object-group") ||
                           (words.peek(1) == "nat" && !words.peek(3).empty()) ||
                           is_among(words.peek(1), "route access-list unicast-routing");
    const bool is_setting =
        is_among(words.peek(), "encapsulation channel-group mtu standby vrrp glbp") ||
        (words.peek() == "switchport" && is_among(words.peek(1), "mode access trunk voice")) ||
        (is_among(words.peek(), "ip ipv6") &&
         is_among(words.peek(1),
                  "address unnumbered enable access-group traffic-filter policy verify mtu nat"));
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
    if (words.accept("object-group")) return begin_group(words), true;
    if (first == "ip" && second == "nat" && !words.peek(3).empty())
      return words.take(), words.take(), read_nat(words, {line_, source_}, device_), true;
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
    list_->is_standard = is_standard;
    block_ = Block::List;
  }

  void read_rule(Words& words) {
    words.accept("sequence");
    const uint64_t last = list_->lines.empty() ? 0 : list_->lines.rbegin()->first;
    const uint64_t number = parse_number(words.peek()) ? words.number(32) : last + 10;
    if (!words.accept("remark exit")) list_->lines.emplace(number, Statement{line_, source_});
  }

  void begin_group(Words& words) {
    words.accept("ip ipv6");
    words.take();
    group_ = &device_.groups[std::string(words.take())];
    block_ = Block::Group;
  }

  static bool is_member(const Words& words) {
    return parse_prefix(words.peek()) || parse_number(words.peek()) ||
           is_among(words.peek(),
                    "description host host-info range any group-object tcp udp tcp-udp icmp eq neq lt gt") ||
           (words.peek(1).empty() && !is_among(words.peek(), "exit end"));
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
      // Next hops are tried before interfaces.
      auto place = std::ranges::find_if(clause_->hops, [](const NextHop& hop) { return !hop.gateway; });
      for (size_t i = 3; !words.peek(i).empty(); ++i)
        place = clause_->hops.insert(place, {.gateway = prefix_in(words.peek(i)).address}) + 1;
    } else if (line_.starts_with("set interface ")) {
      for (words.take(), words.take(); !words.done();)
        clause_->hops.push_back({.interface = read_interface_name(words)});
    } else if (line_.starts_with("match interface ")) {
      for (words.take(), words.take(); !words.done();) clause_->exits.push_back(read_interface_name(words));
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

  Import& import_;
  Device& device_;
  Source source_;
  std::string_view line_;
  Block block_ = Block::None;
  Interface* interface_ = nullptr;
  Device::List* list_ = nullptr;
  Clause* clause_ = nullptr;
  std::vector<Statement>* group_ = nullptr;
  size_t block_indent_ = 0;
  Vlans block_vlans_; ///< those that a `vlan` block is about
  std::map<const Interface*, std::vector<std::string_view>> settings_;
};

bool starts_statement(std::string_view line) {
  const Words words(line);
  const std::string_view first = words.peek();
  if (line[0] == ' ' || line[0] == '\t')
    return is_among(first, "ip ipv6 no switchport standby permit deny remark shutdown encapsulation mtu "
                           "channel-group match set") ||
           is_harmless_on_interface(first) || is_among(first, "host range group-object tcp udp tcp-udp") ||
           is_among(words.peek(1), "permit deny remark");
  return line[0] == '!' || line[0] == '#' ||
         is_among(first, "interface hostname access-list router route-map no") ||
         (first == "object-group" &&
          is_among(words.peek(1), "network service v6-network v6-service ip ipv6")) ||
         is_among(first, harmless) ||
         (is_among(first, "ip ipv6") && !is_among(words.peek(1), "any host") && !parse_prefix(words.peek(1)));
}

} // namespace

void read_configuration(Import& import, const Text& text, Device& device) {
  text.capture->unwrap(*text.section, starts_statement);
  Reader reader(import, device);
  for (const Line& line : text.section->lines) {
    const auto read = [&] { reader.read(line.text, text.source(line)); };
    import.read(text.source(line), line.text, read);
  }
}

} // namespace clew::net::ios
