#include "net/import/ios/router.h"

#include "net/models/neighbours.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace clew::net::ios {

using Kind = NextHop::Kind;

std::optional<std::vector<AccessRule>> Router::rules_of(const std::string& name, size_t family) {
  const auto list = device_.lists[family].find(name);
  if (list == device_.lists[family].end()) return {};
  std::vector<AccessRule> rules = read_access_list(import_, device_, list->second, family_at(family));
  if (rules.empty()) return {};
  // Neighbour discovery is permitted before the implicit deny.
  if (family == 1) rules.push_back({ipv6().is_icmp(135) || ipv6().is_icmp(136), true});
  return rules;
}

Code Router::filter(const std::optional<Use>& use, size_t family) {
  if (!use) return {};
  const auto [known, is_new] = filters_[family].try_emplace(use->name);
  if (is_new)
    if (const auto rules = rules_of(use->name, family))
      known->second = access_list(*rules, "access list " + use->name);
  if (!known->second)
    import_.assume(use->source, "an access list that is not defined permits all, as in IOS");
  else
    import_.network.assume("access lists see the ports of every packet, as if none were a later fragment");
  return known->second ? at(use->source, known->second) : nullptr;
}

Code Router::source_check(const std::string& interface, const Layer::SourceCheck& check, size_t family) {
  const Routes& routes = device_.routes[family];
  const Family& ip = family_at(family);
  std::vector<bool> passes;
  for (const std::vector<NextHop>& hops : routes.lists)
    passes.push_back(std::ranges::any_of(hops, [&](const NextHop& hop) {
      return std::ranges::any_of(resolve(routes, ip, hop), [&](const NextHop& last) {
        return last.kind == Kind::Forward &&
               (check.is_strict ? last.interface == interface : !last.interface.starts_with("null"));
      });
    }));
  const auto exceptions = rules_of(check.exceptions, family);
  const Code refused = at(check.source, exceptions ? access_list(*exceptions, "the reverse-path check")
                                                   : fail("the reverse-path check drops its source"));
  // Only the routes that pass, and those within them, can change the outcome.
  PrefixTable table{ip.src, {refused, nullptr}};
  std::optional<Wide> covered;
  for (const PrefixTable::Row& row : routes.rows) {
    const bool is_good = passes[row.action] && (row.length != 0 || check.allows_default);
    if (is_good) covered = std::max(covered.value_or(0), row.prefix | wide_mask(ip.width - row.length));
    if (covered && row.prefix <= *covered) table.add(row.prefix, row.length, is_good ? 1 : 0);
  }
  return lookup(std::move(table), refused);
}

Code Router::proxy_arp(const std::string& interface) {
  Code refused = fail("it is for another station on the link");
  if (!device_.is_asked_by_proxy || !device_.interfaces[interface].has_proxy_arp) return refused;
  const Routes& routes = device_.routes[0];
  PrefixTable table{next_hop(ipv4()), {}, routes.rows};
  for (const std::vector<NextHop>& hops : routes.lists) {
    bool leads_elsewhere = false;
    for (const NextHop& hop : hops)
      for (const NextHop& last : resolve(routes, ipv4(), hop))
        leads_elsewhere |= last.kind == Kind::Forward && last.interface != interface;
    table.actions.push_back(leads_elsewhere ? nullptr : refused);
  }
  std::vector<Range> own;
  for (const auto& [name, other] : device_.interfaces)
    for (const auto& [prefix, source] : other.layers[0].addresses)
      own.push_back({prefix.address, prefix.address});
  return branch(exists(next_hop(ipv4())),
                branch(!within(next_hop(ipv4()), own), lookup(std::move(table), refused)), refused);
}

Code Router::if_permitted(const std::string& list, size_t family, const Code& action) {
  std::vector<Rule> rules;
  for (const AccessRule& rule : rules_of(list, family).value_or(std::vector<AccessRule>{{always(), true}}))
    rules.push_back({rule.condition, rule.permits ? action : nullptr, rule.source});
  return first_match(std::move(rules));
}

Code Router::route_map(const std::string& name, size_t family, const std::string& exit,
                       const std::function<Code(const Clause&)>& action) {
  std::vector<Code> steps;
  for (auto& [number, clause] : device_.route_maps.at(name)) {
    if (exit.empty() && !clause.exits.empty()) clause.unknown = "match interface", clause.exits.clear();
    if (clause.unknown)
      import_.network.not_understood(clause.source,
                                     *std::exchange(clause.unknown, {}) +
                                         ": not modelled in a route map that packets go through");
    if (!clause.exits.empty() && std::ranges::find(clause.exits, exit) == clause.exits.end()) continue;
    const Code matched = at(clause.source, block({clause.permits ? action(clause) : nullptr, leave("map")}));
    if (clause.lists.empty()) steps.push_back(matched);
    for (const std::string& list : clause.lists) steps.push_back(if_permitted(list, family, matched));
  }
  return scope("map", block(std::move(steps)));
}

