// The patterns of Classifier, and of IPClassifier and IPFilter.
#include "net/import/click/router.h"
#include "net/import/click/tokens.h"

#include <algorithm>

namespace clew::net::click {
namespace {

using std::string_view;

/// A value that lies so many bits into a frame.
struct Piece {
  int start;
  Expr value;
};

std::vector<Piece> layout(const Family& family, bool is_tagged, int transport_bits = tcp::bits) {
  std::vector<Piece> pieces{{0, eth::dst}, {48, eth::src}};
  if (is_tagged) pieces.insert(pieces.end(), {{96, sized(0x8100, 16)}, {112, resize(vlan, 16)}});
  const int network = eth::bits + (is_tagged ? 32 : 0), transport = network + family.header_bits;
  pieces.push_back({network - 16, eth::type});
  for (Field field : family.fields) {
    // Naming a field of IPv6 would ask for IPv6 packets.
    if (family.width != 32) field.name = name_id("byte pattern");
    pieces.push_back({network + field.address.offset, field});
  }
  for (const Field& field : tcp::fields)
    if (field.address.offset < transport_bits) pieces.push_back({transport + field.address.offset, field});
  for (const Field& field : payload::fields)
    pieces.push_back({transport + transport_bits + field.address.offset, field});
  return pieces;
}

/// Bytes that no piece covers, such as checksums, may match or not.
Expr pieces_hold(const std::vector<Piece>& pieces, int offset, string_view bytes, std::string mask) {
  std::vector<Expr> tests;
  for (const auto& [start, value] : pieces) {
    Wide bits = 0, wanted = 0;
    for (int bit = start - 8 * offset; bit < start - 8 * offset + int(value->width); ++bit) {
      const bool is_inside = bit >= 0 && bit < int(8 * bytes.size());
      const int place = 0x80 >> (bit & 7);
      bits = bits << 1 | (is_inside && (bytes[bit / 8] & place));
      wanted = wanted << 1 | (is_inside && (mask[bit / 8] & place));
      if (is_inside) mask[bit / 8] = char(mask[bit / 8] & ~place);
    }
    if (wanted == 0) continue;
    const Expr test = masked(value, bits, wanted);
    // Inside a tunnel, something else lies where the transport header was.
    const bool may_lack = value->kind == ExprNode::Kind::Read && start >= eth::bits + ip::bits;
    tests.push_back(may_lack ? (exists(value->field) && test) ||
                                   (!exists(value->field) && symbolic(1, "tunnelled bytes"))
                             : test);
  }
  if (mask.find_first_not_of('\0') != mask.npos)
    tests.push_back(symbolic(1, "unmodelled bytes " + std::to_string(offset)));
  return all_of(tests);
}

constexpr string_view icmp_types = "echo-reply=0 unreachable=3 sourcequench=4 redirect=5 echo=8 "
                                   "routeradvert=9 routersolicit=10 timeexceeded=11 "
                                   "parameterproblem=12 timestamp=13 timestamp-reply=14 inforeq=15 "
                                   "inforeq-reply=16 maskreq=17 maskreq-reply=18";
constexpr string_view tcp_flags = "fin=1 syn=2 rst=4 psh=8 ack=16 urg=32";

class IpPattern {
public:
  IpPattern(const Visit& visit, string_view text) : visit_(visit), text_(spaced(text)), words_(text_) {}

  Expr whole() {
    if (words_.peek(1).empty() && words_.accept("- any all")) return always();
    Expr result = choice();
    words_.finish();
    return result;
  }

private:
  /// What a bare value inherits, as in "src port 80 or 81".
  struct Qualifiers {
    string_view kind, side, protocol;
  };

  static std::string spaced(string_view text) {
    std::string result;
    for (size_t at = 0; at < text.size(); ++at) {
      const string_view two = text.substr(at, 2);
      if (is_among(two, "&& || == != <= >="))
        result.append(" ").append(two).append(" "), ++at;
      else if (string_view("()!&<>=[]?").find(text[at]) != string_view::npos)
        result.append({' ', text[at], ' '});
      else
        result += text[at] == '\n' ? ' ' : text[at];
    }
    return result;
  }

