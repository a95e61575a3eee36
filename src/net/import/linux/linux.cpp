// A packet's way through the kernel: netfilter's hooks, connection tracking and routing.
#include "net/import/linux/linux.h"

#include "net/import/linux/netfilter.h"
#include "net/models/forwarding.h"
#include "net/models/neighbours.h"

#include <algorithm>
#include <filesystem>

namespace clew::net {
namespace kernel {
namespace {

using std::string_view;

class Pipeline {
public:
  Pipeline(const Context& context, PortId local_port)
      : context_(context), host_(context.host), family_(context.family), netfilter_(context),
        connections_(connections_of(family_)), local_port_(local_port),
        tracks_(netfilter_.mentions("state --ct CONNMARK connmark SNAT DNAT MASQUERADE REDIRECT NETMAP")),
        route_(route(context)) {
    if (tracks_)
      context.import.assume({}, "a Linux host knows only the connections that earlier packets of the query "
                                "opened, so no packet is RELATED");
  }

  /// For a packet whose `in_interface` is set.
  Code arriving() {
    const bool looks_back = netfilter_.mentions("rpfilter");
    return block({begin(), family_.width == 32 ? nullptr : constrain(!is_martian(), "a martian address"),
                  looks_back ? route_back(context_, {.has_transport = false}) : nullptr,
                  before_routing("PREROUTING"), source_checks(), route_, broadcast_source_check(),
                  reverse_path_filter(),
                  branch(eq(out_interface, Host::loopback + 1), to_host(), forward())});
  }

  Code from_host() {
    const Code loop_back =
        block({assign(in_interface, Host::loopback + 1), assign(out_interface, 0), hook("raw", "PREROUTING"),
               hook("mangle", "PREROUTING"), filters("INPUT"), finish(), send(local_port_)});
    // The route is chosen again in case the tables changed the mark or the destination.
    return block({assign(in_interface, 0), begin(), forget_next_hop(), route_, before_routing("OUTPUT"),
                  forget_next_hop(), route_, hook("filter", "OUTPUT"), hook("security", "OUTPUT"),
                  leave_by(loop_back)});
  }

private:
  Code hook(string_view table, string_view chain) { return netfilter_.hook(table, chain); }
  Code filters(string_view chain) {
    return block({hook("mangle", chain), hook("filter", chain), hook("security", chain)});
  }

  Code begin() const {
    if (!host_.knows_addresses)
      context_.import.assume({}, "any destination may be an address of " + host_.name +
                                     ", for want of `ip addr`");
    return block({assign(out_interface, 0), assign(mark, 0), assign(connection_mark, 0),
                  assign(state, Invalid), assign(translations, 0),
                  assign(is_for_host, host_.knows_addresses ? never() : symbolic(1, "is_for_host")),
                  assign(is_known_, 0), assign(is_from_host, eq(in_interface, 0))});
  }

  Code finish() const {
    return block({discard({in_interface, out_interface, return_interface, mark, is_for_host, path_mtu,
                           is_after_routing, is_known_}),
                  connections_.finish()});
  }

  Expr has_flags(std::initializer_list<unsigned> combinations) const {
    std::vector<Expr> tests;
    for (const unsigned flags : combinations) tests.push_back(masked(tcp::flags, flags, 0x37));
    return any_of(tests);
  }

  /// Gives the packet its state. The note `state` of a connection becomes Established with the first reply.
  Code track() const {
    using namespace tcp;
    const Expr is_tcp = eq(family_.proto, protocol::tcp), is_icmp = eq(family_.proto, family_.icmp);
    const Expr opens_tcp = has_flags({syn, syn | urg, acknowledges, acknowledges | urg});
    const Expr continues_tcp = has_flags(
        {syn | acknowledges, rst, rst | acknowledges, fin | acknowledges, fin | acknowledges | urg});
    const bool is_v4 = family_.width == 32;
    const Expr asks = within(icmp::type, is_v4 ? std::vector<Range>{{8, 8}, {13, 13}, {15, 15}, {17, 17}}
                                               : std::vector<Range>{{128, 128}, {139, 139}});
    const Expr is_discovery =
        is_v4 ? never() : is_icmp && within(icmp::type, {{130, 136}, {143, 143}, {151, 152}});
    const Code known =
        block({assign(is_known_, 1), branch(connections_.is_reply(), assign(state, Established))});
    const Code unknown = branch(!((is_tcp && !opens_tcp) || (is_icmp && !asks)), assign(state, New));
    return first_match({{eq(state, Untracked) || (is_tcp && !opens_tcp && !continues_tcp), nullptr},
                        {is_discovery, assign(state, Untracked)}},
                       connections_.find(known, unknown));
  }

