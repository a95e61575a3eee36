#include "net/import/asa/stages.h"

#include "net/models/neighbours.h"

#include <algorithm>

namespace clew::net::asa {
namespace {

using Kind = Translation::Kind;

struct StaticRoute {
  Prefix prefix;
  std::optional<size_t> interface; ///< none for null0
  std::optional<Wide> gateway;
  unsigned distance = 0;
  bool is_tracked = false;
  Source source;
};

std::vector<StaticRoute> routes_of(const Context& context) {
  const Configuration& config = context.config;
  std::vector<StaticRoute> routes;
  for (size_t index = 0; index < config.interfaces.size(); ++index)
    for (const Prefix& own : config.interfaces[index].addresses)
      routes.push_back({own, index, {}, 0, false, config.interfaces[index].source});
  for (const Statement& line : config.routes) {
    context.read(line, [&](Words& words) {
      StaticRoute route{.distance = 1, .source = line.source};
      const bool is_v6 = words.accept("ipv6");
      words.take();
      if (!words.accept("null0 Null0")) route.interface = config.interface(words.take());
      const auto address = [&] { return words.accept("0") ? Prefix{} : config.address(words.take()); };
      route.prefix = address();
      if (!is_v6) route.prefix.length = length_of_mask(address().address);
      if (route.interface) {
        const Prefix gateway = address();
        if (gateway.address != 0 && gateway.width == route.prefix.width) route.gateway = gateway.address;
      }
      if (parse_number(words.peek())) route.distance = words.number(8);
      // Such a route is only for what comes out of a VPN and has no other.
      if (words.accept("tunneled"))
        return context.resolver.import.assume(line.source, "no packet takes a tunneled default route");
      route.is_tracked = words.accept("track") && !words.take().empty();
      words.finish();
      routes.push_back(route);
    });
  }
  std::erase_if(routes, [&](const StaticRoute& route) {
    const Interface* interface = route.interface ? &config.interfaces[*route.interface] : nullptr;
    return route.prefix.width != context.family.width || route.distance == 255 ||
           (interface && (interface->is_shut || interface->is_management_only ||
                          (interface->name.empty() && !interface->hardware.starts_with("BVI"))));
  });
  std::stable_sort(routes.begin(), routes.end(),
                   [](const auto& a, const auto& b) { return a.distance < b.distance; });
  return routes;
}

class Router {
public:
  explicit Router(const Context& context)
      : context_(context), config_(context.config), routes_(routes_of(context)) {}

  Routing code() {
    std::vector<Rule> chosen, checks;
    const Field& dst = context_.family.dst;
    for (size_t index = 0; index < config_.interfaces.size(); ++index) {
      if (config_.interfaces[index].name.empty()) continue;
      if (config_.interfaces[index].is_paired) {
        chosen.insert(chosen.begin(), {eq(in_interface, index + 1), assign(out_interface, index + 1)});
        continue;
      }
      const size_t routed = routed_interface(config_, index);
      const auto only = [&](const StaticRoute& route) {
        return route.interface == routed ? hop(route) : nullptr;
      };
      const bool may_know_more =
          config_.routing_protocol || config_.interfaces[routed].is_dynamic || config_.is_transparent;
      chosen.push_back({eq(out_interface, index + 1),
                        lookup(table(dst, only, routed),
                               may_know_more ? nullptr : lose("no route by the interface that NAT chose"))});
      if (!config_.interfaces[index].verifies_source || config_.routing_protocol) continue;
      const Code drop = fail("the source is not behind this interface"), pass = leave("verify");
      const auto verdict = [&](const StaticRoute& route) { return route.interface == routed ? pass : drop; };
      checks.push_back(
          {eq(in_interface, index + 1),
           scope("verify", lookup(table(context_.family.src, verdict, {}), may_know_more ? nullptr : drop))});
    }
    return {first_match(chosen, by_table()), first_match(checks)};
  }

private:
  Code hop(const StaticRoute& route) const {
    return address_to(context_.family, route.gateway ? Expr(*route.gateway) : Expr(context_.family.dst));
  }

  Code leave_by(size_t interface) const {
    std::vector<Code> members;
    for (size_t index = 0; index < config_.interfaces.size(); ++index)
      if (config_.interfaces[index].bridge_group != 0 && routed_interface(config_, index) == interface &&
          !config_.interfaces[index].is_shut)
        members.push_back(
            block({constrain(ne(in_interface, index + 1), "the destination is on the side that it came from"),
                   assign(out_interface, index + 1)}));
    if (members.empty()) return assign(out_interface, interface + 1);
    context_.resolver.import.assume(config_.interfaces[interface].source,
                                    "a host of a bridge group may be behind any of its members");
    return one_of(members);
  }

