// The matches of iptables.
#include "net/import/linux/netfilter.h"
#include "net/models/tcp_options.h"

#include <algorithm>

namespace clew::net::kernel {
namespace {

using std::string_view;

/// They depend on the clock, on other traffic, on sockets or on tables that were not saved.
constexpr string_view undecidable =
    "limit hashlimit recent connlimit connbytes time quota statistic random nth owner policy "
    "helper physdev osf geoip socket cgroup rateest cpu devgroup realm connlabel condition psd";
/// They look into a header that Clew does not parse, which a packet has only if it is of this protocol.
constexpr string_view opaque_headers = "hbh=0 rt=43 frag=44 esp=50 ah=51 dst=60 mh=135";
constexpr string_view modelled =
    "tcp udp udplite sctp dccp icmp icmp6 icmpv6 multiport state conntrack comment mark connmark mac iprange "
    "addrtype pkttype length ttl hl tos dscp set string rpfilter tcpmss";

/// The type in the high byte, and in the low one 1 more than the code, if the name fixes it.
constexpr string_view icmp_names =
    "echo-reply=0 pong=0 destination-unreachable=0x300 network-unreachable=0x301 host-unreachable=0x302 "
    "protocol-unreachable=0x303 "
    "port-unreachable=0x304 fragmentation-needed=0x305 source-route-failed=0x306 source-quench=0x400 "
    "redirect=0x500 echo-request=0x800 "
    "ping=0x800 router-advertisement=0x900 router-solicitation=0xa00 time-exceeded=0xb00 ttl-exceeded=0xb00 "
    "parameter-problem=0xc00 "
    "timestamp-request=0xd00 timestamp-reply=0xe00 address-mask-request=0x1100 address-mask-reply=0x1200";
constexpr string_view icmp6_names = "destination-unreachable=0x100 packet-too-big=0x200 time-exceeded=0x300 "
                                    "ttl-exceeded=0x300 parameter-problem=0x400 echo-request=0x8000 "
                                    "ping=0x8000 echo-reply=0x8100 pong=0x8100 router-solicitation=0x8500 "
                                    "router-advertisement=0x8600 neighbour-solicitation=0x8700 "
                                    "neighbor-solicitation=0x8700 neighbour-advertisement=0x8800 "
                                    "neighbor-advertisement=0x8800 redirect=0x8900";

Expr any_in(string_view list, const std::function<Expr(string_view)>& test) {
  std::vector<Expr> tests;
  for (const string_view item : split(list, ",")) tests.push_back(test(item));
  return any_of(tests);
}

Wide flags_in(string_view list) {
  Wide flags = 0;
  for (const string_view name : split(list, ",")) {
    const auto flag = number_named(name, "FIN=1 SYN=2 RST=4 PSH=8 ACK=16 URG=32 ALL=63 NONE=0");
    if (!flag) refuse_word(name, "a TCP flag");
    flags |= *flag;
  }
  return flags;
}

class Matcher {
public:
  Matcher(const Context& context, Source source)
      : context_(context), family_(context.family), source_(source) {}

  Expr all(const Options& options) {
    std::vector<Expr> first, tests;
    const auto has = [&](string_view name) {
      return std::any_of(options.left.begin(), options.left.end(),
                         [&](const Option& option) { return option.name == name; });
    };
    for (const Option& option : options.left) {
      if (is_among(option.name, "-m --match")) {
        if (option.module == "rpfilter") {
          if (has("--validmark") && std::ranges::any_of(context_.stack.rules, [](const Statement& rule) {
                return rule.text.find("fwmark") != rule.text.npos;
              }))
            refuse("Clew does not model this match where routes depend on the mark");
          const Expr is_sound =
              has("--loose") ? gt(return_interface, Host::loopback + 1) : eq(return_interface, in_interface);
          tests.push_back(has("--invert") ? !is_sound : is_sound);
        } else if (option.module == "string") {
          tests.push_back(text(options));
        } else if (option.module != "recent" || !has("--set")) {
          tests.push_back(module(option.module));
        }
        continue;
      }
      std::optional<Expr> test = addressing(option);
      if (!test) test = transport(option);
      if (!test) test = metadata(option);
      if (test && option.is_negated) test = !*test;
      // Without a connection only the state is compared, and a match that names none fails.
      if (test && option.name.starts_with("--ct") && option.name != "--ctstate")
        test = has("--ctstate") ? !is_tracked() || *test : is_tracked() && *test;
      // The protocol comes first, since the other matches may read its header.
      if (test)
        (is_among(option.name, "-p --protocol") ? first : tests).push_back(*test);
      else if (!is_among(option.name, "--comment -c") && !is_among(option.module, undecidable) &&
               !is_among(option.module, "string rpfilter") && !number_named(option.module, opaque_headers))
        refuse_word(option.name, "an option that Clew models");
    }
    first.insert(first.end(), tests.begin(), tests.end());
    return all_of(first);
  }

private:
  Expr unknown(const std::string& what) const { return context_.import.unknown(source_, what); }