  Code translate(string_view chain, bool source) {
    if (!tracks_) return {};
    return first_match({{is_known_, source ? connections_.restore_source()
                                           : block({connections_.restore_destination(), restored_host()})},
                        {eq(state, New), block({assign(is_after_routing, source), hook("nat", chain)})}});
  }

  /// A reply goes to whoever opened the connection.
  Code restored_host() const { return branch(connections_.is_reply(), assign(is_for_host, is_from_host)); }

  Code before_routing(string_view chain) {
    return block(
        {hook("raw", chain), tracks_ ? track() : nullptr, hook("mangle", chain), translate(chain, false)});
  }

  Code confirm() const {
    return tracks_
               ? first_match({{is_known_, connections_.update()}, {eq(state, New), connections_.record()}})
               : nullptr;
  }

  Expr is_martian() const {
    const Range loopback = host_.addresses(family_)[0];
    return family_.is_multicast(family_.src) ||
           ((within(family_.src, loopback) || within(family_.dst, loopback)) && !is_set("route_localnet"));
  }

  Code source_checks() const {
    if (family_.width != 32) return {};
    const Expr is_everyone = eq(ip::dst, 0xffffffff);
    return block({constrain(!(is_martian() || eq(ip::src, 0xffffffff) || eq(ip::dst, 0) ||
                              (eq(ip::src, 0) && !is_everyone && !family_.is_multicast(ip::dst))),
                            "a martian address"),
                  constrain(!within(ip::src, host_.addresses(family_)) || is_set("accept_local"),
                            "the source is an address of this host")});
  }

  /// The name that sysctl gives to a setting of an interface.
  std::optional<unsigned> setting(std::string interface, string_view name) const {
    std::replace(interface.begin(), interface.end(), '.', '/');
    return host_.setting("net." + family_.name + ".conf." + interface + '.' + std::string(name));
  }

  /// Whether a setting is on for all interfaces, or for the one that the packet came in by.
  Expr is_set(string_view name, unsigned by_default = 0) const {
    std::vector<Expr> tests;
    for (size_t index = 1; index < host_.interfaces.size(); ++index)
      if (setting("all", name).value_or(by_default) != 0 ||
          setting(host_.interfaces[index].name, name).value_or(by_default) != 0)
        tests.push_back(eq(in_interface, index + 1));
    return any_of(tests);
  }

  /// Whether someone has added a rule, or a `local` route that no address accounts for.
  bool has_custom_routing() const {
    constexpr size_t built_in_rules = 3;
    const auto is_own = [&](const KernelRoute& route) {
      return route.prefix.address >> 24 == 127 ||
             std::ranges::any_of(host_.interfaces, [&](const auto& each) {
               return std::ranges::any_of(each.addresses, [&](const Prefix& own) {
                 return own.address == route.prefix.address && route.prefix.length == 32;
               });
             });
    };
    for (const auto& [table, routes] : context_.stack.routes)
      for (const KernelRoute& route : routes)
        if (route.type == "local" && !is_own(route)) return true;
    return context_.stack.rules.size() > built_in_rules;
  }

  /// The kernel notices a subnet's broadcast address only when it has a reason to look the source up.
  Code broadcast_source_check() const {
    if (family_.width != 32) return {};
    const Expr may_redirect = eq(in_interface, out_interface) && is_set("send_redirects", 1);
    const Expr is_looked_up =
        is_set("rp_filter") || may_redirect || (has_custom_routing() ? !is_set("accept_local") : never());
    return branch(within(ip::src, host_.broadcasts(family_)), constrain(!is_looked_up, "a martian address"));
  }

  Code reverse_path_filter() const {
    std::vector<Rule> checks;
    const Code drop = fail("the reverse path filter");
    for (size_t index = 1; index < host_.interfaces.size(); ++index) {
      const unsigned mode = std::max(setting("all", "rp_filter").value_or(0),
                                     setting(host_.interfaces[index].name, "rp_filter").value_or(0));
      if (mode != 0)
        checks.push_back({eq(in_interface, index + 1) &&
                              (mode == 1 ? ne(return_interface, index + 1) : eq(return_interface, 0)),
                          drop});
    }
    if (checks.empty()) return {};
    const Code back = branch(is_set("src_valid_mark"), route_back(context_, {true, true}),
                             route_back(context_, {false, true}));
    return branch(ne(family_.src, 0), block({back, first_match(checks)}));
  }

