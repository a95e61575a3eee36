// Click's NAT elements.
#include "net/import/click/router.h"
#include "net/import/click/tokens.h"
#include "net/models/connections.h"

namespace clew::net::click {
namespace {

using Strings = std::vector<std::string>;

class Rewriter {
public:
  explicit Rewriter(const Visit& visit)
      : visit_(visit), is_for_pings_(visit.element.kind == "ICMPPingRewriter"),
        connections_(ipv4(), visit.element.name, {output_}) {}

  Code code() {
    Strings words = words_of(visit_.argument(is_old_ping() ? 0 : visit_.input));
    if (is_old_ping()) words = {"pattern", visit_.argument(0), "-", visit_.argument(1), "-", "0", "1"};
    if (words.empty()) refuse("an input has no rule");
    const std::string& kind = visit_.element.kind;
    const Expr is_tcp = eq(ip::proto, protocol::tcp), is_udp = eq(ip::proto, protocol::udp);
    const Expr applies = is_for_pings_
                             ? ipv4().is_icmp(ipv4().echo_request) || ipv4().is_icmp(ipv4().echo_reply)
                             : eq(ip::fragment, 0) && (kind == "TCPRewriter"   ? is_tcp
                                                       : kind == "UDPRewriter" ? is_udp
                                                                               : is_tcp || is_udp);
    const bool passes = is_among(words[0], "pass nochange");
    const Code other = passes ? visit_.out(words.size() > 1 ? integer_in(words[1], 16) : 0)
                              : fail("the rewriter has no mapping for it");
    Code fresh =
        passes || is_among(words[0], "drop discard") ? block({connections_.finish(), other}) : mapping(words);
    if (is_for_pings_)
      fresh = branch(eq(icmp::type, ipv4().echo_request), fresh, block({connections_.finish(), other}));

    std::vector<Rule> outputs;
    for (const auto& [port, end] : visit_.element.outputs)
      outputs.push_back({eq(output_, port), block({connections_.finish(), visit_.out(port)})});
    const Code annotate = visit_.flag(99, "DST_ANNO", true) ? assign(destination(ipv4()), ip::dst) : nullptr;
    return visit_.on(ipv4(), branch(applies,
                                    block({connections_.find(connections_.restore(), fresh), annotate,
                                           first_match(outputs, fail("the output is not connected"))}),
                                    other));
  }

private:
  /// It once took just a source and a destination.
  bool is_old_ping() const {
    return is_for_pings_ && words_of(visit_.argument(0)).size() == 1 &&
           !is_among(visit_.argument(0), "drop discard");
  }

  Code mapping(Strings words) const {
    if (words[0] == "keep")
      words.insert(words.begin() + 1, {"-", "-", "-", "-"});
    else if (words[0] != "pattern")
      return by_mapper(words[0]);
    words.erase(words.begin());
    if (words.size() == 3) {
      const Strings named = pattern_named(words[0]);
      words.erase(words.begin());
      words.insert(words.begin(), named.begin() + 1, named.end());
    }
    if (is_for_pings_ && words.size() == 5) words.insert(words.begin() + 3, "-");
    if (words.size() != 6) refuse("a pattern is SADDR SPORT DADDR DPORT FOUTPUT ROUTPUT");
    const auto address = [&](const Field& field, const std::string& word) {
      return word == "-" ? nullptr : assign(field, visit_.router.address(visit_, word, ipv4()));
    };
    Code port;
    if (const std::vector<std::string_view> ends = split(words[1], "-#?"); !ends.empty() && !is_for_pings_)
      port = connections_.translate_source({{},
                                            Range{integer_in(ends.front(), 16), integer_in(ends.back(), 16)},
                                            !words[1].ends_with('#') && !words[1].ends_with('?')});
    const Code forwards = assign(output_, integer_in(words[4], 16));
    return block({address(ip::src, words[0]), address(ip::dst, words[2]),
                  words[3] == "-" ? nullptr : assign(l4::dst, port_in(words[3])), port, forwards,
                  connections_.record(assign(output_, integer_in(words[5], 16))), forwards});
  }

  Strings pattern_named(const std::string& name) const {
    for (const Element& element : visit_.router.elements)
      for (size_t index = 0; index < element.arguments.size() && element.kind == "IPRewriterPatterns";
           ++index)
        if (Strings words = words_of(element.arguments[index]); !words.empty() && words[0] == name)
          return words;
    refuse_word(name, "a pattern that IPRewriterPatterns names");
  }

