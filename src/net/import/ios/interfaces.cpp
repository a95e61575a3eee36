// Reads the lines of an interface.
#include "net/import/ios/device.h"

namespace clew::net::ios {
namespace {

constexpr std::string_view harmless_on_interface =
    "description speed duplex negotiation media-type cdp lldp udld spanning-tree channel-protocol lacp pagp "
    "logging snmp "
    "load-interval bandwidth delay keepalive carrier-delay hold-queue flowcontrol storm-control power mls "
    "qos auto "
    "wrr-queue rcv-queue srr-queue priority-queue queue-set fair-queue random-detect arp mop clock serial "
    "ntp bfd isis "
    "mac-address physical-layer async group-range dampening history macro mdix tunnel exit half-duplex "
    "full-duplex "
    "ppp clns dialer peer autostate";
constexpr std::string_view harmless_ip_on_interface =
    "tcp redirects unreachables proxy-arp local-proxy-arp helper-address pim igmp cgmp dvmrp multicast "
    "mroute-cache "
    "route-cache flow ospf eigrp rip router hello-interval hold-time summary-address split-horizon "
    "authentication "
    "bandwidth-percent nd mld dhcp accounting nbar virtual-reassembly mask-reply load-sharing irdp "
    "sap cef";

class Reader {
public:
  Reader(Source source, Interface& port, Device& device) : source_(source), port_(port), device_(device) {}

  void read(Words& words) {
    if (words.accept("no")) {
      if (words.accept("shutdown shut")) port_.is_down = false;
      if (words.peek() == "autostate") port_.follows_ports = false;
      if (words.peek(1) == "proxy-arp") port_.has_proxy_arp = false;
      if (words.accept("switchport") && words.done()) port_.is_switched = false;
      if (words.accept("ip") && words.accept("address") && !port_.is_switched) port_.is_switched = false;
    } else if (words.accept("shutdown shut")) {
      port_.is_down = true;
    } else if (words.accept("switchport")) {
      read_switchport(words);
    } else if (is_among(words.peek(), "ip ipv6")) {
      read_layer(words, port_.layers[words.take() == "ip" ? 0 : 1]);
    } else if (words.accept("encapsulation")) {
      if (words.accept("ppp hdlc slip arpa")) return;
      words.expect("dot1Q dot1q");
      port_.tag = vlan_in(words.take());
      port_.is_native = words.accept("native");
      words.finish();
    } else if (words.accept("channel-group")) {
      port_.channel = "po" + to_text(words.number(16), Notation::Decimal);
    } else if (words.accept("mtu")) {
      const unsigned bytes = words.number(16);
      for (Layer& layer : port_.layers) layer.mtu = layer.mtu.value_or(std::pair(bytes, source_));
    } else if (words.accept("standby vrrp glbp")) {
      if (parse_number(words.peek())) words.take();
      if (const auto address = words.accept("ip ipv6") ? parse_prefix(words.peek()) : std::nullopt)
        port_.layers[address->width == 32 ? 0 : 1].standby.push_back({address->address, address->address});
    } else if (!words.accept(harmless_on_interface)) {
      refuse("it could change forwarding, and is not modelled");
    }
  }

private:
  void read_switchport(Words& words) {
    port_.is_switched = true;
    if (words.done() || words.accept("nonegotiate host priority autostate")) return;
    if (words.accept("mode")) {
      if (!words.accept("dynamic")) port_.is_trunk = words.peek() == "trunk", words.expect("trunk access");
    } else if (words.accept("access")) {
      words.expect("vlan");
      port_.access_vlan = vlan_in(words.take());
    } else if (words.accept("voice")) {
      words.expect("vlan");
      port_.voice_vlan = vlan_in(words.take());
    } else {
      words.expect("trunk");
      port_.has_trunk_lines = true;
      if (words.accept("encapsulation")) return words.expect("dot1q negotiate");
      const bool is_native = words.peek() == "native";
      words.expect("native allowed");
      words.expect("vlan");
      if (is_native)
        port_.native_vlan = vlan_in(words.take());
      else if (words.accept("add"))
        port_.allowed |= vlans_in(words.take());
      else if (words.accept("remove"))
        port_.allowed &= ~vlans_in(words.take());
      else if (words.accept("except"))
        port_.allowed = ~vlans_in(words.take());
      else
        port_.allowed = words.accept("all")    ? ~Vlans()
                        : words.accept("none") ? Vlans()
                                               : vlans_in(words.take());
      words.finish();
    }
  }

