// Elements that packets start from or leave by, and those of radio links.
#include "net/import/click/router.h"
#include "net/import/click/tokens.h"

namespace clew::net::click {
namespace {

constexpr std::string_view radio_receivers = "Prism2Decap ExtraDecap RadiotapDecap AthdescDecap WifiDecap";

Code takes_it(const Visit& visit) { return deliver(visit.element.kind + " takes it"); }

/// Whether what a device receives goes to an element that expects a radio's headers.
bool receives_wrapped(const Visit& visit) {
  std::vector<const Element*> waiting{&visit.element};
  std::set<const Element*> seen;
  while (!waiting.empty()) {
    const Element* element = waiting.back();
    waiting.pop_back();
    if (is_among(element->kind, radio_receivers)) return true;
    if (!seen.insert(element).second || element->kind.ends_with("Header") || element->kind.ends_with("Encap"))
      continue;
    for (const auto& [port, end] : element->outputs) waiting.push_back(&visit.router.elements[end.element]);
  }
  return false;
}

Code wrap(const Visit& visit, unsigned port = 0) {
  visit.router.import.assume(
      visit.source,
      "the headers of 802.11 are not modelled: they may hold anything, and carry the packet unchanged");
  return visit.out(port, wrapped);
}

Code receive_frame(const Visit& visit) {
  if (!visit.flag(99, "ACTIVE", true) && visit.element.kind != "FromDump")
    return fail("the device is not active");
  const bool is_wrapped = receives_wrapped(visit), is_filtered = visit.find(99, "BPF_FILTER").has_value();
  if (is_filtered && !is_wrapped) refuse("Clew does not model BPF filters");
  const Wide type = integer_in(visit.find(99, "PROTOCOL").value_or("0"), 16);
  return block({type != 0 ? constrain(eq(eth::type, type), "the device takes another protocol") : nullptr,
                is_filtered ? constrain(visit.unknown("what a filter finds in an 802.11 header"),
                                        "the filter drops it")
                            : nullptr,
                is_wrapped ? wrap(visit) : visit.out()});
}

Code send_frame(const Visit& visit) {
  if (visit.position == bare) return fail("a frame that holds no IP packet is not followed");
  if (visit.position == at_ip || visit.position <= searched)
    return lose("it is sent with no Ethernet header");
  return block({visit.position == wrapped ? nullptr : uncover(visit.position, at_ethernet),
                visit.router.leave(visit.element)});
}

Code send_packet(const Visit& visit) {
  if (visit.position <= searched) return lose("it is sent with no headers");
  return block(
      {visit.position > at_ip ? uncover(visit.position, at_ip) : nullptr, visit.router.leave(visit.element)});
}

Code receive_packet(const Visit& visit) {
  return block({constrain(eq(vlan, 0), "an IP packet has no VLAN"), visit.out(0, at_ip)});
}

/// The packet is the source's data if that looks like a frame or an IPv4 packet, and otherwise a payload.
Code from_data(const Visit& visit) {
  const std::string data = unquoted(visit.find(visit.element.kind == "TimedSource", "DATA").value_or(""));
  const std::string type = data.size() >= at_transport ? data.substr(12, 2) : "";
  const bool is_frame = type == std::string("\x08\x00", 2) || type == "\x86\xdd",
             is_packet = !is_frame && data.size() >= 20 && data[0] == 0x45;
  if (!is_frame && !is_packet) return visit.out(0, bare);
  const Position start = is_frame ? at_ethernet : at_ip;
  const std::string headers =
      data.substr(0, (type == "\x86\xdd" && is_frame ? 54 : at_transport) + 4 - start);
  const Expr is_ipv6_source = type == "\x86\xdd" && is_frame ? exists(ip6::src) : always();
  return block({constrain(eq(vlan, 0) && is_ipv6_source &&
                              frame_holds(start, headers, std::string(headers.size(), '\xff')),
                          "the source makes no such packet"),
                visit.out(0, start)});
}

Code made_with(const Visit& visit, const std::vector<Expr>& properties, Position position) {
  return block(
      {constrain(ipv4().is() && eq(vlan, 0) && all_of(properties), "the source makes no such packet"),
       assign(destination(ipv4()), ip::dst), visit.out(0, position)});
}

Expr has_address(const Visit& visit, const Field& field, size_t index, std::string_view keyword) {
  return eq(field, field.width == 48 ? visit.router.mac(visit, visit.argument(index, keyword))
                                     : visit.router.address(visit, visit.argument(index, keyword), ipv4()));
}

} // namespace

std::string port_name(const Element& element) {
  if (!is_among(element.kind, "FromDevice PollDevice ToDevice FromHost ToHost")) return element.name;
  std::vector<std::string> words = words_of(element.arguments.empty() ? "" : element.arguments[0]);
  if (words.size() > 1 && words[0] == "DEVNAME") words.erase(words.begin());
  const std::string name = words.size() == 1 ? unquoted(words[0]) : "";
  // A device may share its name with the host's side of it.
  if (element.kind.ends_with("Host")) return name.empty() ? "host" : "host." + name;
  return name.ends_with(":eth") ? name.substr(0, name.size() - 4) : name;
}

const std::vector<Model>& device_models() {
  static const std::vector<Model> models{
      {"FromDevice PollDevice FromDump", takes_it, receive_frame},
      {"ToDevice", send_frame},
      {"FromHost", takes_it,
       [](const Visit& visit) {
         return visit.find(99, "TYPE") == "IP" ? receive_packet(visit) : visit.out();
       }},
      {"ToHost", send_packet},
      {"KernelTap", send_frame, [](const Visit& visit) { return visit.out(); }},
      {"KernelTun", send_packet, receive_packet},
      {"FromIPSummaryDump FromTcpdump", takes_it, receive_packet},
      {"InfiniteSource RatedSource TimedSource", takes_it, from_data},
      {"RandomSource ToyTCP", takes_it, [](const Visit& visit) { return visit.out(0, bare); }},
      {"ICMPPingSource", takes_it,
       [](const Visit& visit) {
         return made_with(visit,
                          {ipv4().is_icmp(ipv4().echo_request), has_address(visit, ip::src, 0, "SRC"),
                           has_address(visit, ip::dst, 1, "DST")},
                          at_ip);
       }},
      {"FastUDPSource", takes_it,
       [](const Visit& visit) {
         return made_with(visit,
                          {eq(ip::proto, protocol::udp), has_address(visit, eth::src, 3, "SRCETH"),
                           has_address(visit, ip::src, 4, "SRCIP"), has_address(visit, eth::dst, 6, "DSTETH"),
                           has_address(visit, ip::dst, 7, "DSTIP")},
                          at_ethernet);
       }},
      {"WebGen", takes_it,
       [](const Visit& visit) {
         const Range clients = range_of(visit.router.prefix(visit, visit.argument(0, "PREFIX"), 32, true));
         return made_with(visit,
                          {eq(ip::proto, protocol::tcp), within(ip::src, clients),
                           has_address(visit, ip::dst, 1, "DST"), eq(l4::dst, 80)},
                          at_ip);
       }},

      {"WifiDecap", [](const Visit& visit) { return visit.out(0, at_ethernet); }},
      {"WifiEncap WepEncap WepDecap WifiSeq WifiDupeFilter WifiDefrag WifiFragment Prism2Decap Prism2Encap "
       "ExtraDecap ExtraEncap RadiotapDecap RadiotapEncap AthdescDecap AthdescEncap SetTXRate SetTXPower "
       "SetRTS SetNoAck RXStats",
       [](const Visit& visit) { return wrap(visit); }},
      {"ProbeTXRate MadwifiRate AutoRateFallback",
       [](const Visit& visit) { return wrap(visit, visit.input); }},
      {"FilterPhyErr FilterTX FilterFailures",
       [](const Visit& visit) { return visit.any_output("what a radio reports about a frame", wrapped); }},
      // These hold settings, or speak only their own protocols.
      {"WirelessInfo AvailableRates BeaconScanner BeaconSource BeaconTracker ProbeRequester ProbeResponder "
       "OpenAuthRequester OpenAuthResponder AssociationRequester AssociationResponder",
       [](const Visit& visit) { return fail(visit.element.kind + " takes no data packets"); }},
  };
  return models;
}

} // namespace clew::net::click