  Expr choice() {
    if (++depth_ > 100) refuse("it nests more than 100 deep");
    std::vector<Expr> alternatives;
    do {
      std::vector<Expr> factors{factor()};
      while (words_.accept("and &&") || !(words_.done() || is_among(words_.peek(), "or || ) ? :")))
        factors.push_back(factor());
      alternatives.push_back(all_of(factors));
    } while (words_.accept("or ||"));
    Expr test = any_of(alternatives);
    if (words_.accept("?")) {
      const Expr then = choice();
      words_.expect(":");
      test = (test && then) || (!test && choice());
    }
    --depth_;
    return test;
  }

  Expr factor() {
    bool is_negated = false;
    while (words_.accept("not !")) is_negated = !is_negated;
    Expr test = words_.accept("true")    ? always()
                : words_.accept("false") ? never()
                : words_.accept("(")     ? closed()
                                         : primitive(is_negated);
    return is_negated ? !test : test;
  }

  Expr closed() {
    Expr inside = choice();
    words_.expect(")");
    return inside;
  }

  Expr primitive(bool& is_negated) {
    Qualifiers given;
    bool has_any = false;
    for (;; has_any = true) {
      const string_view word = words_.peek();
      if (is_among(word, "host net port proto opt type tos dscp ttl id len vers hl win frag unfrag ect ce"))
        given.kind = word;
      else if (is_among(word, "tcp udp icmp igmp ipip dccp sctp gre tcpudp transp"))
        given.protocol = word;
      else if (word == "src" && is_among(words_.peek(2), "dst dest") &&
               is_among(words_.peek(1), "and && or ||"))
        words_.take(), given.side = is_among(words_.take(), "and &&") ? "both" : "";
      else if (is_among(word, "src dst dest"))
        given.side = word;
      else if (is_among(word, "not !"))
        is_negated = !is_negated;
      else if (!is_among(word, "ip ether"))
        break;
      words_.take();
    }
    std::optional<Range> bytes;
    if (words_.accept("[")) {
      const std::vector<string_view> parts = split(words_.take(), ":");
      if (parts.empty()) refuse("the brackets name no bytes");
      bytes = {integer_in(parts[0], 10), parts.size() > 1 ? integer_in(parts[1], 3) : 1};
      words_.expect("]");
    }
    const std::optional<string_view> mask = words_.accept("&") ? std::optional(words_.take()) : std::nullopt;
    const string_view relation = is_among(words_.peek(), "= == != < > <= >=") ? words_.take() : "==";
    if (bytes) return raw(given, *bytes, mask, relation);
    const bool takes_value = !is_among(given.kind, "frag unfrag ect ce") && !words_.done() &&
                             !is_among(words_.peek(), "and && or || ) ( ? : src dst dest ip ether");
    if (!takes_value) return valueless(given, relation == "!=");
    const string_view value = words_.take();
    if (given.kind.empty()) given.kind = kind_of(value, given, has_any ? Qualifiers{} : last_);
    if (!has_any && is_among(given.kind, "host net port"))
      given = {given.kind, last_.side, given.kind == "port" ? last_.protocol : ""};
    last_ = given;
    return compare(given, mask, relation, value);
  }

  string_view kind_of(string_view value, const Qualifiers& given, const Qualifiers& before) const {
    if (parse_number(value) && before.kind.empty()) refuse_word(value, "enough: say what has this value");
    if (parse_number(value)) return before.kind;
    if (number_named(value, tcp_flags)) return "opt";
    if (number_named(value, icmp_types) &&
        (value != "echo" || given.protocol == "icmp" || before.kind == "type"))
      return "type";
    return visit_.router.find_prefix(visit_.element, value, 32) ||
                   visit_.router.find_mac(visit_.element, value)
               ? "host"
               : "port";
  }

  static Expr of_protocol(string_view name) {
    if (name.empty() || name == "transp") return always();
    return name == "tcpudp" ? eq(ip::proto, protocol::tcp) || eq(ip::proto, protocol::udp)
                            : eq(ip::proto, protocol_in(name));
  }

