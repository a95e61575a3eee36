// The conditions of access lists, and their object groups.
#include "base/error.h"
#include "net/import/ios/device.h"

namespace clew::net::ios {
namespace {

Wide address_in(std::string_view word, const Family& family) {
  const std::optional<Wide> address = family.width == 32 ? parse_ipv4(word) : parse_ipv6(word);
  if (!address) refuse_word(word, "an address");
  return *address;
}

std::optional<unsigned> own_port(std::string_view word) {
  return number_named(
      word,
      "netbios-ss=139 non500-isakmp=4500 drip=3949 onep-plain=15001 onep-tls=15002 msrpc=135 ripv6=521");
}

unsigned read_port(Words& words) {
  const std::string_view word = words.take();
  const std::optional<unsigned> own = own_port(word);
  return own ? *own : port_in(word);
}

/// `eq` may list several ports, up to the next address or keyword.
bool sees_port(const Words& words) {
  if (parse_number(words.peek()) || own_port(words.peek())) return true;
  try {
    return port_in(words.peek()), true;
  } catch (const NotUnderstood&) {
    return false;
  }
}

void read_ports(Words& words, const Field& field, std::vector<Expr>& tests) {
  if (words.accept("gt")) return tests.push_back(gt(field, read_port(words)));
  if (words.accept("lt")) return tests.push_back(lt(field, read_port(words)));
  if (words.accept("range")) {
    const unsigned low = read_port(words);
    return tests.push_back(in_range(field, low, read_port(words)));
  }
  const bool is_negated = words.peek() == "neq";
  if (!words.accept("eq neq")) return;
  std::vector<Expr> ports;
  do ports.push_back(masked(field, read_port(words), ~Wide{0}));
  while (sees_port(words));
  tests.push_back(is_negated ? !any_of(ports) : any_of(ports));
}

void read_icmp(Words& words, const Family& family, std::vector<Expr>& tests) {
  if (parse_number(words.peek())) {
    tests.push_back(eq(icmp::type, words.number(8)));
    if (parse_number(words.peek())) tests.push_back(eq(icmp::code, words.number(8)));
    return;
  }
  const bool is_v4 = family.width == 32;
  const auto type = number_named(
      words.peek(),
      is_v4 ? "echo-reply=0 unreachable=3 source-quench=4 redirect=5 echo=8 router-advertisement=9 "
              "router-solicitation=10 time-exceeded=11 parameter-problem=12 timestamp-request=13 "
              "timestamp-reply=14 information-request=15 "
              "information-reply=16 mask-request=17 mask-reply=18 traceroute=30"
            : "unreachable=1 packet-too-big=2 time-exceeded=3 parameter-problem=4 echo-request=128 "
              "echo-reply=129 mld-query=130 "
              "mld-report=131 mld-reduction=132 router-solicitation=133 router-advertisement=134 nd-ns=135 "
              "nd-na=136 redirect=137");
  // The type, times 256, and the code.
  const auto message = number_named(
      words.peek(),
      is_v4 ? "net-unreachable=768 host-unreachable=769 protocol-unreachable=770 port-unreachable=771 "
              "packet-too-big=772 administratively-prohibited=781 ttl-exceeded=2816 reassembly-timeout=2817"
            : "no-route=256 no-admin=257 port-unreachable=260 hop-limit=768 reassembly-timeout=769");
  if (type || message) words.take(), tests.push_back(type ? eq(icmp::type, *type) : eq(l4::src, *message));
}

std::optional<unsigned> flag_named(std::string_view word) {
  return number_named(word, "fin=1 syn=2 rst=4 psh=8 ack=16 urg=32");
}

void read_flags(Words& words, std::vector<Expr>& tests) {
  const bool needs_all = words.peek() == "match-all", is_signed = words.accept("match-all match-any");
  std::vector<Expr> flags;
  for (; !words.done(); words.take()) {
    const std::string_view word = words.peek();
    if (word == "established")
      flags.push_back(!masked(tcp::flags, 0, tcp::acknowledges | tcp::rst));
    else if (const auto flag = flag_named(word.substr(is_signed ? 1 : 0)))
      flags.push_back(masked(tcp::flags, word[0] == '-' ? 0 : *flag, *flag));
    else
      break;
  }
  if (!flags.empty()) tests.push_back(needs_all ? all_of(flags) : any_of(flags));
}

unsigned dscp_in(std::string_view word) {
  if (word.size() == 3 && word.starts_with("cs")) return number_in(word.substr(2), 3) * 8;
  if (word.size() == 4 && word.starts_with("af"))
    return number_in(word.substr(2, 1), 3) * 8 + number_in(word.substr(3), 2) * 2;
  return word == "ef" ? 46 : word == "default" ? 0 : number_in(word, 6);
}

unsigned precedence_in(std::string_view word) {
  const auto named = number_named(
      word, "routine=0 priority=1 immediate=2 flash=3 flash-override=4 critical=5 internet=6 network=7");
  return named ? *named : number_in(word, 3);
}

/// Reads the words after `permit` or `deny`.
class Matcher {
public:
  Matcher(Import& import, const Device& device, const Family& family)
      : import_(import), device_(device), family_(family) {}

