// What an ASA answers itself.
#include "net/import/asa/stages.h"

namespace clew::net::asa {
namespace {

using std::string_view;

/// Of one interface.
struct Services {
  std::vector<Rule> for_managing; ///< these come before a list for the control plane
  std::vector<Rule> others;
  bool filters_icmp = false;
};

void add_service(const Context& context, Words& words, Source source, std::map<size_t, Services>& offers) {
  const Family& family = context.family;
  const Configuration& config = context.config;
  Resolver& resolver = context.resolver;
  static const Code accept = deliver(), deny = fail("an icmp rule denies it");
  const auto port = [&](unsigned number, Range ports) {
    return eq(family.proto, number) && within(l4::dst, ports);
  };
  const bool is_v6 = words.accept("ipv6");
  const string_view command = words.take();
  Expr test = never();
  Code action = accept;
  if (command == "icmp" && is_among(words.peek(), "permit deny") && is_v6 == (family.width == 128)) {
    if (words.take() == "deny") action = deny;
    test = eq(family.proto, family.icmp) && resolver.holds(resolver.addresses_in(words), family.src, source);
    if (const auto type = icmp_type_next(words, family.icmp)) test = test && within(l4::src, *type);
    offers[config.interface(words.peek())].filters_icmp = true;
  } else if (is_among(command, "ssh telnet http") &&
             (parse_prefix(words.peek()) || words.peek() == "0" || config.names.contains(words.peek()))) {
    const unsigned number = command == "http" ? 443 : port_in(command);
    test = port(protocol::tcp, {number, number}) &&
           resolver.holds(resolver.addresses_in(words), family.src, source);
  } else if (command == "enable") {
    test = port(protocol::tcp, {443, 443}) || port(protocol::udp, {443, 443});
  } else if (command == "crypto" && words.accept("isakmp ikev1 ikev2") && words.accept("enable")) {
    test = port(protocol::udp, {500, 500}) || port(protocol::udp, {4500, 4500});
  } else if ((command == "dhcpd" && words.accept("enable")) ||
             (command == "snmp-server" && words.accept("host"))) {
    test = command == "dhcpd" ? port(protocol::udp, {67, 67}) : port(protocol::udp, {161, 161});
  } else {
    return;
  }
  for (size_t index = 0; index < config.interfaces.size(); ++index)
    if (!words.done() && config.interfaces[index].name == words.peek())
      (is_among(command, "icmp ssh telnet http") ? offers[index].for_managing : offers[index].others)
          .push_back({test, action, source});
}

} // namespace

Code to_box(const Context& context, const std::map<size_t, Code>& lists) {
  const Configuration& config = context.config;
  const Family& family = context.family;
  std::map<size_t, Services> offers;
  for (const Statement& line : config.services)
    context.read(line, [&](Words& words) { add_service(context, words, line.source, offers); });
  std::vector<Rule> rules;
  for (size_t in = 0; in < config.interfaces.size(); ++in) {
    if (config.interfaces[in].name.empty()) continue;
    Services& own = offers[in];
    if (!own.filters_icmp) own.for_managing.push_back({eq(family.proto, family.icmp), deliver()});
    const size_t routed = routed_interface(config, in);
    rules.push_back(
        {eq(in_interface, in + 1) && context.resolver.holds(context.resolver.of_interface(routed), family.dst,
                                                            config.interfaces[routed].source),
         block({first_match(own.for_managing), lists.contains(in) ? scope("access", lists.at(in)) : nullptr,
                first_match(own.others, fail("the ASA offers no such service here"))})});
  }
  return first_match(rules);
}

} // namespace clew::net::asa