  /// The routes of least distance for each prefix, and those that take over when a tracked one fails.
  PrefixTable table(const Field& key, const std::function<Code(const StaticRoute&)>& action,
                    std::optional<size_t> only) const {
    std::map<std::pair<Wide, unsigned>, std::vector<const StaticRoute*>> by_prefix;
    for (const StaticRoute& route : routes_) {
      if (only && route.interface != only) continue;
      auto& rivals = by_prefix[{range_of(route.prefix).low, route.prefix.length}];
      if (rivals.empty() || rivals.back()->is_tracked || rivals.back()->distance == route.distance)
        rivals.push_back(&route);
    }
    PrefixTable rows{key};
    for (const auto& [prefix, rivals] : by_prefix) {
      std::vector<Code> arms;
      for (const StaticRoute* route : rivals) arms.push_back(action(*route));
      if (arms.size() > 1)
        context_.resolver.import.assume(rivals[0]->source,
                                        "any of several equal or tracked routes may be taken");
      rows.add(prefix.first, prefix.second, rows.actions.size(), rivals[0]->source);
      rows.actions.push_back(one_of(arms));
    }
    return rows;
  }

  Code by_table() const {
    Import& import = context_.resolver.import;
    std::vector<Code> any, dynamic;
    std::vector<Rule> bridged;
    for (size_t index = 0; index < config_.interfaces.size(); ++index) {
      const Interface& interface = config_.interfaces[index];
      if (interface.name.empty() || interface.is_shut || interface.is_management_only) continue;
      if (config_.is_transparent)
        bridged.push_back({eq(in_interface, index + 1), leave_by(routed_interface(config_, index))});
      if (interface.bridge_group != 0) continue;
      any.push_back(leave_by(index));
      if (!interface.is_dynamic) continue;
      dynamic.push_back(any.back());
      import.assume(interface.source,
                    "what has no route may leave by an interface that DHCP or PPPoE configures");
    }
    if (config_.is_transparent) return first_match(bridged);
    const auto take = [&](const StaticRoute& route) {
      return route.interface ? block({leave_by(*route.interface), hop(route)}) : fail("a route to null0");
    };
    Code known =
        lookup(table(context_.family.dst, take, {}), dynamic.empty() ? lose("no route") : one_of(dynamic));
    if (!config_.routing_protocol || any.empty()) return known;
    std::vector<Range> connected;
    for (const StaticRoute& route : routes_)
      if (route.distance == 0) connected.push_back(range_of(route.prefix));
    return branch(
        !within(context_.family.dst, connected) &&
            import.unknown(*config_.routing_protocol, "whether a routing protocol has learnt a route"),
        one_of(any), known);
  }