  Code by_mapper(const std::string& name) const {
    const Element* mapper = visit_.router.named(visit_.element, name);
    if (!mapper || !mapper->kind.ends_with("Mapper") || mapper->kind == "FTPPortMapper")
      refuse_word(name, "a rule for an input, or a mapper");
    const bool hashes = mapper->kind == "SourceIPHashMapper";
    std::vector<Code> arms;
    for (size_t index = hashes; index < mapper->arguments.size(); ++index) {
      Strings words = words_of("pattern " + mapper->arguments[index]);
      if (hashes && words.size() > 1) words.pop_back();
      arms.push_back(mapping(words));
    }
    visit_.router.import.assume(visit_.source, "a load balancer may choose any of its patterns");
    return arms.empty() ? fail("the mapper has no pattern") : one_of(arms);
  }

  const Visit& visit_;
  bool is_for_pings_;
  const Field output_ = local("_output", 16);
  Connections connections_;
};

/// Input 0 takes what goes out, and input 1 what comes in.
Code translate_addresses(const Visit& visit) {
  const size_t count = visit.number(0, "", 16), dynamic = count == 0 ? 1 : count + 2;
  const bool is_outwards = visit.input == 0;
  const Field &address = is_outwards ? ip6::src : ip6::dst, &port = is_outwards ? l4::src : l4::dst;
  const auto address_in = [&](const std::string& word) {
    return visit.router.prefix(visit, word, 128).address;
  };
  const Code out = visit.out(visit.input);
  std::vector<Rule> fixed;
  for (size_t index = 0; index < count; ++index) {
    const Strings words = words_of(visit.argument(2 + index));
    const size_t step = visit.flag(1, "", false) ? 2 : 1, from = is_outwards ? 0 : step, to = step - from;
    if (words.size() != 2 * step) refuse_word(visit.argument(2 + index), "a static mapping");
    const Expr has_port = step == 1 ? always() : ipv6().has_ports() && eq(port, port_in(words[from + 1]));
    fixed.push_back({eq(address, address_in(words[from])) && has_port,
                     block({assign(address, address_in(words[to])),
                            step == 1 ? nullptr : assign(port, port_in(words[to + 1])), out})});
  }
  if (!visit.flag(dynamic, "", false)) return visit.on(ipv6(), first_match(fixed, fail("no mapping")));
  if (visit.flag(dynamic + 2, "", false)) refuse("Clew models only mappings that outward packets make");
  if (visit.flag(dynamic + 1, "", false)) {
    const Strings words = words_of(visit.argument(dynamic + 3));
    if (words.size() != 3) refuse_word(visit.argument(dynamic + 3), "an address and two ports");
    const SourcePool pool{
        {{address_in(words[0]), address_in(words[0])}}, Range{port_in(words[1]), port_in(words[2])}, false};
    return visit.on(ipv6(),
                    first_match(fixed, block({is_outwards ? open_connection(ipv6(), visit.element.name, pool)
                                                          : require_connection(ipv6(), visit.element.name),
                                              out})));
  }
  std::vector<Range> pool;
  for (size_t index = dynamic + 3; index < visit.element.arguments.size(); ++index)
    pool.push_back(range_of(visit.router.prefix(visit, visit.argument(index), 128)));
  const std::string outwards = visit.element.name + ".out", inwards = visit.element.name + ".in";
  const Field inner = local("_inner address", 128);
  const Code bind = block({assign(inner, address), choose(address, pool),
                           recall(inwards, {address}, {}, fail("another host has the address")),
                           remember(outwards, {inner}, {address}), remember(inwards, {address}, {inner}),
                           deallocate(inner)});
  return visit.on(ipv6(),
                  first_match(fixed, block({recall(is_outwards ? outwards : inwards, {address}, {address}, {},
                                                   is_outwards ? bind : fail("no mapping")),
                                            out})));
}

} // namespace

const std::vector<Model>& rewriter_models() {
  static const std::vector<Model> models{
      {"IPRewriter TCPRewriter UDPRewriter ICMPPingRewriter",
       [](const Visit& visit) { return Rewriter(visit).code(); }},
      {"AddressTranslator", translate_addresses},
      {"ICMPRewriter",
       [](const Visit& visit) {
         visit.router.import.assume(visit.source,
                                    "no ICMP error is about a connection that a rewriter knows");
         return visit.out(1);
       }},
  };
  return models;
}

} // namespace clew::net::click