  Code to_host() {
    return block({assign(out_interface, 0), filters("INPUT"), translate("INPUT", true), confirm(), finish(),
                  send(local_port_)});
  }

  Expr forwards() const {
    std::optional<unsigned> all = setting("all", "forwarding");
    if (family_.width == 32 && !all) all = host_.setting("net.ipv4.ip_forward");
    if (!all)
      context_.import.assume({}, "a Linux host forwards packets and has no reverse path filter, unless its "
                                 "sysctl output says otherwise");
    std::vector<Expr> allowed;
    for (size_t index = 1; index < host_.interfaces.size(); ++index) {
      const std::optional<unsigned> own =
          family_.width == 32 ? setting(host_.interfaces[index].name, "forwarding") : std::nullopt;
      if (own.value_or(all.value_or(1)) != 0) allowed.push_back(eq(in_interface, index + 1));
    }
    return any_of(allowed);
  }

  Code forward() {
    const bool is_v4 = family_.width == 32;
    const Expr may_be_split = is_v4 ? masked(ip::flags, 0, 2) : never();
    return block({constrain(forwards(), "forwarding is off"),
                  is_v4 ? nullptr : branch(ne(in_interface, out_interface), require_routable(family_)),
                  decrement_ttl(family_.ttl),
                  constrain(may_be_split || le(family_.length, path_mtu),
                            "the packet exceeds the MTU and may not be split"),
                  filters("FORWARD"), leave_by({})});
  }

  Code leave_by(Code loop_back) {
    std::vector<Rule> exits;
    for (size_t index = 1; index < host_.interfaces.size(); ++index)
      exits.push_back({eq(out_interface, index + 1), block({finish(), send(host_.interfaces[index].port)})});
    return block({hook("mangle", "POSTROUTING"), translate("POSTROUTING", true),
                  hook("rawpost", "POSTROUTING"), confirm(),
                  first_match(std::move(exits), std::move(loop_back))});
  }