  const Context& context_;
  const Configuration& config_;
  std::vector<StaticRoute> routes_;
};

/// Maps the nth value of `from` to the nth of `to`, and those that are left over to any of `to`.
Code map_onto(const Field& field, const std::vector<Range>& from, const std::vector<Range>& to) {
  if (from == to || to.empty()) return {};
  std::vector<Rule> pieces;
  size_t next = 0;
  Wide target = to[0].low;
  for (const Range& range : from) {
    for (Wide low = range.low; next < to.size();) {
      const Wide span = std::min(range.high - low, to[next].high - target);
      pieces.push_back({within(field, Range{low, low + span}), shift(field, {low, low + span}, target)});
      target = target + span < to[next].high ? target + span + 1 : ++next < to.size() ? to[next].low : 0;
      if (low + span == range.high) break;
      low += span + 1;
    }
  }
  return first_match(pieces, choose(field, to));
}

Code map_onto(const Field& field, const Addresses& from, const Addresses& to) {
  const Family& family = family_of(field.width);
  if (to.has_unknown && to.of(family).empty() && from != to)
    return assign(field, symbolic(field.width, "dynamic address", field.notation));
  return map_onto(field, from.of(family), to.of(family));
}

Expr matches(const Context& context, const Translation& rule) {
  Resolver& resolver = context.resolver;
  return context.is_interface(in_interface, rule.in) && rule.service.holds(context.family) &&
         resolver.holds(rule.src, context.family.src, rule.source) &&
         resolver.holds(rule.dst, context.family.dst, rule.source);
}

Code new_source(const Context& context, const Translation& rule) {
  const Family& family = context.family;
  if (rule.kind == Kind::Refused) return fail("no global pool for this interface");
  if (rule.kind == Kind::Static)
    return block({map_onto(family.src, rule.src, rule.new_src),
                  map_onto(l4::src, rule.service.src, rule.new_service.src)});
  const std::vector<Range>& pool = rule.new_src.of(family);
  if (rule.src == rule.new_src) return {};
  const bool is_shared = pool.empty() || (pool.size() == 1 && pool[0].low == pool[0].high);
  return block({is_shared ? constrain(family.has_ports() || eq(family.proto, family.icmp), "PAT needs ports")
                          : nullptr,
                pool.empty() ? map_onto(family.src, rule.src, rule.new_src) : nullptr,
                context.connections.translate_source({pool})});
}

/// Drops a packet whose reply a rule would translate, if that rule did not translate the packet itself.
Code check_symmetry(const Context& context) {
  const Family& family = context.family;
  std::vector<Rule> checks;
  const Code drop = fail("the NAT rules for the two directions differ");
  for (const Translation& rule : context.translations) {
    if (rule.kind == Kind::OnlyDestination) continue;
    std::vector<Expr> same_rule;
    for (size_t other = 0; other < context.translations.size(); ++other)
      if (context.translations[other].rule == rule.rule) same_rule.push_back(eq(untranslated_by, other + 1));
    const bool is_identity =
        rule.src == rule.new_src && rule.service.src == rule.new_service.src && rule.kind != Kind::Refused;
    const Service ports{rule.service.protocol, rule.service.src, rule.new_service.dst};
    checks.push_back({context.is_interface(out_interface, rule.in) &&
                          context.is_interface(in_interface, rule.out) &&
                          (rule.out ? always() : ne(in_interface, out_interface)) &&
                          ports.holds(family, true) && within(family.dst, rule.src.of(family)) &&
                          within(family.src, rule.new_dst.value_or(rule.dst).of(family)),
                      is_identity ? nullptr : branch(!any_of(same_rule), drop), rule.source});
  }
  return first_match(checks);
}

} // namespace

size_t routed_interface(const Configuration& config, size_t interface) {
  const std::string bridge = "BVI" + std::to_string(config.interfaces[interface].bridge_group);
  for (size_t index = 0; index < config.interfaces.size(); ++index)
    if (config.interfaces[index].hardware == bridge) return index;
  return interface;
}

Expr Context::is_interface(const Field& field, std::optional<size_t> interface) const {
  if (!interface) return always();
  std::vector<Expr> tests;
  for (size_t index = 0; index < config.interfaces.size(); ++index)
    if (index == *interface || routed_interface(config, index) == *interface)
      tests.push_back(eq(field, index + 1));
  return any_of(tests);
}

Routing routing(const Context& context) { return Router(context).code(); }

Code translate_destination(const Context& context) {
  std::vector<Rule> rules;
  for (size_t index = 0; index < context.translations.size(); ++index) {
    const Translation& rule = context.translations[index];
    if (!rule.new_dst) continue;
    const bool chooses_exit =
        rule.out && !rule.follows_routes && !context.config.interfaces[*rule.out].hardware.starts_with("BVI");
    // With "any" as the mapped side, a rule does not apply on its real side.
    const Expr is_across = !rule.in && rule.out ? ne(in_interface, *rule.out + 1) : always();
    rules.push_back(
        {is_across && matches(context, rule),
         block({map_onto(context.family.dst, rule.dst, *rule.new_dst),
                map_onto(l4::dst, rule.service.dst, rule.new_service.dst), assign(untranslated_by, index + 1),
                chooses_exit ? assign(out_interface, *rule.out + 1) : nullptr}),
         rule.source});
  }
  return first_match(rules);
}

Code translate_source(const Context& context) {
  const Configuration& config = context.config;
  std::vector<Rule> rules;
  for (size_t index = 0; index < context.translations.size(); ++index) {
    const Translation& rule = context.translations[index];
    if (rule.kind == Kind::OnlyDestination) continue;
    rules.push_back({context.is_interface(out_interface, rule.out) &&
                         (rule.new_dst ? eq(untranslated_by, index + 1) : matches(context, rule)),
                     new_source(context, rule), rule.source});
  }
  const Code untranslated = fail("nat-control, and no NAT rule matches");
  for (size_t in = 0; in < config.interfaces.size() && config.requires_nat; ++in)
    for (size_t out = 0; out < config.interfaces.size(); ++out)
      if (config.interfaces[in].level() > config.interfaces[out].level())
        rules.push_back({eq(in_interface, in + 1) && eq(out_interface, out + 1), untranslated});
  return block({check_symmetry(context), first_match(rules)});
}

} // namespace clew::net::asa
