#include "net/import/asa/configuration.h"

#include "net/import/asa/keywords.h"

#include <algorithm>
#include <filesystem>

namespace clew::net::asa {
namespace {

using std::string_view;

bool starts_statement(string_view line) {
  const string_view word = Words(line).peek();
  const auto has = [&](string_view list) { return is_among(word, list); };
  if (word.starts_with('!') || word.starts_with(':') || word.starts_with("Cryptochecksum")) return true;
  if (line.starts_with(' '))
    return has(of_interfaces) || has(interface_trivia) || word.ends_with("-object") ||
           has("nat ip nameif no") || has(harmless_below);
  // These words also stand in the middle of lines.
  if (has("object object-group interface"))
    return is_among(Words(line).peek(1), "network service protocol icmp-type") ||
           (has("interface") && line.find('/') != line.npos) || line.starts_with("interface Vlan");
  return has(harmless) || (has(modelled) && !has("static ssh telnet http icmp ip")) ||
         (has(modelled) && !Words(line).peek(2).empty());
}

class Reader {
public:
  explicit Reader(Import& import) : import_(import) {}

  void read(const Statement& line) {
    Words words(line.text);
    const string_view first = words.peek();
    // Comments, and rules drawn between the parts of a file.
    if (first.empty() || !std::isalnum(uint8_t(first[0])) || first.starts_with("Cryptochecksum")) return;
    const bool is_indented = (line.text[0] == ' ' || line.text[0] == '\t') && !belongs_to_no_block(words);
    const bool is_denied = words.accept("no");
    if (mode_ == Mode::Interface && in_interface(words, is_denied, line)) return;
    if (mode_ == Mode::Object && !is_denied && in_object(words, line)) return;
    if (block_ == "nve" && endpoint_ &&
        is_among(words.peek(), "encapsulation source-interface peer peer-group default-mcast-group"))
      return endpoint_->push_back(line);
    if (mode_ == Mode::Other &&
        (is_indented || is_among(words.peek(), harmless_below) || words.peek() == "set"))
      return in_block(words, is_denied, line);
    if (is_indented && mode_ != Mode::None && !is_among(words.peek(), modelled) &&
        !is_among(words.peek(), "exit end"))
      refuse("Clew does not model this part of an interface or object");
    // A file may be indented as a whole, and then its indentation tells nothing.
    mode_ = is_indented ? Mode::None : Mode::Other;
    block_ = words.peek();
    if (is_denied) return denial(words);
    if (block_ == "policy-map") policy_ = words.peek(1);
    if (block_ == "service-policy") applied_[words.peek(1)] = words.peek(2) == "global";
    // A user who has not logged in gets no further.
    if (block_ == "aaa" && is_among(words.peek(1), "authentication authorization") &&
        is_among(words.peek(2), "match include"))
      config.deep_filter = line.source;
    if (!words.accept(harmless) && !words.accept(harmless_below)) command(words, line);
  }

  Configuration take(bool is_whole) {
    // A part of a configuration leaves the factory's policy in force.
    if (!is_whole) applied_.emplace("global_policy", true);
    for (const Action& action : actions_) {
      const auto use = applied_.find(action.policy);
      if (use == applied_.end()) continue;
      config.*action.setting = true;
      if (!use->second || !action.is_for_all)
        import_.assume(action.source,
                       "ICMP inspection or TTL lowering for some interfaces or classes holds for all");
    }
    for (const Statement& line : of_named_interfaces_)
      import_.read(line.source, line.text, [&] { set_by_name(line); });
    return std::move(config);
  }

  Configuration config;

private:
  enum class Mode : uint8_t { None, Interface, Object, Other };

  /// A line of a policy map, which counts only if a service policy uses the map.
  struct Action {
    bool Configuration::*setting;
    string_view policy;
    bool is_for_all;
    Source source;
  };

  /// Whether the line is a command of its own however far it is indented.
  bool belongs_to_no_block(const Words& words) const {
    return is_among(words.peek(), "access-list access-group route static global object object-group "
                                  "same-security-traffic nameif") ||
           (is_among(words.peek(), "interface nat") && block_ != "vpn");
  }