  static Expr valueless(const Qualifiers& given, bool is_negated) {
    const Expr is_fragment = masked(ip::flags, 1, 1) || ne(ip::fragment, 0);
    if (is_among(given.kind, "frag unfrag")) return given.kind == "frag" ? is_fragment : !is_fragment;
    if (is_among(given.kind, "ect ce"))
      return given.kind == "ce" ? masked(ip::tos, 3, 3) : !masked(ip::tos, 0, 3);
    if (given.protocol.empty() || !(given.kind.empty() || given.kind == "proto"))
      refuse("a pattern lacks its value");
    return is_negated ? !of_protocol(given.protocol) : of_protocol(given.protocol);
  }

  static Expr relate(Expr field, std::optional<string_view> mask, string_view relation, Wide number) {
    if (mask) field = field & integer_in(*mask, field->width);
    if (number > wide_mask(field->width)) refuse("a value does not fit its field");
    if (relation == "<" || relation == ">=") return relation == "<" ? lt(field, number) : ge(field, number);
    if (relation == ">" || relation == "<=") return relation == ">" ? gt(field, number) : le(field, number);
    return relation == "!=" ? ne(field, number) : eq(field, number);
  }

  Expr raw(const Qualifiers& given, Range bytes, std::optional<string_view> mask, string_view relation) {
    if (!is_among(relation, "= == !=") || bytes.high > 4)
      refuse("Clew compares up to four bytes, and only for equality");
    const Wide value = integer_in(words_.take(), 8 * bytes.high),
               bits = mask ? integer_in(*mask, 8 * bytes.high) : ~Wide{0};
    std::string wanted, kept;
    for (int shift = 8 * int(bytes.high) - 8; shift >= 0; shift -= 8)
      wanted += char(value >> shift), kept += char(bits >> shift);
    const Expr test =
        pieces_hold(layout(ipv4(), false), int(bytes.low) + (given.protocol.empty() ? at_ip : at_transport),
                    wanted, kept);
    return of_protocol(given.protocol) && (given.protocol.empty() ? always() : eq(ip::fragment, 0)) &&
           (relation == "!=" ? !test : test);
  }

  static Expr on_sides(string_view side, const Field& src, const Field& dst,
                       const std::function<Expr(const Field&)>& test) {
    if (side.empty() || side == "both") return side.empty() ? test(src) || test(dst) : test(src) && test(dst);
    return test(side == "src" ? src : dst);
  }

  Expr compare(const Qualifiers& given, std::optional<string_view> mask, string_view relation,
               string_view value) {
    // Click reads these as denials of "==", ">=" and ">" for both sides together, but not of the protocol.
    const bool denies = is_among(relation, "!= < <=");
    const string_view plain = relation == "!="   ? "=="
                              : relation == "<"  ? ">="
                              : relation == "<=" ? ">"
                                                 : relation;
    const auto signed_as = [&](const Expr& test) { return denies ? !test : test; };
    const auto number = [&](string_view names) {
      return number_named(value, names) ? Wide{*number_named(value, names)} : integer_in(value, 16);
    };
    const Expr is_first = eq(ip::fragment, 0);
    if (is_among(given.kind, "host net")) {
      const std::optional<Prefix> found =
          visit_.router.find_prefix(visit_.element, value, 32, given.kind == "net");
      if (const auto mac = visit_.router.find_mac(visit_.element, value); mac && !found)
        return signed_as(
            on_sides(given.side, eth::src, eth::dst, [&](const Field& field) { return eq(field, *mac); }));
      const Prefix prefix = found ? *found : visit_.router.prefix(visit_, value, 32);
      if (words_.accept("mask")) mask = words_.take();
      const Wide bits = !mask                 ? ~wide_mask(32 - prefix.length)
                        : parse_number(*mask) ? *parse_number(*mask)
                                              : prefix_in(*mask).address;
      return of_protocol(given.protocol) &&
             signed_as(on_sides(given.side, ip::src, ip::dst,
                                [&](const Field& field) { return masked(field, prefix.address, bits); }));
    }
    if (given.kind == "port")
      return of_protocol(given.protocol.empty() ? "tcpudp" : given.protocol) && is_first &&
             signed_as(on_sides(given.side, l4::src, l4::dst, [&](const Field& field) {
               return relate(field, mask, plain, port_in(value));
             }));
    if (given.kind == "opt")
      return of_protocol("tcp") && is_first && masked(tcp::flags, number(tcp_flags), number(tcp_flags));
    if (given.kind == "type")
      return of_protocol("icmp") && is_first && relate(icmp::type, mask, relation, number(icmp_types));
    if (given.kind == "win")
      return of_protocol("tcp") && is_first && relate(tcp::window, mask, relation, number(""));
    if (given.kind == "proto") return relate(ip::proto, mask, relation, protocol_in(value));
    const std::pair<string_view, Expr> fields[] = {
        {"tos", ip::tos},    {"dscp", slice(ip::tos, 2, 6)}, {"ttl", ip::ttl}, {"id", ip::id},
        {"len", ip::length}, {"vers", ip::version},          {"hl", ip::ihl}};
    const auto* field = std::find_if(std::begin(fields), std::end(fields),
                                     [&](const auto& each) { return each.first == given.kind; });
    if (field == std::end(fields)) refuse_word(value, "wanted here");
    return of_protocol(given.protocol) && relate(field->second, mask, relation, number(""));
  }

