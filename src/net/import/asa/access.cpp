#include "net/import/asa/access.h"

#include "base/error.h"

#include <bit>

namespace clew::net::asa {
namespace {

using std::string_view;

bool is_icmp(std::optional<unsigned> number) {
  return number && (*number == protocol::icmp || *number == protocol::icmp6);
}

std::vector<Service> protocols_named(string_view word) {
  if (word == "ip") return {{}};
  if (word == "tcp-udp") return {{protocol::tcp}, {protocol::udp}};
  return {{word == "ipsec" ? protocol::esp : word == "pptp" ? protocol::gre : protocol_in(word)}};
}

template <class Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  // Groups that each hold the one before twice double in size.
  constexpr size_t most = 1'000'000;
  if (list.size() + more.size() > most) throw UserError("an ASA's group comes to more than {} members", most);
  list.insert(list.end(), more.begin(), more.end());
}

} // namespace

unsigned port_named(string_view word) {
  const auto own =
      number_named(word, "aol=5190 cifs=3020 citrix-ica=1494 ctiqbe=2748 h323=1720 kerberos=750 "
                         "lotusnotes=1352 pcanywhere-data=5631 "
                         "pcanywhere-status=5632 radius=1645 radius-acct=1646 secureid-udp=5510 sqlnet=1521");
  return own ? *own : port_in(word);
}

std::optional<Range> icmp_type_next(Words& words, unsigned number) {
  std::optional<unsigned> type = number_named(
      words.peek(),
      number == protocol::icmp6
          ? "unreachable=1 packet-too-big=2 time-exceeded=3 parameter-problem=4 echo=128 echo-reply=129 "
            "membership-query=130 "
            "membership-report=131 membership-reduction=132 router-solicitation=133 router-advertisement=134 "
            "neighbor-solicitation=135 neighbor-advertisement=136 neighbor-redirect=137 "
            "router-renumbering=138"
          : "echo-reply=0 unreachable=3 source-quench=4 redirect=5 alternate-address=6 echo=8 "
            "router-advertisement=9 "
            "router-solicitation=10 time-exceeded=11 parameter-problem=12 timestamp-request=13 "
            "timestamp-reply=14 "
            "information-request=15 information-reply=16 mask-request=17 mask-reply=18 traceroute=30 "
            "conversion-error=31 mobile-redirect=32");
  if (!type && parse_number(words.peek())) type = number_in(words.peek(), 8);
  if (!type) return {};
  words.take();
  if (!parse_number(words.peek())) return Range{*type << 8, *type << 8 | 0xff};
  const Wide both = *type << 8 | words.number(8);
  return Range{both, both};
}

void Addresses::add(const Addresses& more) {
  append(v4, more.v4);
  append(v6, more.v6);
  append(patterns, more.patterns);
  has_unknown |= more.has_unknown;
}

Expr Service::holds(const Family& family, bool reversed) const {
  if (!protocol) return always();
  std::vector<Expr> tests{eq(family.proto, *protocol)};
  if (reversed && is_icmp(protocol)) return tests[0];
  if (!src.empty()) tests.push_back(within(reversed ? l4::dst : l4::src, src));
  if (!dst.empty()) tests.push_back(within(reversed ? l4::src : l4::dst, dst));
  return all_of(tests);
}

void Resolver::for_members(string_view name, const std::function<void(Words&)>& read) {
  const Object& object = config.object(name);
  if (open_objects_.size() == 100 || !open_objects_.insert(name).second)
    refuse("the groups contain each other, or nest more than 100 deep");
  const auto read_whole = [&](Words& words) { read(words), words.finish(); };
  for (const Statement& member : object.members) import.read(member, read_whole);
  open_objects_.erase(name);
}

Addresses Resolver::of_interface(size_t interface) const {
  Addresses own{.has_unknown = config.interfaces[interface].is_dynamic};
  for (const Prefix& address : config.interfaces[interface].addresses)
    own.add({address.address, address.width, address.width});
  return own;
}

Addresses Resolver::addresses_of(string_view name) {
  if (const auto known = known_addresses_.find(name); known != known_addresses_.end()) return known->second;
  if (config.object(name).kind != "network") refuse_word(name, "a network object");
  Addresses all;
  for_members(name, [&](Words& words) {
    if (words.accept("fqdn")) {
      all.has_unknown = true;
      words.skip_rest();
    } else if (words.accept("range")) {
      const Prefix low = config.address(words.take()), high = config.address(words.take());
      if (low.width != high.width) refuse("the ends are of different families");
      (low.width == 32 ? all.v4 : all.v6).push_back({low.address, high.address});
    } else if (words.accept("group-object")) {
      all.add(addresses_of(words.take()));
    } else {
      words.accept("subnet network-object");
      all.add(addresses_in(words));
    }
  });
  return known_addresses_[name] = all;
}

Addresses Resolver::addresses_in(Words& words) {
  if (words.accept("object object-group")) return addresses_of(words.take());
  if (words.accept("interface")) return of_interface(config.interface(words.take()));
  if (words.accept("any")) return Addresses::any();
  if (words.accept("any4")) return {Addresses::any().v4};
  if (words.accept("any6")) return {{}, Addresses::any().v6};
  const bool is_host = words.accept("host");
  const auto or_zero = [](string_view word) { return word == "0" ? "0.0.0.0" : word; };
  Prefix prefix = config.address(or_zero(words.take()));
  if (!is_host && prefix.width == 32) {
    const auto mask = uint32_t(prefix_in(or_zero(words.take())).address);
    if (std::countl_one(mask) != std::popcount(mask)) return {.patterns = {{prefix.address, mask}}};
    prefix.length = std::popcount(mask);
  }
  Addresses one;
  one.add(prefix);
  return one;
}