  void read_source_check(Words& words, Layer& layer) {
    words.expect("unicast");
    Layer::SourceCheck check{true, true, "", source_};
    if (!words.accept("reverse-path")) {
      words.expect("source");
      words.expect("reachable-via");
      check = {words.peek() == "rx", false, "", source_};
      words.expect("rx any");
    }
    while (!words.done())
      if (words.accept("allow-default"))
        check.allows_default = true;
      else if (!words.accept("allow-self-ping"))
        check.exceptions = words.take();
    layer.source_check = check;
  }

  void read_layer(Words& words, Layer& layer) {
    if (words.accept("address")) {
      port_.is_switched = false;
      layer.is_enabled = true;
      if (words.accept("dhcp negotiated autoconfig")) return void(device_.routing_protocol = source_);
      if (words.peek(1) == "link-local") return layer.standby.push_back(range_of(prefix_in(words.take())));
      const Prefix own = read_prefix(words);
      if (words.accept("eui-64")) layer.standby.push_back(range_of(own));
      // A new primary address takes the place of the old one.
      const bool is_primary = own.width == 32 && !words.accept("secondary");
      if (is_primary && layer.primary) return void(layer.addresses[*layer.primary] = {own, source_});
      if (is_primary) layer.primary = layer.addresses.size();
      layer.addresses.emplace_back(own, source_);
    } else if (words.accept("unnumbered enable")) {
      port_.is_switched = false;
      layer.is_enabled = true;
    } else if (words.accept("access-group traffic-filter")) {
      const Use use{std::string(words.take()), source_};
      (words.peek() == "in" ? layer.filter_in : layer.filter_out) = use;
      words.expect("in out");
    } else if (words.accept("policy")) {
      words.expect("route-map");
      layer.policy = {std::string(words.take()), source_};
    } else if (&layer == port_.layers.data() && words.accept("nat")) {
      port_.is_nat_inside = words.peek() == "inside";
      port_.is_nat_outside = !port_.is_nat_inside;
      words.expect("inside outside");
      words.finish();
    } else if (words.accept("verify")) {
      read_source_check(words, layer);
    } else if (words.accept("mtu")) {
      layer.mtu = {words.number(16), source_};
    } else if (!words.accept(harmless_ip_on_interface)) {
      refuse("it could change forwarding, and is not modelled");
    }
  }

  Source source_;
  Interface& port_;
  Device& device_;
};

} // namespace

Vlans vlans_in(std::string_view list) {
  Vlans vlans;
  for (const std::string_view item : split(list, ",")) {
    const size_t dash = item.find('-');
    const unsigned last = vlan_in(item.substr(dash + 1));
    for (unsigned number = vlan_in(item.substr(0, dash)); number <= last; ++number) vlans.set(number);
  }
  return vlans;
}

std::string read_interface_name(Words& words) {
  std::string name(words.take());
  if (name.find_first_of("0123456789") == name.npos) name += words.take();
  return short_name(name);
}

Prefix read_prefix(Words& words) {
  Prefix prefix = prefix_in(words.peek());
  if (words.take().find('/') == std::string_view::npos && prefix.width == 32)
    prefix.length = length_of_mask(prefix_in(words.take()).address);
  return prefix;
}

bool is_harmless_on_interface(std::string_view word) { return is_among(word, harmless_on_interface); }

void read_on_interface(Words& words, Source source, Interface& interface, Device& device) {
  Reader(source, interface, device).read(words);
}

} // namespace clew::net::ios