  void denial(Words& words) {
    if (words.accept("sysopt") && words.accept("connection") && words.accept("permit-vpn permit-ipsec"))
      config.permits_vpn = false;
    if (is_among(words.peek(), "access-list access-group nat static global route object object-group "
                               "interface same-security-traffic") ||
        (words.peek() == "service-policy" && applied_.contains(words.peek(1))) ||
        (words.peek() == "crypto" && words.peek(1) == "map" && !config.crypto_maps.empty()))
      refuse("Clew reads saved configurations, not changes to them");
  }

  void command(Words& words, const Statement& line) {
    const string_view first = words.take(), second = words.peek();
    if (first == "hostname")
      config.name = words.take();
    else if (first == "name")
      config.names[words.peek(1)] = second;
    else if (first == "interface")
      open_interface(words, line.source);
    else if (first == "object" || first == "object-group")
      open_object(words);
    else if (first == "access-list")
      config.access_lists[second].push_back(line);
    else if (first == "access-group")
      config.access_groups.push_back(line);
    else if (first == "route" || (first == "ipv6" && second == "route"))
      config.routes.push_back(line);
    else if (first == "ipv6" && second == "access-list")
      config.access_lists[words.peek(1)].push_back(line);
    else if (is_among(first, "nat static global"))
      config.nat.push_back(line), mode_ = Mode::None;
    else if (first == "nat-control")
      config.requires_nat = true;
    else if (first == "same-security-traffic")
      (words.peek(1).starts_with("intra") ? config.permits_hairpin : config.permits_same_level) = true;
    else if (first == "router" || (first == "ipv6" && second == "router"))
      config.routing_protocol = line.source;
    else if (first == "firewall" && second == "transparent")
      config.is_transparent = true;
    else if (first == "crypto" && second == "map")
      config.crypto_maps.push_back(line);
    else if (first == "crypto" && second == "dynamic-map")
      config.remote_access = line.source;
    else if (is_among(first, "ssh telnet http icmp snmp-server dhcpd crypto") ||
             (first == "ipv6" && second == "icmp"))
      config.services.push_back(line);
    else if (first == "mtu" || (first == "ip" && is_among(second, "verify address")))
      of_named_interfaces_.push_back(line);
    else if (first == "nve")
      endpoint_ = &config.endpoints[words.number(8)];
    else if (first == "vxlan" && words.accept("port"))
      config.vxlan_port = words.number(16);
    else if (first == "cluster")
      import_.assume(line.source, "a cluster acts as one firewall, with its main addresses");
    else if (first == "management-access")
      import_.assume(line.source, "nobody manages an ASA through a VPN");
    else if (first == "sysopt" && second == "noproxyarp")
      config.without_proxy_arp.push_back(words.peek(1));
    else if (first == "nameif")
      name_interface(words, line.source);
    else if (first == "filter" || first == "dynamic-filter" || (first == "ip" && second == "audit") ||
             words.peek(1) == "shun")
      config.deep_filter = line.source;
    else if (!is_among(first, "webvpn group-policy policy-map service-policy threat-detection sysopt") &&
             !(is_among(first, "ip ipv6") && is_among(second, "local neighbor")))
      refuse("Clew does not model this command");
  }

  Interface& hardware(string_view name, Source source) {
    const std::string full = full_interface_name(name);
    const auto found = std::find_if(config.interfaces.begin(), config.interfaces.end(),
                                    [&](const Interface& each) { return each.hardware == full; });
    return found != config.interfaces.end() ? *found
                                            : config.interfaces.emplace_back(Interface{full, source});
  }

  void open_interface(Words& words, Source source) {
    std::string name(words.take());
    if (name.find_first_of("0123456789") == name.npos) name += words.take();
    if (is_among(name.substr(0, 3), "Tun tun")) {
      mode_ = Mode::Other;
      refuse("Clew does not model tunnel interfaces");
    }
    Interface& interface = hardware(name, source);
    interface.is_shut |= words.peek(1) == "shutdown";
    interface_ = interface.hardware;
    mode_ = Mode::Interface;
  }

  /// A PIX's `nameif ethernet0 outside security0`.
  void name_interface(Words& words, Source source) {
    Interface& interface = hardware(words.take(), source);
    interface.name = words.take();
    const string_view level = words.take();
    interface.security_level = number_in(level.substr(level.starts_with("security") ? 8 : 0), 7);
  }

