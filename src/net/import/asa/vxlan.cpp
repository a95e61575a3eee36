// VNI interfaces: their frames travel in VXLAN, between a source interface and its peers.
#include "net/import/asa/stages.h"
#include "net/models/neighbours.h"
#include "net/models/tunnels.h"

namespace clew::net::asa {
namespace {

/// Set on what a paired proxy took from its internal segment.
const Field came_from_within = local("_came_from_within", 1);

struct Endpoint {
  std::optional<size_t> interface;
  Addresses peers;
};

Endpoint read_endpoint(const Context& context, const std::vector<Statement>& lines) {
  Endpoint endpoint;
  for (const Statement& line : lines) {
    context.read(line, [&](Words& words) {
      if (words.accept("encapsulation")) return words.expect("vxlan");
      if (words.accept("source-interface"))
        return void(endpoint.interface = context.config.interface(words.take()));
      if (words.accept("peer-group")) return endpoint.peers.add(context.resolver.addresses_of(words.take()));
      if (!words.accept("peer")) refuse("Clew models only VXLAN peers that the file names");
      words.expect("ip");
      endpoint.peers.add(context.config.address(words.take()));
    });
  }
  return endpoint;
}

} // namespace

Code connect_segments(const Context& context, Network& network) {
  const Configuration& config = context.config;
  std::vector<Rule> arriving;
  std::map<std::pair<size_t, unsigned>, std::vector<Code>> from_outside;
  const auto is_for = [&](size_t interface, unsigned port) {
    return ipv4().is() && eq(in_interface, interface + 1) && eq(ip::proto, protocol::udp) &&
           eq(l4::dst, port) &&
           context.resolver.holds(context.resolver.of_interface(interface), ip::dst,
                                  config.interfaces[interface].source);
  };
  for (size_t index = 0; index < config.interfaces.size(); ++index) {
    const Interface& vni = config.interfaces[index];
    if (!vni.is_vni() || vni.name.empty() || vni.is_shut) continue;
    const auto lines = config.endpoints.find(vni.endpoint);
    const Endpoint endpoint =
        lines == config.endpoints.end() ? Endpoint() : read_endpoint(context, lines->second);
    if (!endpoint.interface || config.interfaces[*endpoint.interface].is_vni() || endpoint.peers.v4.empty() ||
        vni.segments[0].id == 0 || (vni.is_paired && vni.segments[1].id == 0)) {
      network.not_understood(
          vni.source, "a VNI interface needs a segment, and an nve with a source interface and an IPv4 peer");
      continue;
    }
    const size_t source = *endpoint.interface;
    const std::vector<Range> own = context.resolver.of_interface(source).v4;
    const Expr src = own.empty() ? symbolic(32, "dynamic address", Notation::Ipv4) : Expr(own[0].low);
    std::array<Code, 2> wrap;
    for (size_t side = 0; side < (vni.is_paired ? 2 : 1); ++side) {
      const unsigned id = vni.segments[side].id,
                     port = vni.segments[side].port.value_or(config.vxlan_port.value_or(vxlan::port));
      wrap[side] = vxlan_encapsulate({ipv4(), src, 0, 255}, id, port);
      const Code unwrap =
          block({vxlan_decapsulate(ipv4(), id, port), forget_next_hop(), assign(in_interface, index + 1),
                 vni.is_paired && side == 0 ? assign(came_from_within, 1) : nullptr});
      arriving.push_back(
          {exists(vxlan::vni) && eq(vxlan::vni, id) && is_for(source, port), unwrap, vni.source});
      from_outside[{source, port}].push_back(at(vni.source, unwrap));
    }
    network.ports[vni.port].input =
        block({vni.is_paired
                   ? branch(exists(came_from_within), block({deallocate(came_from_within), wrap[1]}), wrap[0])
                   : wrap[0],
               choose(ip::dst, endpoint.peers.v4), forget_next_hop(), assign(in_interface, 0),
               assign(out_interface, source + 1), routing(context).forward,
               discard({in_interface, out_interface}), send(config.interfaces[source].port)});
  }
  // What entered the network in VXLAN may be of any segment.
  for (const auto& [end, arms] : from_outside)
    arriving.push_back({!exists(vxlan::vni) && is_for(end.first, end.second), one_of(arms)});
  return arriving.empty() ? nullptr : first_match(std::move(arriving));
}

} // namespace clew::net::asa