std::optional<std::vector<Range>> Resolver::ports_next(Words& words, bool takes_group) {
  if (takes_group && words.peek() == "object-group" && config.object(words.peek(1)).kind != "network") {
    words.take();
    std::vector<Range> ports;
    for (const Service& service : services_of(words.take()))
      append(ports, is_icmp(service.protocol) ? service.src : service.dst);
    // An empty list would stand for every port.
    if (ports.empty()) ports = {{1, 0}};
    return ports;
  }
  const string_view relation = words.peek();
  if (!words.accept("eq neq lt gt range")) return {};
  const Wide port = port_named(words.take());
  const Range below = port == 0 ? Range{1, 0} : Range{0, port - 1}, above{port + 1, 65535};
  if (relation == "neq") return std::vector{below, above};
  return std::vector{relation == "lt"   ? below
                     : relation == "gt" ? above
                                        : Range{port, relation == "eq" ? port : port_named(words.take())}};
}

std::vector<Service> Resolver::service_in(Words& words) {
  if (words.accept("object")) return services_of(words.take());
  std::vector<Service> services = protocols_named(words.take());
  std::vector<Range> src, dst;
  if (is_icmp(services[0].protocol))
    if (const auto type = icmp_type_next(words, *services[0].protocol)) src = {*type};
  if (words.accept("source")) src = ports_next(words, false).value_or(src);
  words.accept("destination");
  dst = ports_next(words, false).value_or(dst);
  for (Service& service : services) service = {service.protocol, src, dst};
  return services;
}

std::vector<Service> Resolver::services_of(string_view name) {
  if (const auto known = known_services_.find(name); known != known_services_.end()) return known->second;
  const Object& object = config.object(name);
  if (!is_among(object.kind, "service protocol icmp-type")) refuse_word(name, "an object of services");
  std::vector<Service> all;
  for_members(name, [&](Words& words) {
    if (words.accept("group-object")) {
      append(all, services_of(words.take()));
    } else if (words.accept("port-object")) {
      const auto ports = ports_next(words, false);
      if (!ports) refuse("it names no port");
      for (const Service& service : protocols_named(object.protocol.empty() ? "tcp-udp" : object.protocol))
        all.push_back({service.protocol, {}, *ports});
    } else if (words.accept("icmp-object")) {
      const auto type = icmp_type_next(words, protocol::icmp);
      if (!type) refuse_word(words.peek(), "a type of ICMP message");
      all.push_back({protocol::icmp, {*type}});
    } else {
      words.expect("service service-object protocol-object");
      append(all, service_in(words));
    }
  });
  return known_services_[name] = all;
}

std::optional<AccessEntry> Resolver::entry_in(Words& words) {
  const bool is_ipv6_list = words.accept("ipv6");
  words.take();
  words.take();
  if (words.accept("line")) refuse("Clew reads saved configurations, not changes to them");
  if (words.accept("remark ethertype")) return {};
  words.accept("extended");
  AccessEntry entry{.permits = words.peek() == "permit"};
  words.expect("permit deny");
  entry.services =
      words.accept("object object-group") ? services_of(words.take()) : protocols_named(words.take());
  entry.src = addresses_in(words);
  const auto src_ports = ports_next(words, true);
  entry.dst = addresses_in(words);
  auto last = ports_next(words, true);
  if (!last && entry.services.size() == 1 && is_icmp(entry.services[0].protocol))
    if (const auto type = icmp_type_next(words, *entry.services[0].protocol)) last = {*type};
  for (Service& service : entry.services) {
    if (src_ports) service.src = *src_ports;
    if (last) (is_icmp(service.protocol) ? service.src : service.dst) = *last;
  }
  if (is_ipv6_list)
    entry.src.v4.clear();
  else if (config.has_old_nat)
    entry.src.v6.clear();
  while (!words.done()) {
    if (words.accept("inactive")) return {};
    if (words.accept("time-range"))
      entry.is_timed = !words.take().empty();
    else if (parse_number(words.peek()))
      words.take();
    else
      words.expect("log disable default interval emergencies alerts critical errors warnings notifications "
                   "informational debugging");
  }
  return entry;
}

std::vector<AccessEntry> Resolver::access_list(string_view name) {
  const auto list = config.access_lists.find(name);
  if (list == config.access_lists.end()) refuse_word(name, "an access list that the file defines");
  std::vector<AccessEntry> entries;
  for (const Statement& line : list->second) {
    const auto read = [&](Words& words) {
      if (const auto entry = entry_in(words)) entries.emplace_back(*entry).source = line.source;
    };
    import.read(line, read);
  }
  return entries;
}

Expr Resolver::holds(const Addresses& addresses, const Field& field, Source source) {
  std::vector<Expr> tests{within(field, addresses.of(family_of(field.width)))};
  for (const auto& [bits, mask] : addresses.patterns)
    if (field.width == 32) tests.push_back(masked(field, bits, mask));
  if (addresses.has_unknown)
    tests.push_back(import.unknown(source, "an address that comes from DNS or DHCP"));
  return any_of(tests);
}

Expr Resolver::holds(const AccessEntry& entry, const Family& family, bool reversed) {
  std::vector<Expr> services;
  services.reserve(entry.services.size());
  for (const Service& service : entry.services) services.push_back(service.holds(family, reversed));
  return any_of(services) && holds(entry.src, reversed ? family.dst : family.src, entry.source) &&
         holds(entry.dst, reversed ? family.src : family.dst, entry.source) &&
         (entry.is_timed ? import.unknown(entry.source, "whether a time range is in force") : always());
}

} // namespace clew::net::asa
