#include "net/models/tunnels.h"

namespace clew::net {
namespace {

using Fields = std::vector<Field>;

Code each(const Fields& fields, const std::function<Code(const Field&)>& step) {
  std::vector<Code> steps;
  for (const Field& field : fields) steps.push_back(step(field));
  return block(steps);
}

Code allocate_any(const Field& field) {
  return block({allocate(field), assign(field, symbolic(field.width, name_of(field.name), field.notation))});
}

Code allocate_zero(const Field& field) { return block({allocate(field), assign(field, 0)}); }

Field after_l4(Field field, int bits) {
  field.address = {"L4", field.address.offset + bits};
  return field;
}

/// Private metadata that holds a field's value while the field moves.
Field held(const Field& field) { return local("_held." + name_of(field.name), field.width, field.notation); }
Code hold(const Field& field) { return assign(held(field), field); }
Code put_back(const Field& field) { return block({assign(field, held(field)), deallocate(held(field))}); }

Code lift_ethernet() { return block({each(eth::fields, hold), each(eth::fields, deallocate)}); }

Code place_ethernet(Address address) {
  return block({create_tag("L2", address), create_tag("START", {"L2"}), each(eth::fields, allocate),
                each(eth::fields, put_back)});
}

/// An IP header at L3 in which nothing varies yet.
Code new_header(const Family& family) {
  return block({each(family.fields, allocate_zero), assign(ip::version, family.version),
                family.width == 32 ? assign(ip::ihl, 5) : nullptr});
}

int gap_of(const Encapsulation& how) { return how.bits + (how.carries_frame ? eth::bits : 0); }

/// What to add to the inner length field to get the outer one.
int growth(const Family& outer, const Encapsulation& how, const Family& inner) {
  return (outer.header_bits + gap_of(how)) / 8 + int(inner.uncounted_bytes) - int(outer.uncounted_bytes);
}

Code drop_transport() { return block({discard(tcp::fields), discard(payload::fields)}); }

Encapsulation gre_with(bool key) {
  return key ? Encapsulation{protocol::gre, {gre::flags, gre::type, gre::key}, 64}
             : Encapsulation{protocol::gre, {gre::flags, gre::type}, 32};
}

Encapsulation vxlan_header() {
  return {protocol::udp, {l4::src, l4::dst, udp::length, vxlan::vni}, 128, true};
}

/// Whether the packet is as it entered the network, with nothing known about what it carries.
Expr is_plain() { return exists(tcp::window); }

/// Decapsulates whichever family is inside.
Code decapsulate_either(const Family& outer, const Encapsulation& how) {
  const Code v4 = decapsulate(outer, how, ipv4()), v6 = decapsulate(outer, how, ipv6());
  return first_match({{is_plain(), one_of({v4, v6})}, {exists(after_l4(ip6::src, gap_of(how))), v6}}, v4);
}

const Field encryption_key = global("encryption.key", 32);

/// All that may follow an IP header, as far as a box could read it without a key.
Fields encrypted_fields() {
  Fields fields = tcp::fields;
  fields.insert(fields.end(), payload::fields.begin(), payload::fields.end());
  for (const Field& field : {ip::src, ip::dst, ip6::src, ip6::dst}) fields.push_back(after_l4(field, 0));
  return fields;
}

} // namespace

Code encapsulate(const OuterHeader& outer, const Encapsulation& how) {
  const Family& family = outer.family;
  const auto wrap = [&](const Family& inner) {
    const unsigned added = (family.header_bits + gap_of(how)) / 8;
    const Field &length = family.length, &tos = family.tos;
    return block(
        {constrain(outer.mtu < added ? never() : !inner.exceeds(outer.mtu - added),
                   "with the tunnel's headers the packet exceeds the MTU"),
         assign(held(length), inner.length + growth(family, how, inner)), assign(held(tos), inner.tos),
         assign(held(family.src), outer.src), assign(held(family.dst), outer.dst),
         how.carries_frame ? each(eth::fields, hold) : lift_ethernet(),
         create_tag("L4", {"L3", -gap_of(how)}), create_tag("L3", {"L4", -family.header_bits}),
         new_header(family), each({length, tos, family.src, family.dst}, put_back),
         assign(family.ttl, outer.ttl), assign(family.proto, how.protocol.value_or(inner.tunnel_protocol)),
         each(how.fields, allocate_zero), place_ethernet({"L3", -eth::bits}),
         assign(eth::type, family.ether_type)});
  };
  return by_family(wrap, fail("only IP packets enter the tunnel"));
}

Code decapsulate(const Family& outer, const Encapsulation& how, const Family& inner) {
  const int gap = gap_of(how), grown = growth(outer, how, inner);
  const Code move_in = block({create_tag("L3", {"L4", gap}), create_tag("L4", {"L3", inner.header_bits})});
  const Code leave_outer = block(
      {how.carries_frame ? each(eth::fields, deallocate) : lift_ethernet(), each(outer.fields, deallocate)});
  const Code enter_frame = how.carries_frame
                               ? block({create_tag("L2", {"L3", -eth::bits}), create_tag("START", {"L2"})})
                               : place_ethernet({"L3", -eth::bits});
  const Code invent =
      block({constrain(ge(outer.length, grown + inner.header_bits / 8 - inner.uncounted_bytes),
                       "too short for a tunnel"),
             assign(held(inner.length), outer.length - grown), drop_transport(), leave_outer, move_in,
             create_tag("PAYLOAD", {"L4", tcp::bits}), create_tag("END", {"PAYLOAD", 8 * payload::bytes}),
             enter_frame, how.carries_frame ? each(eth::fields, allocate_any) : nullptr,
             each(inner.fields, allocate_any), each(tcp::fields, allocate_any),
             each(payload::fields, allocate_any), put_back(inner.length), assign(ip::version, inner.version),
             inner.width == 32 ? assign(ip::ihl, 5) : nullptr});
  const Code uncover =
      block({constrain(exists(after_l4(inner.src, gap)) && exists(after_l4(ip::version, gap)),
                       "the packet does not carry what this tunnel does"),
             each(how.fields, deallocate), leave_outer, move_in, enter_frame});
  return block({branch(is_plain(), invent, uncover), assign(eth::type, inner.ether_type)});
}

Code change_family(const Family& from, const Family& to) {
  const int change = to.width == 32 ? 20 : 0x10000 - 20;
  return block({assign(held(to.proto), from.proto), assign(held(to.ttl), from.ttl),
                assign(held(to.length), from.length + change), lift_ethernet(), each(from.fields, deallocate),
                create_tag("L3", {"L4", -to.header_bits}), new_header(to),
                each({to.proto, to.ttl, to.length}, put_back), place_ethernet({"L3", -eth::bits}),
                assign(eth::type, to.ether_type)});
}

Code ipip_encapsulate(const OuterHeader& outer) { return encapsulate(outer, {}); }

Code ipip_decapsulate(const Family& outer) {
  return first_match({{outer.is() && eq(outer.proto, protocol::ipv4), decapsulate(outer, {}, ipv4())},
                      {outer.is() && eq(outer.proto, protocol::ipv6), decapsulate(outer, {}, ipv6())}},
                     fail("not an IP-in-IP packet"));
}

Code gre_encapsulate(const OuterHeader& outer, std::optional<Wide> key) {
  return block({assign(held(gre::type), eth::type), encapsulate(outer, gre_with(key.has_value())),
                put_back(gre::type),
                key ? block({assign(gre::flags, 0x400), assign(gre::key, *key)}) : nullptr});
}

Code gre_decapsulate(const Family& outer, std::optional<Wide> key) {
  const Expr has_key = key ? exists(gre::key) && eq(gre::key, *key) : !exists(gre::key);
  return block({constrain(outer.is() && eq(outer.proto, protocol::gre), "not a GRE packet"),
                constrain(is_plain() || has_key, "the GRE key differs"),
                decapsulate_either(outer, gre_with(key.has_value()))});
}

Code vxlan_encapsulate(const OuterHeader& outer, Wide vni, Wide port) {
  const Family& family = outer.family;
  // The source port is a hash of the inner packet.
  return block({encapsulate(outer, vxlan_header()), choose(l4::src, {{49152, 65535}}), assign(l4::dst, port),
                assign(udp::length, family.length - (family.header_bits / 8 - family.uncounted_bytes)),
                assign(vxlan::vni, vni), assign(vlan, 0)});
}

Code vxlan_decapsulate(const Family& outer, Wide vni, Wide port) {
  return block(
      {constrain(outer.is() && eq(outer.proto, protocol::udp) && eq(l4::dst, port), "not a VXLAN packet"),
       constrain(is_plain() || (exists(vxlan::vni) && eq(vxlan::vni, vni)), "the VNI differs"),
       decapsulate_either(outer, vxlan_header())});
}

Code mpls_push(Wide label) {
  const Fields entry{mpls::label, mpls::bottom, mpls::ttl};
  const auto first = [](const Family& family) {
    return block({assign(held(mpls::ttl), family.ttl), assign(held(mpls::bottom), 1)});
  };
  return block({by_family(first, block({hold(mpls::ttl), assign(held(mpls::bottom), 0)})), lift_ethernet(),
                place_ethernet({"L2", -32}), each(entry, allocate), assign(mpls::label, label),
                put_back(mpls::bottom), put_back(mpls::ttl), assign(eth::type, mpls::ether_type)});
}

Code mpls_swap(Wide label) {
  return block({constrain(eq(eth::type, mpls::ether_type), "the packet has no label"),
                constrain(gt(mpls::ttl, 1), "the TTL ran out"), assign(mpls::ttl, mpls::ttl - 1),
                assign(mpls::label, label)});
}

Code mpls_pop() {
  const Code uncover =
      branch(is_ipv4(), assign(eth::type, ipv4().ether_type), assign(eth::type, ipv6().ether_type));
  return block({constrain(eq(eth::type, mpls::ether_type), "the packet has no label"),
                branch(mpls::bottom, uncover), each({mpls::label, mpls::bottom, mpls::ttl}, deallocate),
                lift_ethernet(), place_ethernet({"L2", 32})});
}

Code encrypt(std::string_view key) {
  const auto hide = [](const Field& field) { return branch(exists(field), allocate_any(field)); };
  const auto as_esp = [](const Family& family) {
    return block({allocate(family.proto), assign(family.proto, protocol::esp)});
  };
  return block({by_family(as_esp, fail("only IP packets are encrypted")), each(encrypted_fields(), hide),
                allocate(encryption_key), assign(encryption_key, name_id(key))});
}

Expr is_encrypted() { return exists(encryption_key); }

Code decrypt(std::string_view key) {
  const std::string_view reason = "the packet is not encrypted with this key";
  const auto from_esp = [&](const Family& family) {
    return block({constrain(eq(family.proto, protocol::esp), reason), deallocate(family.proto)});
  };
  return block({constrain(is_encrypted() && eq(encryption_key, name_id(key)), reason),
                by_family(from_esp, fail(reason)), discard(encrypted_fields()), deallocate(encryption_key)});
}

} // namespace clew::net