  Expr standard(Words& words) {
    Expr test = addresses(words, family_.src, true);
    if (!words.accept("log")) words.finish();
    return test;
  }

  Expr extended(Words& words, Source source) {
    std::vector<Expr> tests;
    std::optional<unsigned> number;
    if (words.accept("object-group"))
      tests.push_back(in_group(words.take(), [&](Words& member) { return service(member); }));
    else if (number = read_protocol(words); number)
      tests.push_back(masked(family_.proto, *number, ~Wide{0}));
    const bool has_ports = number && (*number == protocol::tcp || *number == protocol::udp || *number == 132);
    tests.push_back(addresses(words, family_.src, false));
    if (has_ports) add_ports(words, l4::src, tests);
    tests.push_back(addresses(words, family_.dst, false));
    if (has_ports) add_ports(words, l4::dst, tests);
    if (number == family_.icmp) read_icmp(words, family_, tests);
    while (!words.done()) {
      if (number == protocol::tcp) read_flags(words, tests);
      add_option(words, source, tests);
    }
    return all_of(tests);
  }

private:
  void add_option(Words& words, Source source, std::vector<Expr>& tests) {
    if (words.accept("dscp"))
      tests.push_back(masked(family_.tos, dscp_in(words.take()) << 2, 0xfc));
    else if (words.accept("precedence"))
      tests.push_back(masked(family_.tos, precedence_in(words.take()) << 5, 0xe0));
    else if (words.accept("tos"))
      tests.push_back(masked(family_.tos, words.number(4) << 1, 0x1e));
    else if (words.accept("ttl"))
      read_ports(words, family_.ttl, tests);
    else if (words.accept("fragments"))
      tests.push_back(family_.width == 32 ? ne(ip::fragment, 0) : eq(family_.proto, 44));
    else if (words.accept("time-range"))
      words.take(), tests.push_back(import_.unknown(source, "whether a time range is in force"));
    else if (words.accept("sequence"))
      words.take();
    else if (!words.accept("log log-input"))
      words.finish();
  }

  /// None for any.
  std::optional<unsigned> read_protocol(Words& words) const {
    if (words.accept(family_.width == 32 ? "ip" : "ipv6")) return {};
    return words.accept("icmp") ? family_.icmp : words.accept("ahp") ? 51 : protocol_in(words.take());
  }

  Expr addresses(Words& words, const Field& field, bool is_standard) {
    if (words.accept("any")) return always();
    if (words.accept("object-group addrgroup"))
      return in_group(words.take(), [&](Words& member) { return network(member, field); });
    if (words.accept("host")) return masked(field, address_in(words.take(), family_), ~Wide{0});
    if (words.peek().find('/') != std::string_view::npos)
      return in_own_prefix(field, prefix_in(words.take()));
    const Wide address = address_in(words.take(), family_);
    const Wide wildcard = is_standard && !parse_ipv4(words.peek()) ? 0 : address_in(words.take(), family_);
    return masked(field, address, ~wildcard);
  }