  Expr module(string_view name) const {
    // Without a connection there is no mark to compare, even for a negated match.
    if (name == "connmark") return is_tracked();
    if (is_among(name, modelled)) return always();
    const std::optional<unsigned> protocol = number_named(name, opaque_headers);
    if (!protocol && !is_among(name, undecidable)) refuse_word(name, "a match that Clew models");
    return (protocol ? eq(family_.proto, *protocol) : always()) &&
           unknown("the outcome of the " + std::string(name) + " match");
  }

  Expr text(Options options) const {
    const std::optional<Option> plain = options.take("--string"),
                                given = plain ? plain : options.take("--hex-string");
    if (!given) refuse("the string match has no string");
    const std::optional<Option> end = options.take("--to");
    const bool is_anywhere = plain && !options.take("--from") &&
                             plain->value().find('\\') == string_view::npos &&
                             (!end || end->value() == "65535");
    const Expr found = (is_anywhere ? exists(tcp::window) && payload::contains(plain->value()) : never()) ||
                       unknown("whether a string lies beyond the first bytes of the payload");
    return given->is_negated ? !found : found;
  }

  Expr address_in(const Expr& field, string_view word) const {
    const size_t slash = word.find('/');
    if (word.starts_with('<')) return unknown("whether a packet has an address that was blanked out");
    // A mask need not be a prefix.
    if (const auto mask = slash == word.npos ? std::nullopt : parse_prefix(word.substr(slash + 1)))
      return masked(field, own_family(word.substr(0, slash)).address, mask->address);
    return within(field, range_of(own_family(word)));
  }

  Prefix own_family(string_view word) const {
    const Prefix prefix = prefix_in(word == "0/0" ? (family_.width == 32 ? "0.0.0.0/0" : "::/0") : word);
    if (prefix.width != family_.width) refuse_word(word, "an " + family_.name + " address");
    return prefix;
  }

  Expr address_type(const Field& field, string_view type) const {
    const Expr is_broadcast = within(field, context_.host.broadcasts(family_));
    if (type == "MULTICAST") return family_.is_multicast(field);
    if (type == "BROADCAST") return is_broadcast || (family_.width == 32 ? in_prefix(field, 0, 32) : never());
    if (type == "LOCAL") return context_.is_own(field, source_) && !is_broadcast;
    if (type == "ANYCAST" && family_.width == 32) return never();
    if (type != "UNICAST") refuse_word(type, "a type of address that Clew models");
    // IPv6 goes by the form of the address, so its own count too, and IPv4-mapped ones do not.
    if (family_.width != 32)
      return !(family_.is_multicast(field) || eq(field, 0) || in_prefix(field, Wide{0xffff} << 32, 96));
    return !(address_type(field, "LOCAL") || address_type(field, "BROADCAST") || family_.is_multicast(field));
  }

  Expr mac(string_view word) const {
    if (const auto address = parse_mac(word)) return eq(eth::src, *address);
    if (word.size() != 17 || word.find_first_of("Xx*") == word.npos) refuse_word(word, "a MAC address");
    return unknown("whether a frame has a MAC address that was blanked out");
  }

  Expr in_set(const Option& option) const {
    if (option.values.size() != 2) refuse("a set needs a name and a direction");
    const auto set = context_.host.sets.find(option.values[0]);
    if (set == context_.host.sets.end() || !set->second.is_known)
      return unknown("what the set " + std::string(option.values[0]) + " holds");
    std::vector<Range> members;
    for (const Prefix& member : set->second.members)
      if (member.width == family_.width) members.push_back(range_of(member));
    return within(option.values[1].starts_with("src") ? family_.src : family_.dst, members);
  }

  std::optional<Expr> addressing(const Option& option) const {
    const string_view name = option.name;
    const Field& address = name.starts_with("-s") || name.starts_with("--s") ? family_.src : family_.dst;
    if (is_among(name, "-s --source --src -d --destination --dst"))
      return any_in(option.value(), [&](string_view word) { return address_in(address, word); });
    if (is_among(name, "--src-range --dst-range")) {
      const std::vector<string_view> ends = split(option.value(), "-");
      if (ends.empty()) refuse_word(option.value(), "a range");
      return within(address, Range{own_family(ends.front()).address, own_family(ends.back()).address});
    }
    if (is_among(name, "--src-type --dst-type"))
      return any_in(option.value(), [&](string_view type) { return address_type(address, type); });
    if (is_among(name, "-p --protocol")) {
      std::string protocol(option.value());
      for (char& letter : protocol) letter = char(std::tolower(uint8_t(letter)));
      return is_among(protocol, "all ip 0") ? always() : eq(family_.proto, protocol_in(protocol));
    }
    if (is_among(name, "-i --in-interface")) return context_.is_interface(in_interface, option.value());
    if (is_among(name, "-o --out-interface")) return context_.is_interface(out_interface, option.value());
    if (is_among(name, "--mac-source --mac")) return mac(option.value());
    if (name == "--match-set" || (name == "--set" && option.module == "set")) return in_set(option);
    if (is_among(name, "-f --fragment") && family_.width == 32) return ne(ip::fragment, 0);
    if (name == "--length")
      return within(resize(family_.length, 17) + family_.uncounted_bytes, ports_in(option.value(), ':'));
    if (is_among(name, "--ttl-eq --ttl --hl-eq")) return eq(family_.ttl, number_in(option.value(), 8));
    if (is_among(name, "--ttl-lt --hl-lt")) return lt(family_.ttl, number_in(option.value(), 8));
    if (is_among(name, "--ttl-gt --hl-gt")) return gt(family_.ttl, number_in(option.value(), 8));
    if (name == "--dscp") return masked(family_.tos, number_in(option.value(), 6) << 2, 0xfc);
    if (name == "--tos")
      return masked(family_.tos, marking_in(option.value()).value, marking_in(option.value()).mask);
    if (name != "--pkt-type") return {};
    const Expr is_broadcast = within(family_.dst, context_.host.broadcasts(family_)),
               is_group = family_.is_multicast(family_.dst);
    if (!is_among(option.value(), "unicast broadcast multicast"))
      refuse_word(option.value(), "a type of packet");
    return option.value() == "broadcast"   ? is_broadcast
           : option.value() == "multicast" ? is_group
                                           : !(is_broadcast || is_group);
  }

