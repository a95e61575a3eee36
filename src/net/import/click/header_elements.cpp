// Elements that check, change, add and strip headers.
#include "net/import/click/router.h"
#include "net/import/click/tokens.h"
#include "net/models/forwarding.h"
#include "net/models/mirror.h"
#include "net/models/neighbours.h"
#include "net/models/tunnels.h"

namespace clew::net::click {
namespace {

Encapsulation in_udp(bool carries_frame) {
  return {protocol::udp, {l4::src, l4::dst, udp::length}, 64, carries_frame};
}

Position moved(Position position, int bytes) {
  if (position <= searched && bytes != 0) refuse("Clew does not know where the search has left the data");
  if (position >= 0 && position + bytes < 0) refuse("it goes back beyond the Ethernet header");
  return position < 0 ? position : position + bytes;
}

std::vector<Range> addresses_in(const Visit& visit, const std::optional<std::string>& list, unsigned width) {
  std::vector<Range> addresses;
  for (const std::string& word : words_of(list.value_or("")))
    addresses.push_back(range_of(visit.router.prefix(visit, word, width)));
  return addresses;
}

/// Finds the IP header `offset` bytes into the data, and goes on if `is_valid`.
Code find_header(const Visit& visit, const Family& family, int offset, const Expr& is_valid, Code then) {
  const Position header = visit.position == wrapped ? at_ip : moved(visit.position, offset);
  if (header == bare || header == at_ethernet) return visit.out(1);
  const bool is_tagged = header == at_ip + 4;
  const Code found = branch(family.is() && is_valid,
                            block({std::move(then), visit.out(0, moved(at_ip, -offset))}), visit.out(1));
  if (is_tagged) return branch(ne(vlan, 0), block({assign(vlan, 0), found}), visit.out(1));
  return branch(eq(vlan, 0), block({uncover(header, at_ip), found}), visit.out(1));
}

Code check_ipv4(const Visit& visit) {
  // Old configurations give the bad sources first.
  const std::optional<std::string> first = visit.find(0, "");
  const bool is_old = first && !parse_number(*first);
  std::vector<Range> bad = addresses_in(visit, is_old ? first : visit.find(99, "BADSRC"), 32),
                     good = addresses_in(visit, visit.find(99, "GOODDST"), 32);
  if (is_old || visit.find(99, "INTERFACES")) bad.insert(bad.end(), {{0, 0}, {0xffffffff, 0xffffffff}});
  for (const std::string& word : words_of(visit.find(99, "INTERFACES").value_or(""))) {
    const Prefix own = visit.router.prefix(visit, word, 32, true);
    bad.push_back({range_of(own).high, range_of(own).high});
    good.push_back({own.address, own.address});
  }
  return find_header(visit, ipv4(), int(integer_in(visit.find(is_old, "OFFSET").value_or("0"), 10)),
                     !within(ip::src, bad) || within(ip::dst, good), assign(destination(ipv4()), ip::dst));
}

Code check_ipv6(const Visit& visit) {
  std::vector<Range> bad = addresses_in(visit, visit.find(0, "BADADDRS"), 128);
  bad.push_back({wide_mask(128), wide_mask(128)});
  return find_header(visit, ipv6(), int(integer_in(visit.find(1, "OFFSET").value_or("0"), 10)),
                     !within(ip6::src, bad), {});
}

/// The address that an argument points to, by its offset in the data or as "src" or "dst".
const Field& address_at(const Visit& visit, const Family& family, const std::string& place) {
  if (place == "src" || place == "dst") return place == "src" ? family.src : family.dst;
  const int bits = 8 * ((visit.position < 0 ? 0 : visit.position - at_ip) + int(integer_in(place, 10)));
  if (bits != family.src.address.offset && bits != family.dst.address.offset)
    refuse("no address of the IP header lies at this offset");
  return bits == family.src.address.offset ? family.src : family.dst;
}

Code get_address(const Visit& visit, const Family& family) {
  if (visit.find(1, "ANNO")) refuse("Clew models only the usual destination annotation");
  const std::optional<std::string> named = visit.find(99, "IP");
  return visit.on(family,
                  block({assign(destination(family),
                                address_at(visit, family, named ? *named : visit.argument(0, "OFFSET"))),
                         visit.out()}));
}

Code store_address(const Visit& visit) {
  const bool is_given = visit.element.arguments.size() > 1;
  const Field& field = address_at(visit, ipv4(), visit.argument(is_given, "OFFSET"));
  const Field& annotation = destination(ipv4());
  return visit.on(
      ipv4(), is_given
                  ? block({assign(field, visit.router.address(visit, visit.argument(0, "ADDR"), ipv4())),
                           visit.out()})
                  : branch(ne(annotation, 0), block({assign(field, annotation), visit.out()}), visit.out(1)));
}

/// Puts an Ethernet header in front of an IP packet.
Code frame(const Visit& visit, Wide type, const Expr& src, Code address) {
  if (visit.position == bare) return fail("a frame that holds no IP packet is not followed");
  if (visit.position == wrapped || (type != ipv4().ether_type && type != ipv6().ether_type))
    return visit.out(0, wrapped);
  return block({uncover(visit.position, at_ip),
                constrain(eq(eth::type, type), "the Ethernet type is not that of the packet"),
                assign(vlan, 0), assign(eth::src, src), forget_next_hop(), std::move(address),
                visit.out(0, at_ethernet)});
}

Code add_ethernet(const Visit& visit) {
  const Code tag =
      visit.element.kind == "EtherVLANEncap"
          ? assign(vlan, visit.number(3, visit.find(99, "VLAN_ID") ? "VLAN_ID" : "VLAN_TCI", 16) & 0xfff)
          : nullptr;
  return frame(visit, visit.number(0, "ETHERTYPE", 16), visit.router.mac(visit, visit.argument(1, "SRC")),
               block({assign(eth::dst, visit.router.mac(visit, visit.argument(2, "DST"))), tag}));
}

Code resolve(const Visit& visit, const Family& family) {
  if (visit.input != 0) return fail("it is no answer to a query for a neighbour");
  const Field& neighbour = destination(family);
  return frame(visit, family.ether_type,
               visit.router.mac(visit, visit.find(1, "ETH").value_or(visit.argument(0, "IP"))),
               block({constrain(ne(neighbour, 0), "the destination annotation is not set"),
                      address_to(family, neighbour)}));
}

/// Makes a tunnel of a packet or a frame, and replaces the headers of a payload.
Code add_ip(const Visit& visit, const Encapsulation& how, const Expr& src, const std::string& dst,
            Code transport) {
  const Field& annotation = destination(ipv4());
  const Expr to = dst == "DST_ANNO" ? Expr(annotation) : visit.router.address(visit, dst, ipv4());
  const Wide ttl = integer_in(visit.find(99, "TTL").value_or("250"), 8);
  const Wide tos = visit.find(99, "DSCP") ? visit.number(99, "DSCP", 6) << 2
                                          : integer_in(visit.find(99, "TOS").value_or("0"), 8);
  Code code;
  if (visit.position == at_ip || visit.position == at_ethernet)
    code = encapsulate({ipv4(), src, to, ttl},
                       {how.protocol, how.fields, how.bits, visit.position == at_ethernet});
  else if (visit.position == bare || visit.position == at_transport + how.bits / 8)
    code = block({constrain(ipv4().is(), "the payload is taken from IPv4 packets"), assign(ip::src, src),
                  assign(ip::dst, to), assign(ip::proto, *how.protocol), assign(ip::ttl, ttl),
                  assign(ip::fragment, 0)});
  else
    refuse("the data starts in the middle of a header");
  return block({code, assign(ip::tos, tos), assign(ip::flags, visit.flag(99, "DF", false) ? 2 : 0),
                assign(vlan, 0), std::move(transport), assign(annotation, ip::dst), visit.out(0, at_ip)});
}

Code add_udp(const Visit& visit) {
  return add_ip(visit, in_udp(false), visit.router.address(visit, visit.argument(0, "SRC"), ipv4()),
                visit.argument(2, "DST"),
                block({assign(l4::src, port_in(visit.argument(1, "SPORT"))),
                       assign(l4::dst, port_in(visit.argument(3, "DPORT")))}));
}

Code count_hop(const Visit& visit, const Family& family) {
  const Expr is_spared = visit.flag(99, "MULTICAST", true) ? never() : family.is_multicast(family.dst);
  if (!visit.flag(99, "ACTIVE", true)) return visit.out();
  return visit.on(family, first_match({{is_spared, visit.out()}, {le(family.ttl, 1), visit.out(1)}},
                                      block({decrement_ttl(family.ttl), visit.out()})));
}

Code turn_round(const Visit& visit, Code more) {
  const Expr has_ports =
      (eq(ip::proto, protocol::tcp) || eq(ip::proto, protocol::udp)) && eq(ip::fragment, 0);
  return block({swap(ip::src, ip::dst), branch(has_ports, swap(l4::src, l4::dst)),
                branch(has_ports && eq(ip::proto, protocol::tcp), swap(tcp::seq, tcp::ack)), std::move(more),
                visit.flag(0, "DST_ANNO", true) ? assign(destination(ipv4()), ip::dst) : nullptr,
                visit.out()});
}

/// Between IPv4 and the IPv6 addresses ::ffff:a.b.c.d.
Code translate(const Visit& visit, const Family& from, const Family& to) {
  const Field src = local("_translated src", to.width), dst = local("_translated dst", to.width);
  const Wide mapped = Wide{0xffff} << 32;
  const auto convert = [&](const Field& address) {
    return to.width == 32 ? resize(address, 32) : resize(address, 128) | mapped;
  };
  const Code ping = first_match({{eq(icmp::type, from.echo_request), assign(l4::src, to.echo_request << 8)},
                                 {eq(icmp::type, from.echo_reply), assign(l4::src, to.echo_reply << 8)}},
                                fail("the translation of an ICMP error is not followed"));
  return visit.on(from, block({to.width == 32 ? constrain(in_prefix(ip6::src, mapped, 96) &&
                                                              in_prefix(ip6::dst, mapped, 96),
                                                          "the addresses stand for no IPv4 ones")
                                              : nullptr,
                               assign(src, convert(from.src)), assign(dst, convert(from.dst)),
                               change_family(from, to), assign(to.src, src), assign(to.dst, dst),
                               discard({src, dst}), to.width == 32 ? assign(ip::flags, 2) : nullptr,
                               branch(eq(to.proto, from.icmp), block({assign(to.proto, to.icmp), ping})),
                               visit.out(0, at_ip)}));
}

/// Only the start of a payload is modelled, so the pattern may also lie elsewhere.
Code search(const Visit& visit) {
  if (visit.position < 0 || visit.position > at_tcp_payload || visit.find(99, "ANNO") ||
      !visit.flag(99, "SET_ANNO", true))
    refuse("Clew models one search of a whole payload, with the usual annotation");
  const std::string pattern = unquoted(visit.argument(0, "PATTERN"));
  if (pattern.empty()) refuse("the pattern is empty");
  return branch(payload::contains(pattern) ||
                    visit.unknown("what a search finds beyond the payload's first bytes"),
                visit.out(0, searched - visit.position), visit.out(1));
}

Code undo_search(const Visit& visit) {
  if (visit.find(0, "ANNO")) refuse("Clew models only the usual annotation of a search");
  return visit.out(0, visit.position <= searched ? searched - visit.position : visit.position);
}

Code set(const Visit& visit, const Field& field, const Expr& value) {
  return block({assign(field, value), visit.out()});
}

} // namespace

Code uncover(Position position, Position wanted) {
  if (position == wanted) return {};
  if (position != at_transport && position != at_udp_payload)
    refuse("the data does not start at the header that this element needs");
  const bool carries_frame = wanted == at_ethernet;
  return block({constrain(ipv4().is(), "the outer header is no IPv4 header"),
                decapsulate(ipv4(),
                            position == at_transport ? Encapsulation{.carries_frame = carries_frame}
                                                     : in_udp(carries_frame),
                            ipv4())});
}

const std::vector<Model>& header_models() {
  static const std::vector<Model> models{
      {"Strip",
       [](const Visit& visit) {
         return visit.out(0, moved(visit.position, int(visit.number(0, "LENGTH", 10))));
       }},
      {"Unstrip",
       [](const Visit& visit) {
         return visit.out(0, moved(visit.position, -int(visit.number(0, "LENGTH", 10))));
       }},
      {"StripIPHeader", [](const Visit& visit) { return visit.on(ipv4(), visit.out(0, at_transport)); }},
      {"UnstripIPHeader StripToNetworkHeader", [](const Visit& visit) { return visit.out(0, at_ip); }},
      {"StripTCPHeader",
       [](const Visit& visit) {
         if (visit.position != at_transport) refuse("the data does not start at the TCP header");
         return visit.on(ipv4(), visit.out(0, at_tcp_payload));
       }},
      {"UnstripTCPHeader",
       [](const Visit& visit) {
         const bool is_beyond = visit.position > at_transport || visit.position <= searched;
         return visit.out(0, is_beyond ? at_transport : visit.position);
       }},
      {"Search", search},
      {"UnstripAnno", undo_search},
      {"CheckIPHeader CheckIPHeader2", check_ipv4},
      {"CheckIP6Header", check_ipv6},
      {"MarkIPHeader",
       [](const Visit& visit) {
         return find_header(visit, ipv4(), int(integer_in(visit.find(0, "OFFSET").value_or("0"), 10)),
                            always(), {});
       }},
      {"MarkIP6Header",
       [](const Visit& visit) {
         return find_header(visit, ipv6(), int(integer_in(visit.find(0, "OFFSET").value_or("0"), 10)),
                            always(), {});
       }},
      {"GetIPAddress", [](const Visit& visit) { return get_address(visit, ipv4()); }},
      {"GetIP6Address", [](const Visit& visit) { return get_address(visit, ipv6()); }},
      {"SetIPAddress",
       [](const Visit& visit) {
         return set(visit, destination(ipv4()),
                    visit.router.address(visit, visit.argument(0, "IPADDR"), ipv4()));
       }},
      {"SetIP6Address",
       [](const Visit& visit) {
         return set(visit, destination(ipv6()),
                    visit.router.address(visit, visit.argument(0, "ADDR"), ipv6()));
       }},
      {"StoreIPAddress", store_address},
      {"FixIPSrc",
       [](const Visit& visit) {
         return block({branch(needs_source, assign(ip::src, visit.router.address(
                                                                visit, visit.argument(0, "IPADDR"), ipv4()))),
                       set(visit, needs_source, 0)});
       }},
      {"SetIPDSCP",
       [](const Visit& visit) {
         return visit.on(ipv4(), set(visit, ip::tos, (ip::tos & 3) | visit.number(0, "DSCP", 6) << 2));
       }},
      {"DecIPTTL", [](const Visit& visit) { return count_hop(visit, ipv4()); }},
      {"DecIP6HLIM", [](const Visit& visit) { return count_hop(visit, ipv6()); }},
      {"EtherEncap EtherVLANEncap", add_ethernet},
      {"ARPQuerier", [](const Visit& visit) { return resolve(visit, ipv4()); }},
      {"IP6NDSolicitor", [](const Visit& visit) { return resolve(visit, ipv6()); }},
      {"EtherRewrite",
       [](const Visit& visit) {
         return block({forget_next_hop(), assign(eth::src, visit.router.mac(visit, visit.argument(0, "SRC"))),
                       set(visit, eth::dst, visit.router.mac(visit, visit.argument(1, "DST")))});
       }},
      {"EtherMirror",
       [](const Visit& visit) {
         return block({forget_next_hop(), swap(eth::src, eth::dst), visit.out()});
       }},
      {"VLANEncap",
       [](const Visit& visit) {
         return set(visit, vlan,
                    visit.number(0, visit.find(99, "VLAN_ID") ? "VLAN_ID" : "VLAN_TCI", 16) & 0xfff);
       }},
      {"VLANDecap", [](const Visit& visit) { return set(visit, vlan, 0); }},
      {"IPEncap",
       [](const Visit& visit) {
         return add_ip(visit, {protocol_in(visit.argument(0, "PROTO"))},
                       visit.router.address(visit, visit.argument(1, "SRC"), ipv4()),
                       visit.argument(2, "DST"), {});
       }},
      {"UDPIPEncap", add_udp},
      {"IPsecEncap",
       [](const Visit& visit) {
         return add_ip(visit, {protocol::ipv4}, sized(0, 32), "DST_ANNO",
                       block({encrypt("ipsec"), assign(needs_source, 1)}));
       }},
      {"IPsecESPUnencap",
       [](const Visit& visit) {
         return block(
             {branch(is_encrypted(), decrypt("ipsec")), uncover(visit.position, at_ip), visit.out(0, at_ip)});
       }},
      {"IPMirror", [](const Visit& visit) { return visit.on(ipv4(), turn_round(visit, {})); }},
      {"ICMPPingResponder",
       [](const Visit& visit) {
         return visit.on(
             ipv4(),
             branch(ipv4().is_icmp(ipv4().echo_request),
                    turn_round(visit, block({assign(l4::src, 0), assign(ip::ttl, 255), assign(paint, 0)})),
                    visit.out(1)));
       }},
      {"ProtocolTranslator46", [](const Visit& visit) { return translate(visit, ipv4(), ipv6()); }},
      {"ProtocolTranslator64", [](const Visit& visit) { return translate(visit, ipv6(), ipv4()); }},
  };
  return models;
}

} // namespace clew::net::click