Code Router::policy(const Use& use, size_t family) {
  if (!device_.route_maps.contains(use.name))
    return import_.assume(use.source,
                          "a route map that is not defined leaves packets to the table, as in IOS"),
           nullptr;
  // A next hop must be a neighbour. If none is, the table decides.
  return route_map(use.name, family, "", [&](const Clause& clause) -> Code {
    for (const NextHop& hop : clause.hops)
      for (const NextHop& last : resolve(device_.routes[family], family_at(family), hop))
        if (last.kind == Kind::Forward && last.gateway == hop.gateway &&
            !device_.interfaces[last.interface].is_down)
          return forward(last, family);
    return {};
  });
}

Code Router::entry(const std::string& interface) {
  std::vector<Rule> families;
  for (size_t family = 0; family < device_.routes.size(); ++family) {
    if (device_.routes[family].rows.empty()) continue;
    const Layer& layer = device_.interfaces[interface].layers[family];
    if (!layer.is_on() && device_.interfaces[interface].layers[1 - family].is_on()) {
      families.push_back({family_at(family).is(), fail("the interface does not run this version of IP")});
      continue;
    }
    const Code checks =
        block({filter(layer.filter_in, family),
               layer.source_check ? source_check(interface, *layer.source_check, family) : nullptr,
               family == 0 ? translate_arriving(interface) : nullptr,
               layer.policy ? policy(*layer.policy, family) : nullptr});
    if (checks) families.push_back({family_at(family).is(), checks});
  }
  return families.empty() ? nullptr : first_match(std::move(families));
}

Code Router::forward(const NextHop& hop, size_t family) {
  Code& code = hops_[family][hop];
  if (code) return code;
  if (hop.kind == Kind::Receive || hop.interface.starts_with("loopback"))
    return code = deliver("it is for the router itself");
  if (hop.kind == Kind::Drop || hop.interface.starts_with("null")) return code = fail("its route drops it");
  if (hop.kind == Kind::Unrouted) return code = lose("there is no route");
  if (hop.kind == Kind::Multicast) {
    import_.network.assume("routers forward no multicast");
    return code = fail("multicast routing is not modelled");
  }
  const Family& ip = family_at(family);
  const Layer& layer = device_.interfaces[hop.interface].layers[family];
  const Code size_check =
      layer.mtu ? at(layer.mtu->second, constrain(!ip.exceeds(layer.mtu->first) ||
                                                      (family == 0 ? masked(ip::flags, 0, 2) : never()),
                                                  "it exceeds the MTU and may not be fragmented"))
                : nullptr;
  const Code address = !hop.gateway && is_point_to_point(hop.interface)
                           ? forget_next_hop()
                           : address_to(ip, hop.gateway ? Expr(*hop.gateway) : Expr(ip.dst));
  return code = block({family == 1 ? require_routable(ip) : nullptr, decrement_ttl(ip.ttl),
                       family == 0 ? translate_leaving(hop.interface) : nullptr,
                       filter(layer.filter_out, family), size_check, address, exit_(hop.interface)});
}

Code Router::forward(const std::vector<NextHop>& hops, size_t family) {
  std::vector<Code> ways;
  for (const NextHop& hop : hops)
    for (const NextHop& last : resolve(device_.routes[family], family_at(family), hop))
      ways.push_back(forward(last, family));
  if (ways.size() > 1) import_.network.assume("where a route has several next hops, a packet takes them all");
  return ways.empty()       ? lose("its route has no next hop")
         : ways.size() == 1 ? ways[0]
                            : fork(std::move(ways));
}

Code Router::take_table() {
  const Code unrouted = lose("there is no route");
  std::vector<Rule> families;
  for (size_t family = 0; family < device_.routes.size(); ++family) {
    Routes& routes = device_.routes[family];
    if (routes.rows.empty()) continue;
    PrefixTable table{family_at(family).dst, std::vector<Code>(routes.lists.size())};
    for (const PrefixTable::Row& row : routes.rows)
      if (!table.actions[row.action]) table.actions[row.action] = forward(routes.lists[row.action], family);
    table.rows = std::move(routes.rows);
    families.push_back({family_at(family).is(), lookup(std::move(table), unrouted)});
  }
  return first_match(std::move(families), unrouted);
}

} // namespace clew::net::ios