  Expr icmp_type(string_view word) const {
    if (is_among(word, "any 255") && family_.width == 32) return always();
    if (const auto named = number_named(word, family_.width == 32 ? icmp_names : icmp6_names))
      return *named & 0xff ? eq(l4::src, *named - 1) : eq(icmp::type, *named >> 8);
    const size_t slash = word.find('/');
    return eq(icmp::type, number_in(word.substr(0, slash), 8)) &&
           (slash == word.npos ? always() : eq(icmp::code, number_in(word.substr(slash + 1), 8)));
  }

  std::optional<Expr> transport(const Option& option) const {
    const string_view name = option.name;
    const auto ports = [&](const Field& field) {
      return any_in(option.value(), [&](string_view word) { return within(field, ports_in(word, ':')); });
    };
    if (is_among(name, "--sport --sports --source-port --source-ports")) return ports(l4::src);
    if (is_among(name, "--dport --dports --destination-port --destination-ports")) return ports(l4::dst);
    if (name == "--ports") return ports(l4::src) || ports(l4::dst);
    if (name == "--syn") return masked(tcp::flags, tcp::syn, flags_in("FIN,SYN,RST,ACK"));
    if (name == "--tcp-flags" && option.values.size() == 2)
      return eq(tcp::flags & flags_in(option.values[0]), flags_in(option.values[1]));
    if (name == "--tcp-option") {
      tcp_option::enable(context_.import.network, {unsigned(number_in(option.value(), 8))});
      return Expr(tcp_option::present(number_in(option.value(), 8)));
    }
    if (name == "--mss") {
      tcp_option::enable(context_.import.network);
      return tcp_option::present(tcp_option::mss) &&
             within(tcp_option::data(tcp_option::mss), ports_in(option.value(), ':'));
    }
    if (is_among(name, "--icmp-type --icmpv6-type")) return icmp_type(option.value());
    return {};
  }

  static Expr is_tracked() { return eq(state, New) || eq(state, Established); }

  static Expr in_state(string_view name) {
    if (name == "SNAT" || name == "DNAT")
      return ne(translations & (name == "SNAT" ? OfSource : OfDestination), 0);
    if (name == "RELATED") return never();
    if (name == "NEW" || name == "ESTABLISHED") return eq(state, name == "NEW" ? New : Established);
    if (name != "INVALID" && name != "UNTRACKED") refuse_word(name, "a state");
    return eq(state, name == "INVALID" ? Invalid : Untracked);
  }

  std::optional<Expr> metadata(const Option& option) const {
    const string_view name = option.name;
    if (is_among(name, "--state --ctstate")) return any_in(option.value(), in_state);
    if (name == "--mark") {
      const Marking wanted = marking_in(option.value());
      return eq((option.module == "connmark" ? connection_mark : mark) & wanted.mask, wanted.value);
    }
    if (!is_among(name, "--ctproto --ctdir --ctorigsrc --ctorigdst --ctorigsrcport --ctorigdstport"))
      return {};
    const Connections connections = connections_of(family_);
    const Expr is_reply = in_state("ESTABLISHED") && connections.is_reply();
    if (name == "--ctproto") return is_tracked() && eq(family_.proto, protocol_in(option.value()));
    if (name == "--ctdir") return is_tracked() && (option.value() == "REPLY" ? is_reply : !is_reply);
    const auto test = [&](const Connections::Ends& ends, bool is_source) {
      if (!name.ends_with("port")) return address_in(is_source ? ends.src : ends.dst, option.value());
      return within(is_source ? ends.src_port : ends.dst_port, ports_in(option.value(), ':'));
    };
    const bool is_source = name.starts_with("--ctorigsrc");
    return is_tracked() && ((is_reply && test(connections.restored(), !is_source)) ||
                            (!is_reply && test(connections.original(), is_source)));
  }

  const Context& context_;
  const Family& family_;
  Source source_;
};

} // namespace

Expr condition_of(const Context& context, const Options& options, Source source) {
  return Matcher(context, source).all(options);
}

} // namespace clew::net::kernel