  const Context& context_;
  const Host& host_;
  const Family& family_;
  Netfilter netfilter_;
  Connections connections_;
  const Field is_known_ = local("_is_known", 1);
  PortId local_port_;
  bool tracks_;
  Code route_;
};

/// What is at the prompt, or before the first word of the file's name that tells its format, or the folder.
std::string host_name(const Text& text) {
  if (!text.section->host.empty()) return text.section->host;
  const std::filesystem::path path = std::filesystem::absolute(text.capture->path()).lexically_normal();
  const string_view file = text.file_name();
  for (const string_view word : split(file, "-_. ")) {
    if (!is_among(word, "ip ip4 ip6 iptables ip6tables ipset sysctl route routes route6 addr address "
                        "addresses rule rules rule6 v4 v6"))
      continue;
    const size_t at = word.data() - file.data();
    return at == 0 ? path.parent_path().filename().string() : std::string(file.substr(0, at - 1));
  }
  return path.stem();
}

/// Without a list of interfaces, they are those that the rules name. Sets that rules fill are not known.
void learn_from_rules(Host& host) {
  for (const Stack& stack : host.stacks) {
    for (const auto& [table, chains] : stack.tables) {
      for (const auto& [name, chain] : chains) {
        for (const Statement& rule : chain.rules) {
          for (Words words(rule.text); !words.done();) {
            const string_view option = words.take();
            words.accept("!");
            if (is_among(option, "--add-set --del-set")) host.sets[words.peek()].is_known = false;
            if (!host.lists_interfaces && is_among(option, "-i -o --in-interface --out-interface") &&
                !words.done())
              host.interface(words.peek());
          }
        }
      }
    }
  }
  if (!host.lists_interfaces && host.stacks[0].routes.empty() && host.stacks[1].routes.empty())
    host.interface("other");
}

/// `ip addr` shows the number of a VLAN only in its usual names, eth0.7 and vlan7.
unsigned vlan_of(const Interface& interface) {
  const size_t digits = interface.name.find_last_not_of("0123456789") + 1;
  const string_view stem = string_view(interface.name).substr(0, digits);
  const Wide number = parse_number(string_view(interface.name).substr(digits)).value_or(0);
  return !interface.parent.empty() && (stem.ends_with('.') || stem.ends_with("vlan")) && number < 4095
             ? unsigned(number)
             : 0;
}

void build(Import& import, Host& host) {
  Network& network = import.network;
  learn_from_rules(host);
  for (const auto& [name, value] : host.settings)
    if (value != 0 && (name.ends_with(".proxy_arp") || name.ends_with(".proxy_ndp")))
      import.assume(host.source,
                    "a Linux host answers for no other station, though its sysctl output says so");
  const BoxId box = import.new_box(host.source, host.name, "linux");
  for (size_t index = 1; index < host.interfaces.size(); ++index)
    host.interfaces[index].port = network.port(box, host.interfaces[index].name);
  const PortId local_port = network.port(box, "local");

  std::vector<Rule> arriving, from_host;
  std::vector<Expr> is_next_hop;
  const auto is_described = [&](const Family& family) {
    return !host.stack(family).routes.empty() || !host.stack(family).tables.empty();
  };
  for (const Family* family : {&ipv4(), &ipv6()}) {
    if (!is_described(*family) && (family == &ipv6() || is_described(ipv6()))) continue;
    const Context context{import, host, *family, host.stack(*family)};
    Pipeline pipeline(context, local_port);
    arriving.push_back({family->is(), pipeline.arriving()});
    from_host.push_back({family->is(), pipeline.from_host()});
    is_next_hop.push_back(host.knows_addresses ? is_addressed(*family, host.addresses(*family)) : always());
  }
  const Code unrouted = lose("no routes or rules were given for this kind of packet");
  const Code kernel = block({constrain(!has_next_hop() || any_of(is_next_hop), "for another station"),
                             forget_next_hop(), first_match(arriving, unrouted)});
  network.ports[local_port].input = first_match(from_host, unrouted);

  const auto port_of = [&](const std::string& name) { return network.find_port(host.name + ':' + name); };
  for (size_t index = 1; index < host.interfaces.size(); ++index) {
    const Interface& interface = host.interfaces[index];
    Port& port = network.ports[interface.port];
    if (!interface.is_up) {
      port.input = port.output = at(interface.source, fail("the interface is down"));
      continue;
    }
    const unsigned tag = vlan_of(interface);
    if (const auto parent = port_of(interface.parent); parent && tag)
      import.carried.push_back({interface.port, *parent, tag});
    if (const auto master = port_of(interface.master)) {
      const std::optional<Wide> mac = host.interfaces[host.interface(interface.master)].mac;
      const Expr has_its_mac =
          mac ? eq(eth::dst, *mac)
              : import.unknown(interface.source, "whether a frame is for a bridge with no MAC address");
      if (!interface.is_bonded)
        import.assume(
            interface.source,
            "a Linux master interface is a bridge that floods, and bridged frames pass no iptables rules");
      import.carried.push_back({*master, interface.port, 0,
                                interface.is_bonded ? std::nullopt
                                                    : std::optional((has_next_hop() && any_of(is_next_hop)) ||
                                                                    (!has_next_hop() && has_its_mac))});
      port.output = tag ? assign(vlan, tag) : nullptr;
      continue;
    }
    const string_view kind =
        string_view(interface.name).substr(0, interface.name.find_first_of("0123456789"));
    const bool has_one_peer =
        host.lists_interfaces ? interface.has_one_peer : is_among(kind, "tun wg ppp gre sit vti");
    const Code to_peer = has_one_peer ? forget_next_hop() : nullptr;
    port.input = block({constrain(eq(vlan, 0) || eq(vlan, tag), "the port does not carry this VLAN"), to_peer,
                        assign(in_interface, index + 1), kernel});
    port.output =
        block({assign(vlan, tag), to_peer, interface.mac ? assign(eth::src, *interface.mac) : nullptr});
  }
}

} // namespace
} // namespace kernel

bool is_linux(const Text& text) {
  // Cisco's `show ipv6 cef` also has prefixes on lines of their own, but other words below them.
  if (const std::vector<Line>& lines = text.section->lines; lines.size() > 1) {
    const Words below(lines[1].text);
    if (is_among(below.peek(), "no attached receive discard") ||
        (below.peek() == "nexthop" && parse_ipv6(below.peek(1))))
      return false;
  }
  return kernel::is_output(*text.section);
}

void import_linux(Import& import, const std::vector<Text>& texts) {
  std::map<std::string, std::vector<Text>> by_host;
  for (const Text& text : texts) by_host[kernel::host_name(text)].push_back(text);
  for (const auto& [name, outputs] : by_host) {
    kernel::Host host{name, outputs[0].source(outputs[0].section->lines[0])};
    kernel::read_outputs(import, host, outputs);
    kernel::build(import, host);
  }
}

} // namespace clew::net
