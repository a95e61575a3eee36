// NAT between the interfaces that are marked as inside and as outside.
#include "net/import/ios/router.h"
#include "net/models/connections.h"

#include <algorithm>
#include <utility>

namespace clew::net::ios {
namespace {

const Field is_from_inside = local("_is_from_inside", 1);
/// The addresses that a pool has lent whole, by the real one and by the mapped one.
constexpr std::string_view by_real = "nat.real", by_mapped = "nat.mapped";

Connections connections() { return {ipv4(), "nat"}; }

Wide read_address(Words& words) {
  const std::optional<Wide> address = parse_ipv4(words.peek());
  if (!address) refuse_word(words.take(), "an IPv4 address");
  return words.take(), *address;
}

void read_pool(Words& words, Source source, Device& device) {
  const std::string name(words.take());
  const Wide low = read_address(words), high = read_address(words);
  if (low > high) refuse("the pool ends before it starts");
  const bool has_mask = words.accept("netmask");
  if (!has_mask) words.expect("prefix-length");
  const unsigned length =
      has_mask ? length_of_mask(read_address(words)) : std::min<unsigned>(words.number(6), 32);
  if (words.accept("type")) words.expect("rotary");
  if (words.accept("add-route")) device.statics.push_back({{low, length}, {NextHop::Kind::Drop}, 1, source});
  words.finish();
  device.pools[name] = {low, high};
}

/// Returns the length of the two prefixes.
unsigned read_static(Words& words, Translation& rule) {
  const bool is_network = words.accept("network");
  if (is_among(words.peek(), "tcp udp")) rule.protocol = protocol_in(words.take());
  Prefix real{read_address(words), 32}, mapped = real;
  if (rule.protocol) rule.real_port = words.number(16);
  if (words.accept("interface"))
    rule.interface = read_interface_name(words);
  else
    mapped.address = read_address(words);
  if (rule.protocol) rule.mapped_port = words.number(16);
  if (is_network)
    real.length = mapped.length = words.peek().starts_with('/')
                                      ? prefix_in("0.0.0.0" + std::string(words.take())).length
                                      : length_of_mask(read_address(words));
  rule.real = range_of(real);
  if (rule.interface.empty()) rule.mapped = range_of(mapped);
  return real.length;
}

void read_dynamic(Words& words, Translation& rule) {
  const bool has_list = words.peek() == "list";
  words.expect("static list route-map");
  if (!rule.is_of_inside) refuse("Clew translates outside sources only statically");
  (has_list ? rule.list : rule.route_map) = words.take();
  if (words.accept("pool")) return void(rule.pool = words.take());
  words.expect(rule.is_rotary ? "pool" : "pool interface");
  rule.interface = read_interface_name(words);
  rule.overloads = true;
}

/// A DHCP client's address shows in the ARP table.
std::optional<Range> address_of(const Device& device, const std::string& name) {
  const auto found = device.interfaces.find(name);
  if (found == device.interfaces.end()) refuse_word(name, "an interface that the file defines");
  const Layer& layer = found->second.layers[0];
  if (layer.primary) return range_of({layer.addresses[*layer.primary].first.address, 32});
  for (const Neighbour& each : device.neighbours)
    if (each.is_own && each.interface == name) return Range{each.address, each.address};
  return {};
}

void look_up_names(const Device& device, Translation& rule) {
  if (!rule.list.empty() && !device.lists[0].contains(rule.list))
    refuse_word(rule.list, "an access list that the file defines");
  if (!rule.route_map.empty() && !device.route_maps.contains(rule.route_map))
    refuse_word(rule.route_map, "a route map that the file defines");
  if (!rule.interface.empty()) rule.mapped = address_of(device, rule.interface);
  if (rule.pool.empty()) return;
  if (!device.pools.contains(rule.pool)) refuse_word(rule.pool, "a pool that the file defines");
  rule.mapped = device.pools.at(rule.pool);
}

Code to_unknown_address() { return assign(ip::src, symbolic(32, "dynamic address", Notation::Ipv4)); }

Expr has_port(const Translation& rule, const Field& port, unsigned number) {
  return rule.protocol ? eq(ip::proto, *rule.protocol) && eq(port, number) : always();
}

/// For a static translation.
Rule map_source(const Translation& rule, Code then) {
  const Range real = rule.real.value_or(Range{});
  return {within(ip::src, real) && has_port(rule, l4::src, rule.real_port),
          block({rule.mapped ? shift(ip::src, real, rule.mapped->low) : to_unknown_address(),
                 rule.protocol ? assign(l4::src, rule.mapped_port) : nullptr, std::move(then)}),
          rule.line.source};
}

/// For a dynamic one. Without ports, or a route map, a host gets an address for all that it sends and
/// receives.
Code lend_address(const Translation& rule) {
  const std::vector<Range> pool = rule.mapped ? std::vector{*rule.mapped} : std::vector<Range>();
  if (rule.overloads)
    return block({rule.mapped ? nullptr : to_unknown_address(), connections().translate_source({pool}),
                  connections().record()});
  const Field real = local("_real_address", 32);
  const Code bind =
      block({assign(real, ip::src), choose(ip::src, pool),
             recall(by_mapped, {ip::src}, {}, fail("another host has this address of the pool")),
             remember(by_real, {real}, {ip::src}), remember(by_mapped, {ip::src}, {real}), deallocate(real)});
  return block({recall(by_real, {ip::src}, {ip::src}, {}, bind),
                rule.list.empty() ? connections().record() : nullptr});
}

} // namespace

void read_nat(Words& words, const Statement& line, Device& device) {
  if (words.accept("translation log service")) return;
  if (words.accept("pool")) return read_pool(words, line.source, device);
  Translation rule{line, words.peek() == "inside"};
  words.expect("inside outside");
  rule.is_rotary = words.peek() == "destination";
  words.expect("source destination");
  if (rule.is_rotary && words.peek() != "list") refuse("Clew translates destinations only by a list");
  const unsigned length = words.accept("static") ? read_static(words, rule) : (read_dynamic(words, rule), 0);
  while (!words.done()) {
    if (words.accept("overload"))
      rule.overloads = true;
    else if (words.accept("no-alias"))
      rule.answers_arp = false;
    else if (rule.is_of_inside && words.accept("route-map"))
      rule.route_map = words.take();
    else if (!rule.is_of_inside && rule.real && rule.mapped && words.accept("add-route"))
      device.statics.push_back({{rule.mapped->low, length}, {.gateway = rule.real->low}, 1, line.source});
    else if (words.accept("redundancy mapping-id"))
      words.take();
    else if (!words.accept("extendable no-payload") && !(rule.real && words.accept("reversible")))
      words.finish();
  }
  device.translations.push_back(rule);
}

void complete_translations(Import& import, Device& device) {
  std::vector<Translation> all;
  for (Translation& rule : device.translations) {
    const auto complete = [&](Words&) { look_up_names(device, rule), all.push_back(rule); };
    import.read(rule.line, complete);
    if (rule.real && !rule.route_map.empty())
      import.assume(rule.line.source, "the route map of a static translation limits only what goes out");
  }
  // Static before dynamic, and the more specific first.
  const auto rank = [](const Translation& rule) {
    return std::tuple(!rule.real, !rule.protocol, rule.real ? rule.real->high - rule.real->low : 0,
                      rule.real && rule.route_map.empty());
  };
  std::stable_sort(all.begin(), all.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  device.translations = std::move(all);
}

std::vector<Range> Router::aliases(const std::string& name) const {
  const Interface& interface = device_.interfaces[name];
  std::vector<Range> addresses;
  for (const Translation& rule : device_.translations)
    if (rule.mapped && rule.answers_arp && !rule.is_rotary &&
        (rule.is_of_inside ? interface.is_nat_outside : interface.is_nat_inside))
      addresses.push_back(*rule.mapped);
  return addresses;
}

Code Router::unmap_destination(bool of_inside, Code otherwise) {
  std::vector<Rule> rules;
  for (const Translation& rule : device_.translations) {
    if (!rule.real || rule.is_of_inside != of_inside) continue;
    const Expr is_mapped = rule.mapped
                               ? within(ip::dst, *rule.mapped)
                               : import_.unknown(rule.line.source, "an address that comes from DHCP or PPP");
    rules.push_back({is_mapped && has_port(rule, l4::dst, rule.mapped_port),
                     block({shift(ip::dst, rule.mapped.value_or(Range{}), rule.real->low),
                            rule.protocol ? assign(l4::dst, rule.real_port) : nullptr}),
                     rule.line.source});
  }
  return first_match(std::move(rules), std::move(otherwise));
}

Code Router::translate_arriving(const std::string& name) {
  const Interface& interface = device_.interfaces[name];
  if (device_.translations.empty()) return {};
  if (!interface.is_nat_outside) return interface.is_nat_inside ? assign(is_from_inside, 1) : nullptr;
  import_.assume({}, "an IOS NAT knows only the translations that earlier packets of the query made, and its "
                     "application gateways make no others");
  std::vector<Rule> sources;
  std::vector<Code> dynamic;
  const Connections table = connections();
  const Code done = leave("nat");
  for (const Translation& rule : device_.translations) {
    if (!rule.is_of_inside) sources.push_back(map_source(rule, {}));
    if (rule.is_rotary) {
      const Code spread = block({choose(ip::dst, {rule.mapped.value_or(Range{})}), table.record(), done});
      dynamic.push_back(
          branch(eq(ip::proto, protocol::tcp), if_permitted(rule.list, 0, at(rule.line.source, spread))));
    } else if (!rule.list.empty() && !rule.overloads) {
      dynamic.push_back(recall(by_mapped, {ip::dst}, {ip::dst}, done));
    }
  }
  const Code fresh = unmap_destination(true, scope("nat", block(std::move(dynamic))));
  return block(
      {first_match(std::move(sources)), table.find(table.restore_destination(), fresh), table.finish()});
}

Code Router::translate_leaving(const std::string& name) {
  if (device_.translations.empty()) return {};
  if (!device_.interfaces[name].is_nat_outside) return discard({is_from_inside});
  Code& code = translations_[name];
  if (code) return code;
  const Code done = leave("nat");
  std::vector<Code> steps;
  std::vector<Rule> statics;
  for (const Translation& rule : device_.translations) {
    if (!rule.is_of_inside || rule.is_rotary) continue;
    if (rule.real && rule.route_map.empty()) {
      statics.push_back(map_source(rule, done));
      continue;
    }
    const Code action = rule.real ? first_match({map_source(rule, done)})
                                  : at(rule.line.source, block({lend_address(rule), done}));
    steps.push_back(first_match(std::exchange(statics, {})));
    steps.push_back(rule.route_map.empty() ? if_permitted(rule.list, 0, action)
                                           : route_map(rule.route_map, 0, name,
                                                       [&](const Clause&) -> const Code& { return action; }));
  }
  steps.push_back(first_match(std::move(statics)));
  const Connections table = connections();
  return code = branch(exists(is_from_inside),
                       block({deallocate(is_from_inside),
                              table.find(table.restore_source(), scope("nat", block(std::move(steps)))),
                              table.finish(), unmap_destination(false, {})}));
}

} // namespace clew::net::ios
