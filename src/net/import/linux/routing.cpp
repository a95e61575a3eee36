// Policy rules and route tables as code.
#include "net/import/linux/host.h"
#include "net/import/linux/netfilter.h"
#include "net/models/neighbours.h"

#include <algorithm>

namespace clew::net::kernel {
namespace {

/// Looking back, IPv6 prefers among equal routes the one by which the packet came.
std::vector<KernelRoute> with_equals_joined(const std::vector<KernelRoute>& routes) {
  std::vector<KernelRoute> joined;
  std::map<std::tuple<Wide, unsigned, unsigned>, size_t> places;
  for (const KernelRoute& route : routes) {
    const auto [place, is_new] =
        places.try_emplace({route.prefix.address, route.prefix.length, route.metric}, joined.size());
    if (is_new)
      joined.push_back(route);
    else
      std::ranges::copy(route.hops, std::back_inserter(joined[place->second].hops));
  }
  return joined;
}

class Router {
public:
  Router(const Context& context, bool is_back, RuleKeys keys)
      : context_(context), host_(context.host), family_(context.family), is_back_(is_back), keys_(keys),
        from_(is_back ? family_.dst : family_.src), to_(is_back ? family_.src : family_.dst),
        result_(is_back ? return_interface : out_interface) {}

  Code code() {
    std::vector<Code> steps;
    for (const Statement& rule : context_.stack.rules)
      context_.import.read(rule.source, rule.text, [&] { steps.push_back(policy_rule(rule)); });
    if (context_.stack.rules.empty()) {
      steps = {table("local", -1), table("main", -1), table("default", -1)};
      for (const auto& [name, routes] : context_.stack.routes)
        if (!is_among(name, "local main default"))
          context_.import.assume(routes[0].source,
                                 host_.name + " uses only its main route table, for want of `ip rule`");
    }
    steps.push_back(dead_end(lose("no route")));
    return scope("route", block({on_own_link(), block(steps)}));
  }

private:
  Code dead_end(Code end) const {
    return is_back_ ? block({assign(result_, 0), leave("route")}) : std::move(end);
  }

  Code by(const NextHop& hop, unsigned mtu) const {
    const Code chosen = assign(result_, hop.interface + 1);
    if (is_back_ || hop.interface == Host::loopback) return block({chosen, leave("route")});
    mtu = std::max(std::min(mtu, host_.interfaces[hop.interface].mtu), family_.uncounted_bytes);
    return block({chosen, assign(path_mtu, mtu - family_.uncounted_bytes),
                  hop.is_named ? address_to(family_, hop.gateway ? Expr(*hop.gateway) : Expr(to_)) : nullptr,
                  leave("route")});
  }

  /// Each link has all link-local addresses, so one of them is on the link that the packet came by.
  Code on_own_link() const {
    if (family_.width == 32) return {};
    std::vector<Rule> links;
    for (size_t index = 1; index < host_.interfaces.size(); ++index)
      links.push_back({eq(in_interface, index + 1), by({index}, 65535)});
    const Expr is_own = is_back_ ? never() : context_.is_own(to_, {});
    return branch(in_prefix(to_, Wide{0xfe80} << 112, 64) && !is_own, first_match(links));
  }

  Code action(const KernelRoute& route) const {
    if (route.type == "throw") return {};
    if (is_among(route.type, "local broadcast anycast multicast")) return by({}, 0);
    if (route.type != "unicast") return dead_end(fail("a route of type " + std::string(route.type)));
    if (route.hops.empty()) return dead_end(lose("the route has no next hop"));
    std::vector<Code> arms;
    std::vector<Rule> arrived_by;
    for (const NextHop& hop : route.hops) {
      const bool is_usable = hop.interface != Host::loopback && host_.interfaces[hop.interface].is_up;
      arms.push_back(is_usable ? by(hop, route.mtu)
                               : dead_end(lose("the route's interface is down or the loopback")));
      arrived_by.push_back({eq(in_interface, hop.interface + 1), arms.back()});
    }
    if (is_back_) return first_match(arrived_by, arms[0]);
    if (arms.size() > 1)
      context_.import.assume(route.source, "a multipath route may take any of its next hops");
    return one_of(arms);
  }

  /// Routes of at most `suppressed` bits count as none.
  Code table(std::string_view name, int suppressed) const {
    std::vector<KernelRoute> derived;
    const auto given = context_.stack.routes.find(name);
    const bool is_given = given != context_.stack.routes.end();
    if (name == "main" && !is_given) derived = connected_routes();
    const bool joins = is_back_ && family_.width != 32;
    if (joins) derived = with_equals_joined(is_given ? given->second : derived);
    std::vector<const KernelRoute*> routes;
    for (const KernelRoute& route : is_given && !joins ? given->second : derived) routes.push_back(&route);
    std::stable_sort(routes.begin(), routes.end(),
                     [](const auto* a, const auto* b) { return a->metric < b->metric; });

    PrefixTable rows{to_, {nullptr}};
    std::map<std::tuple<std::string_view, std::vector<NextHop>, unsigned>, uint32_t> actions;
    for (const KernelRoute* route : routes) {
      const auto [known, is_new] =
          actions.try_emplace({route->type, route->hops, route->mtu}, rows.actions.size());
      if (is_new) rows.actions.push_back(action(*route));
      rows.add(route->prefix.address, route->prefix.length,
               int(route->prefix.length) <= suppressed ? 0 : known->second, route->source);
    }
    if (name == "local") {
      const Expr is_own = is_back_ ? within(to_, host_.addresses(family_)) : context_.is_own(to_, {});
      return branch(is_own || within(to_, host_.broadcasts(family_)) || family_.is_multicast(to_), by({}, 0),
                    lookup(std::move(rows)));
    }
    return lookup(std::move(rows), name == "main" && !is_given ? anywhere() : nullptr);
  }

