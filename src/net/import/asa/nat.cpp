#include "net/import/asa/nat.h"

#include <algorithm>

namespace clew::net::asa {
namespace {

using std::string_view;
using Kind = Translation::Kind;

Wide count(const std::vector<Range>& ranges) {
  Wide total = 0;
  for (const Range& range : ranges) total += std::min(range.high - range.low, wide_mask(100)) + 1;
  return total;
}

/// A single mapped address stands for as many as there are real ones.
Addresses starting_at(const Prefix& first, const Addresses& real) {
  if (first.length < first.width)
    return first.width == 32 ? Addresses{{range_of(first)}} : Addresses{{}, {range_of(first)}};
  const std::vector<Range>& ranges = real.of(family_of(first.width));
  const Range range{first.address,
                    std::min(first.address + std::max<Wide>(count(ranges), 1) - 1, wide_mask(first.width))};
  return first.width == 32 ? Addresses{{range}} : Addresses{{}, {range}};
}

class Reader {
public:
  explicit Reader(Resolver& resolver) : resolver_(resolver), config_(resolver.config) {}

  std::vector<Translation> read() {
    for (const Statement& line : config_.nat)
      if (line.text.find("global") < line.text.find('(')) guarded(line, [&](Words& words) { global(words); });
    for (const Statement& line : config_.nat) {
      guarded(line, [&](Words& words) {
        const string_view command = words.take();
        if (command == "global") return;
        Translation rule = with_interfaces(words, line.source);
        if (command == "static")
          old_static(rule, words);
        else if (parse_number(words.peek()) && words.peek(1) != "source")
          old_dynamic(rule, words);
        else
          twice(rule, words);
      });
    }
    for (const auto& named : config_.objects) {
      if (!named.second.nat) continue;
      guarded(*named.second.nat, [&](Words& words) {
        words.take();
        Translation rule = with_interfaces(words, named.second.nat->source);
        of_object(rule, named.first, words);
      });
    }
    std::stable_sort(ranked_.begin(), ranked_.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    std::vector<Translation> all;
    all.reserve(ranked_.size());
    for (auto& [rank, translation] : ranked_) all.push_back(std::move(translation));
    return all;
  }

private:
  /// The section, and within it the rule with fewer addresses, then with the lower one.
  using Rank = std::tuple<int, Wide, Wide>;

  void guarded(const Statement& line, const std::function<void(Words&)>& read) {
    resolver_.import.read(line, read);
  }

  Translation with_interfaces(Words& words, Source source) {
    Translation rule{source, ++rules_};
    if (!words.peek().starts_with('(')) return rule;
    std::string pair(words.take());
    while (!pair.ends_with(')')) pair += words.take();
    const std::vector<string_view> names = split(pair, "(,)");
    if (!names.empty() && names[0] != "any") rule.in = config_.interface(names[0]);
    if (names.size() > 1 && names[1] != "any") rule.out = config_.interface(names[1]);
    return rule;
  }

  Addresses named(string_view word, std::optional<size_t> interface) {
    if (word == "any") return Addresses::any();
    if (word != "interface") return resolver_.addresses_of(word);
    if (!interface) refuse("'interface' needs the name of one");
    Addresses own = resolver_.of_interface(*interface);
    own.v6.clear();
    return own;
  }

  void add(const Translation& rule, Rank rank, bool both_ways, Kind back = Kind::Static) {
    const auto changes_family = [](const Addresses& a, const Addresses& b) {
      return (a.v4.empty() && b.v6.empty() && !a.v6.empty()) ||
             (a.v6.empty() && b.v4.empty() && !b.v6.empty());
    };
    if (changes_family(rule.src, rule.new_src) || (rule.new_dst && changes_family(rule.dst, *rule.new_dst)))
      refuse("Clew does not model an ASA's NAT between IPv4 and IPv6");
    if (rule.src != rule.new_src && rule.kind == Kind::Static &&
        !(rule.src.patterns.empty() && rule.new_src.patterns.empty()))
      refuse("a mask that is no prefix cannot be translated");
    ranked_.emplace_back(rank, rule);
    if (!both_ways) return;
    const auto reversed = [](const Service& service) {
      return Service{service.protocol, service.dst, service.src};
    };
    ranked_.emplace_back(rank, Translation{rule.source, rule.rule, back, rule.out, rule.in,
                                           rule.follows_routes, rule.new_dst.value_or(rule.dst), rule.new_src,
                                           reversed(rule.new_service), rule.dst, rule.src,
                                           reversed(rule.service), rule.answers_arp});
  }

  /// Says whether the rule holds both ways; none if it is off.
  std::optional<bool> options(Translation& rule, Words& words) {
    bool both_ways = rule.kind == Kind::Static;
    while (!words.done() && !words.accept("description")) {
      if (words.accept("inactive")) return {};
      if (words.accept("unidirectional"))
        both_ways = false;
      else if (words.accept("no-proxy-arp"))
        rule.answers_arp = false;
      else if (words.accept("route-lookup"))
        rule.follows_routes = true;
      else
        words.expect("dns round-robin extended flat include-reserve block-allocation net-to-net");
    }
    return both_ways;
  }

  void dynamic_pool(Translation& rule, Words& words) {
    rule.kind = Kind::Dynamic;
    rule.new_src = {};
    for (bool is_first = true; is_first || is_among(words.peek(), "pat-pool interface"); is_first = false) {
      words.accept("pat-pool");
      const string_view word = words.take();
      if (word != "interface" && word != "any" && !config_.objects.contains(word) &&
          (parse_prefix(word) || config_.names.contains(word)))
        rule.new_src.add(config_.address(word));
      else
        rule.new_src.add(named(word, rule.out));
      while (words.accept("round-robin extended flat include-reserve block-allocation")) continue;
    }
  }

  Service one_service(string_view name) {
    if (name == "any") return {};
    const std::vector<Service> services = resolver_.services_of(name);
    if (services.size() != 1) refuse_word(name, "a single service");
    return services[0];
  }

  void twice(Translation& rule, Words& words) {
    const int section = words.accept("after-auto after-object") ? 4 : 0;
    const Wide place = parse_number(words.peek()) ? words.number(32) : rule.rule;
    words.expect("source");
    const bool is_static = words.accept("static");
    if (!is_static) words.expect("dynamic");
    rule.src = named(words.take(), rule.in);
    if (is_static)
      rule.new_src = named(words.take(), rule.out);
    else
      dynamic_pool(rule, words);
    if (words.accept("destination")) {
      words.expect("static");
      rule.dst = named(words.take(), rule.in);
      rule.new_dst = named(words.take(), rule.out);
    }
    if (words.accept("service")) {
      rule.service = one_service(words.take());
      rule.new_service = one_service(words.take());
      if (!rule.new_service.protocol) rule.new_service = rule.service;
      if (!rule.service.dst.empty() && !rule.new_dst) rule.new_dst = rule.dst, rule.follows_routes = true;
    }
    if (const auto both_ways = options(rule, words)) add(rule, {section, place, 0}, *both_ways);
  }

  static void port_pair(Translation& rule, string_view protocol, string_view real, string_view mapped) {
    const auto only = [&](string_view port) {
      return Service{protocol_in(protocol), {{port_named(port), port_named(port)}}};
    };
    rule.service = only(real);
    rule.new_service = only(mapped);
  }

  void of_object(Translation& rule, string_view name, Words& words) {
    rule.src = resolver_.addresses_of(name);
    if (words.take() == "dynamic") {
      dynamic_pool(rule, words);
    } else {
      const string_view mapped = words.take();
      rule.new_src = mapped == "interface" || config_.objects.contains(mapped)
                         ? named(mapped, rule.out)
                         : starting_at(config_.address(mapped), rule.src);
      while (is_among(words.peek(), "dns no-proxy-arp net-to-net"))
        rule.answers_arp &= words.take() != "no-proxy-arp";
      if (words.accept("service")) {
        const string_view protocol = words.take(), real = words.take();
        port_pair(rule, protocol, real, words.take());
      }
    }
    const std::vector<Range>& real = rule.src.v4.empty() ? rule.src.v6 : rule.src.v4;
    if (const auto both_ways = options(rule, words); both_ways && !real.empty())
      add(rule, {rule.kind == Kind::Static ? 2 : 3, count(real), real[0].low}, *both_ways,
          Kind::OnlyDestination);
  }

  /// One rule for each line of an access list and each of its services.
  std::vector<Translation> by_policy(const Translation& rule, string_view list) {
    std::vector<Translation> rules;
    for (const AccessEntry& entry : resolver_.access_list(list)) {
      if (!entry.permits) refuse("Clew does not model a list with 'deny' in NAT");
      for (const Service& service : entry.services) {
        Translation& added = rules.emplace_back(rule);
        added.src = entry.src;
        added.dst = entry.dst;
        added.service = added.new_service = service;
      }
    }
    return rules;
  }

  void old_static(Translation& rule, Words& words) {
    const string_view protocol = is_among(words.peek(), "tcp udp") ? words.take() : "";
    const string_view mapped = words.take(), mapped_port = protocol.empty() ? "" : words.take();
    std::vector<Translation> rules{rule};
    if (words.accept("access-list")) {
      rules = by_policy(rule, words.take());
      for (Translation& each : rules)
        if (!protocol.empty()) each.new_service.src = {{port_named(mapped_port), port_named(mapped_port)}};
    } else {
      Prefix real = config_.address(words.take());
      if (!protocol.empty()) port_pair(rules[0], protocol, words.take(), mapped_port);
      words.accept("dns");
      if (words.accept("netmask")) real.length = length_of_mask(prefix_in(words.take()).address);
      rules[0].src = {{range_of(real)}};
    }
    for (Translation& each : rules) {
      each.new_src =
          mapped == "interface" ? named(mapped, rule.out) : starting_at(config_.address(mapped), each.src);
      add(each, {1, 0, 0}, true, Kind::OnlyDestination);
    }
  }

  void global(Words& words) {
    words.take();
    const std::optional<size_t> out = with_interfaces(words, {}).in;
    Addresses& pool = globals_[{out, words.number(32)}];
    if (words.peek() == "interface") return pool.add(named(words.take(), out));
    const string_view word = words.take();
    const size_t dash = config_.names.contains(word) ? word.npos : word.find('-');
    pool.v4.push_back(
        {config_.address(word.substr(0, dash)).address, config_.address(word.substr(dash + 1)).address});
  }

  void old_dynamic(Translation& rule, Words& words) {
    if (!rule.in) refuse("it names no interface");
    const Wide number = words.number(32);
    const bool has_policy = words.accept("access-list");
    std::vector<Translation> rules = has_policy ? by_policy(rule, words.take()) : std::vector{rule};
    if (!has_policy) rules[0].src = resolver_.addresses_in(words);
    bool is_inwards = false;
    while (!words.done()) is_inwards |= words.take() == "outside";
    const unsigned level = config_.interfaces[*rule.in].level();
    for (Translation& each : rules) {
      const Rank rank = has_policy ? Rank{number == 0 ? 0 : 2, 0, 0} : Rank{3, count(each.src.v4), 0};
      each.follows_routes = true;
      for (size_t out = 0; out < config_.interfaces.size(); ++out) {
        const unsigned other = config_.interfaces[out].level();
        const auto pool = globals_.find({out, number});
        if (config_.interfaces[out].name.empty() || (is_inwards ? other < level : other > level) ||
            (number != 0 && other == level && pool == globals_.end()))
          continue;
        each.out = out;
        each.kind = number == 0 ? Kind::Static : pool == globals_.end() ? Kind::Refused : Kind::Dynamic;
        each.new_src = each.kind == Kind::Dynamic ? pool->second : each.src;
        add(each, rank, false);
      }
    }
  }

  Resolver& resolver_;
  const Configuration& config_;
  std::vector<std::pair<Rank, Translation>> ranked_;
  std::map<std::pair<std::optional<size_t>, Wide>, Addresses> globals_;
  size_t rules_ = 0;
};

} // namespace

std::vector<Translation> read_translations(Resolver& resolver) { return Reader(resolver).read(); }

} // namespace clew::net::asa