  const Visit& visit_;
  std::string text_;
  Words words_;
  Qualifiers last_;
  int depth_ = 0;
};

/// Hex digits as bytes, or the mask that leaves out each "?" among them.
std::string bytes_in(string_view digits, bool as_mask) {
  if (digits.size() % 2 != 0) refuse_word(digits, "whole bytes");
  std::string bytes(digits.size() / 2, '\0');
  for (size_t at = 0; at < digits.size(); ++at) {
    const int nibble = digits[at] == '?' ? 0
                       : as_mask         ? 15
                                         : int(number_in(std::string("0x") + digits[at], 4));
    bytes[at / 2] = char(bytes[at / 2] << 4 | nibble);
  }
  return bytes;
}

} // namespace

Expr frame_holds(int offset, string_view bytes, string_view mask) {
  const auto in = [&](bool is_tagged) {
    if (offset + bytes.size() <= at_ip)
      return pieces_hold(layout(ipv4(), is_tagged), offset, bytes, std::string(mask));
    std::vector<Expr> tests;
    for (const Family* family : {&ipv4(), &ipv6()}) {
      const auto holds = [&](int transport_bits) {
        return pieces_hold(layout(*family, is_tagged, transport_bits), offset, bytes, std::string(mask));
      };
      // The payload of UDP and ICMP starts after 8 bytes. A tunnel's header has no TCP fields.
      const Expr is_short =
          offset + bytes.size() <= at_udp_payload
              ? never()
              : exists(tcp::window) && (eq(family->proto, protocol::udp) || eq(family->proto, family->icmp));
      tests.push_back(family->is() && ((is_short && holds(64)) || (!is_short && holds(tcp::bits))));
    }
    return any_of(tests);
  };
  return (eq(vlan, 0) && in(false)) || (ne(vlan, 0) && in(true));
}

Expr byte_pattern(const Visit& visit, string_view pattern) {
  if (pattern == "-") return always();
  std::vector<Expr> tests;
  bool is_negated = false;
  for (const std::string& word : words_of(pattern)) {
    is_negated |= word.starts_with('!');
    const std::vector<string_view> parts = split(word, "!/%");
    if (parts.empty()) continue;
    if (parts.size() < 2) refuse_word(word, "a pattern such as 12/0800");
    std::string mask = bytes_in(parts[1], true);
    const std::string given = parts.size() > 2 ? bytes_in(parts[2], false) : mask;
    for (size_t at = 0; at < std::min(mask.size(), given.size()); ++at) mask[at] = char(mask[at] & given[at]);
    if (visit.position >= 0 && visit.position < at_tcp_payload &&
        visit.position + number_in(parts[0], 16) >= at_tcp_payload)
      visit.router.import.assume(visit.source, "offsets into a packet count no IP or TCP options");
    const Expr test =
        visit.position < 0
            ? visit.unknown("what lies in bytes that are no Ethernet or IP header")
            : frame_holds(visit.position + int(number_in(parts[0], 16)), bytes_in(parts[1], false), mask);
    tests.push_back(is_negated ? !test : test);
    is_negated = false;
  }
  return all_of(tests);
}

Expr ip_pattern(const Visit& visit, string_view pattern) { return IpPattern(visit, pattern).whole(); }

} // namespace clew::net::click