  std::vector<KernelRoute> connected_routes() const {
    std::vector<KernelRoute> routes;
    for (size_t index = 1; index < host_.interfaces.size(); ++index)
      for (const Prefix& own : host_.interfaces[index].addresses)
        if (own.width == family_.width && host_.interfaces[index].is_up)
          routes.push_back({.prefix = own, .hops = {{index}}, .source = host_.interfaces[index].source});
    return routes;
  }

  Code anywhere() const {
    context_.import.assume({}, host_.name + " may route an " + family_.name +
                                   " packet by any interface, for want of `ip route`");
    std::vector<Code> arms;
    for (size_t index = 1; index < host_.interfaces.size(); ++index)
      if (host_.interfaces[index].is_up && host_.interfaces[index].master.empty())
        arms.push_back(by({index, {}, false}, 65535));
    return one_of(arms);
  }

  Expr selector(std::string_view name, Words& words, Source source) const {
    if (name == "from" || name == "to") {
      if (words.accept("all")) return always();
      const Prefix prefix = prefix_in(words.take());
      if (prefix.width != family_.width) refuse("the rules are of both families");
      return within(name == "from" ? from_ : to_, range_of(prefix));
    }
    if (name == "fwmark") {
      const Marking wanted = marking_in(words.take());
      return masked(keys_.has_mark ? mark : sized(0, 32), wanted.value, wanted.mask);
    }
    if (name == "iif" || name == "oif") {
      const Expr is_it = context_.is_interface(is_back_ ? out_interface : in_interface, words.peek());
      const bool is_loopback = words.take() == "lo";
      words.accept("[detached]");
      // Only a socket that is bound to an interface has one to leave by before it is routed.
      return name == "oif" ? never() : is_loopback && !is_back_ ? is_it || eq(in_interface, 0) : is_it;
    }
    if (!keys_.has_transport && is_among(name, "ipproto sport dport")) return words.take(), never();
    if (name == "ipproto") return eq(family_.proto, protocol_in(words.take()));
    if (name == "sport" || name == "dport")
      return family_.has_ports() &&
             within((name == "sport") != is_back_ ? l4::src : l4::dst, ports_in(words.take(), '-'));
    if (name == "tos") return masked(family_.tos, words.number(8), family_.width == 32 ? 0x1c : 0xfc);
    if (name != "uidrange") refuse_word(name, "a part of rules that Clew models");
    // A forwarded packet counts as root's.
    const Expr is_root = words.take().starts_with("0-") ? always() : never();
    return (eq(in_interface, 0) && context_.import.unknown(source, "which user sent a packet")) ||
           (ne(in_interface, 0) && is_root);
  }

  Code policy_rule(const Statement& rule) {
    Words words(rule.text);
    words.take();
    const bool is_negated = words.accept("not");
    std::vector<Expr> tests;
    std::string_view name;
    int suppressed = -1;
    Code verdict;
    while (!words.done()) {
      if (words.accept("lookup table"))
        name = words.take();
      else if (words.accept("suppress_prefixlength"))
        suppressed = int(words.number(8));
      else if (words.accept("proto realms"))
        words.take();
      else if (words.accept("blackhole unreachable prohibit"))
        verdict = dead_end(fail("a routing rule refuses it"));
      else if (!words.accept("nop"))
        tests.push_back(selector(words.take(), words, rule.source));
    }
    if (!name.empty()) {
      if (!is_among(name, "local main default") && !context_.stack.routes.contains(name) &&
          !context_.stack.has_all_tables)
        refuse("no file has the routes of this table; save `ip route show table all`");
      const auto [known, is_new] = tables_.try_emplace({name, suppressed});
      if (is_new) known->second = table(name, suppressed);
      verdict = known->second;
    }
    return first_match({{is_negated ? !all_of(tests) : all_of(tests), verdict, rule.source}});
  }

  const Context& context_;
  const Host& host_;
  const Family& family_;
  bool is_back_;
  RuleKeys keys_;
  const Field &from_, &to_, &result_;
  std::map<std::pair<std::string_view, int>, Code> tables_; ///< which many rules may name
};

} // namespace

Code route(const Context& context) { return Router(context, false, {true, true}).code(); }
Code route_back(const Context& context, RuleKeys keys) { return Router(context, true, keys).code(); }

} // namespace clew::net::kernel