  void set_by_name(const Statement& line) {
    Words words(line.text);
    if (words.accept("mtu")) {
      // An interface that has lost its name keeps this line.
      const string_view name = words.take();
      for (Interface& interface : config.interfaces)
        if (interface.name == name) interface.mtu = number_in(words.peek(), 16);
    } else if (words.take(); words.accept("address")) {
      if (config.is_transparent) return;
      address_of(config.interfaces[config.interface(words.take())], words, line);
    } else {
      config.interfaces[config.interface(words.peek(3))].verifies_source = true;
    }
  }

  void address_of(Interface& interface, Words& words, const Statement& line) {
    if (words.accept("dhcp pppoe")) {
      interface.is_dynamic = true;
      return;
    }
    Prefix own = config.address(words.take());
    const auto mask = parse_ipv4(words.peek());
    own.length = mask                       ? length_of_mask(*mask)
                 : own.address < 0x80000000 ? 8
                 : own.address < 0xc0000000 ? 16
                                            : 24;
    interface.addresses.insert(interface.addresses.begin(), own);
    interface.source = line.source;
  }

  bool in_interface(Words& words, bool is_denied, const Statement& line) {
    const string_view first = words.peek(), second = words.peek(1);
    const bool is_address = is_among(first, "ip ipv6") && is_among(second, "address enable nd ospf") &&
                            (is_denied || first == "ipv6" || !is_name(words.peek(2)));
    if (!is_address && !is_among(first, of_interfaces) && !is_among(first, interface_trivia) &&
        !(first == "nameif" && words.peek(2).empty()) && first != "forward")
      return false;
    Interface& interface = hardware(interface_, line.source);
    words.take();
    if (first == "forward" && is_denied) refuse("Clew does not model restricted VLANs");
    if (is_among(first, "shutdown shut")) interface.is_shut = !is_denied;
    if (first == "management-only") interface.is_management_only = !is_denied;
    if (first == "nve-only") interface.is_for_vxlan_only = !is_denied;
    if (is_denied) return true;
    read_segment(first, words, interface);
    if (first == "nameif") interface.name = words.take();
    if (first == "security-level") interface.security_level = words.number(7);
    if (first == "bridge-group") interface.bridge_group = words.number(8);
    if (first == "channel-group") interface.carries = {{"Port-channel" + std::string(words.take()), 0}};
    if (first == "switchport") switch_port(interface, words);
    if (first == "ip" && words.accept("address")) address_of(interface, words, line);
    if (first == "ipv6" && words.accept("address") && !words.accept("autoconfig dhcp"))
      interface.addresses.push_back(prefix_in(words.take()));
    if (first == "member-interface") hardware(words.take(), line.source).carries = {{interface_, 0}};
    if (first == "vlan") {
      const unsigned tag = interface.vlan = words.number(12);
      hardware(interface_.substr(0, interface_.find('.')), line.source).carries.emplace_back(interface_, tag);
    }
    return true;
  }

  static void read_segment(string_view first, Words& words, Interface& interface) {
    Segment& segment = interface.segments[first.starts_with("external-") ? 1 : 0];
    if (first.ends_with("segment-id")) segment.id = words.number(24);
    if (first.ends_with("ternal-port")) segment.port = words.number(16);
    if (first == "vtep-nve") interface.endpoint = words.number(8);
    if (first == "proxy") words.expect("paired"), interface.is_paired = true;
    if (first == "mcast-group") refuse("Clew models only VXLAN peers that the file names");
  }

  bool is_name(string_view word) const {
    return std::any_of(config.interfaces.begin(), config.interfaces.end(),
                       [&](const Interface& each) { return !word.empty() && each.name == word; });
  }

  static void switch_port(Interface& interface, Words& words) {
    if (words.done() || words.accept("mode monitor")) return;
    const bool is_tagged = !words.accept("access") && (words.expect("trunk"), words.take() != "native");
    words.expect("vlan vlans");
    for (const string_view item : split(words.take(), ","))
      for (unsigned tag = number_in(item.substr(0, item.find('-')), 12);
           tag <= number_in(item.substr(item.find('-') + 1), 12); ++tag)
        interface.carries.emplace_back("Vlan" + std::to_string(tag), is_tagged ? tag : 0);
  }