  Expr in_own_prefix(const Field& field, const Prefix& prefix) const {
    if (prefix.width != family_.width) refuse("the prefix is of the other IP version");
    return in_prefix(field, prefix.address, prefix.length);
  }

  void add_ports(Words& words, const Field& field, std::vector<Expr>& tests) {
    if (!words.accept("portgroup")) return read_ports(words, field, tests);
    tests.push_back(in_group(words.take(), [&](Words& member) {
      std::vector<Expr> ports;
      read_ports(member, field, ports);
      return all_of(ports);
    }));
  }

  /// A member of a group of addresses. Its mask is no wildcard.
  Expr network(Words& words, const Field& field) const {
    if (words.accept("any")) return always();
    if (words.accept("host host-info")) return eq(field, address_in(words.take(), family_));
    if (words.accept("range")) {
      const Wide low = address_in(words.take(), family_);
      return within(field, Range{low, address_in(words.take(), family_)});
    }
    std::string prefix(words.take());
    if (words.peek().starts_with('/')) prefix += words.take();
    if (words.done()) return in_own_prefix(field, prefix_in(prefix));
    return masked(field, address_in(prefix, family_), address_in(words.take(), family_));
  }

  /// A member of a group of services, such as `tcp source gt 1023 eq www`, `icmp echo` or `gre`.
  Expr service(Words& words) const {
    std::vector<Expr> tests;
    std::optional<unsigned> number;
    const bool is_both = words.accept("tcp-udp");
    if (is_both)
      tests.push_back(eq(family_.proto, protocol::tcp) || eq(family_.proto, protocol::udp));
    else if (number = read_protocol(words); number)
      tests.push_back(eq(family_.proto, *number));
    if (number == family_.icmp) read_icmp(words, family_, tests);
    if (!is_both && number != protocol::tcp && number != protocol::udp) return all_of(tests);
    const auto add = [&](const Field& field) {
      if (!words.accept("eq") && is_among(words.peek(), "neq lt gt range"))
        read_ports(words, field, tests);
      else if (!words.done())
        tests.push_back(eq(field, read_port(words)));
    };
    if (words.accept("source")) add(l4::src);
    add(l4::dst);
    return all_of(tests);
  }

  /// Whether `test` holds for a member of the group, or of one within it.
  Expr in_group(std::string_view name, const std::function<Expr(Words&)>& test) {
    std::vector<Expr> tests;
    std::set<std::string_view> seen{name};
    std::vector<const std::vector<Statement>*> waiting{&members_of(name)};
    const auto read = [&](Words& words) {
      if (words.accept("description")) return;
      if (!words.accept("group-object"))
        tests.push_back(test(words));
      else if (const std::string_view inner = words.take(); seen.insert(inner).second)
        waiting.push_back(&members_of(inner));
      words.finish();
    };
    while (!waiting.empty()) {
      const std::vector<Statement>& members = *waiting.back();
      waiting.pop_back();
      for (const Statement& member : members) import_.read(member, read);
    }
    if (tests.empty()) refuse("the group is empty, which releases of IOS read in different ways");
    return any_of(tests);
  }

  const std::vector<Statement>& members_of(std::string_view name) const {
    const auto found = device_.groups.find(name);
    if (found == device_.groups.end()) refuse_word(name, "an object group that the file defines");
    return found->second;
  }

  Import& import_;
  const Device& device_;
  const Family& family_;
};

} // namespace

std::vector<AccessRule> read_access_list(Import& import, const Device& device, const Device::List& list,
                                         const Family& family) {
  std::vector<AccessRule> rules;
  Matcher matcher(import, device, family);
  for (const auto& numbered : list.lines) {
    const Source source = numbered.second.source;
    const auto read = [&](Words& words) {
      while (words.accept("access-list sequence") || (parse_number(words.peek()) && !words.take().empty()))
        continue;
      const bool permits = words.peek() == "permit";
      words.expect("permit deny");
      try {
        rules.push_back(
            {list.is_standard ? matcher.standard(words) : matcher.extended(words, source), permits, source});
      } catch (const UserError& error) {
        refuse(error.what());
      }
    };
    import.read(numbered.second, read);
  }
  return rules;
}

} // namespace clew::net::ios