  void open_object(Words& words) {
    words.accept("group");
    const string_view kind = words.take();
    object_ = &config.objects[words.take()];
    object_->kind = kind;
    if (!words.done()) object_->protocol = words.take();
    mode_ = Mode::Object;
  }

  bool in_object(Words& words, const Statement& line) {
    if (words.peek() == "nat") {
      // Other kinds of NAT have "source" there, or a number.
      const size_t mode = words.peek(1).starts_with('(') ? (words.peek(1).ends_with(')') ? 2 : 3) : 1;
      if (!is_among(words.peek(mode), "static dynamic")) return false;
      object_->nat = line;
    } else if (is_among(words.peek(), of_objects) &&
               (words.peek() != "service" || object_->kind == "service")) {
      if (is_among(words.peek(), "host subnet range fqdn service")) object_->members.clear();
      object_->members.push_back(line);
    } else if (words.peek() != "description") {
      return false;
    }
    return true;
  }

  /// The few lines of other blocks that matter.
  void in_block(Words& words, bool is_denied, const Statement& line) {
    if (is_denied) return;
    const string_view first = words.take();
    if (first == "class") class_ = words.peek();
    if (first == "inspect" && words.peek() == "icmp" && words.peek(1).empty())
      actions_.push_back({&Configuration::inspects_icmp, policy_,
                          is_among(class_, "inspection_default class-default"), line.source});
    if (first == "vpn-filter" && words.peek() == "value") config.vpn_filter = line.source;
    if (first == "enable" && block_ == "webvpn")
      config.remote_access = line.source, config.services.push_back(line);
    if (is_among(first, "police ips csc cxsc sfr drop drop-connection reset"))
      config.deep_filter = line.source;
    if (first != "set" || !words.accept("connection")) return;
    if (words.accept("decrement-ttl")) {
      if (class_ != "class-default") refuse("Clew lowers the TTL only for class-default");
      actions_.push_back({&Configuration::lowers_ttl, policy_, true, line.source});
    } else if (words.accept("advanced-options")) {
      if (words.peek().ends_with("state-bypass"))
        refuse("Clew does not model the bypass of connection state");
    } else if (words.peek().ends_with("-max")) {
      config.deep_filter = line.source;
    }
  }

  Import& import_;
  Mode mode_ = Mode::None;
  std::string interface_;
  Object* object_ = nullptr;
  std::vector<Statement>* endpoint_ = nullptr;
  string_view block_, class_, policy_;
  std::vector<Action> actions_;
  std::map<string_view, bool> applied_; ///< policy maps, and whether they are global
  std::vector<Statement> of_named_interfaces_;
};

} // namespace

size_t Configuration::interface(string_view wanted) const {
  for (size_t index = 0; index < interfaces.size(); ++index)
    if (const string_view own = interfaces[index].name;
        !own.empty() && std::ranges::equal(own, wanted, [](uint8_t a, uint8_t b) {
          return std::tolower(a) == std::tolower(b);
        }))
      return index;
  refuse_word(wanted, "the name of an interface");
}

const Object& Configuration::object(string_view wanted) const {
  const auto found = objects.find(wanted);
  if (found == objects.end()) refuse_word(wanted, "an object or a group that the file defines");
  return found->second;
}

Prefix Configuration::address(string_view word) const {
  const auto named = names.find(word);
  return prefix_in(named == names.end() ? word : named->second);
}

Configuration read_configuration(Import& import, const Text& text) {
  text.capture->unwrap(*text.section, starts_statement);
  Reader reader(import);
  reader.config.name = text.section->host.empty() ? std::filesystem::path(text.file_name()).stem().string()
                                                  : text.section->host;
  reader.config.source = text.source(text.section->lines[0]);
  bool is_whole = false;
  for (const Line& line : text.section->lines) {
    is_whole |= line.text.find(" Version ") == 3;
    if (line.text.find(" Version ") == 3)
      reader.config.has_old_nat = line.text.substr(12, 3) < "8.3" && std::isdigit(uint8_t(line.text[12]));
    const auto read = [&] { reader.read({line.text, text.source(line)}); };
    import.read(text.source(line), line.text, read);
  }
  return reader.take(is_whole);
}

} // namespace clew::net::asa
