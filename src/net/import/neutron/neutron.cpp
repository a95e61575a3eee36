// Each network and each router is a box. An instance is a port of its network.
#include "net/import/neutron/neutron.h"

#include "net/import/neutron/filters.h"
#include "net/models/connections.h"
#include "net/models/forwarding.h"
#include "net/models/neighbours.h"

#include <algorithm>
#include <deque>

namespace clew::net {
namespace neutron {
namespace {

bool is_routers(const Resource& port) {
  return is_among(port["device_owner"],
                  "network:router_interface network:router_gateway network:router_interface_distributed "
                  "network:ha_router_replicated_interface");
}

/// These only reserve an address, or belong to the machinery that makes a router distributed.
bool is_placeholder(const Resource& port) {
  return is_among(port["device_owner"], "network:floatingip network:floatingip_agent_gateway "
                                        "network:router_centralized_snat network:router_ha_interface");
}

bool is_external(const Resource& network) {
  return is_among(network["router:external"], "true External") || network["is_router_external"] == "true";
}

class Builder {
public:
  Builder(Import& import, Cloud& cloud) : import_(import), network_(import.network), cloud_(cloud) {}

  void build() {
    const std::vector<Resource>& subnets = cloud_.all("subnets");
    families_ = {&ipv4()};
    if (std::any_of(subnets.begin(), subnets.end(),
                    [](const Resource& subnet) { return subnet["cidr"].find(':') != std::string::npos; }))
      families_.push_back(&ipv6());
    for (const Family* family : families_) filters_.try_emplace(family, import_, cloud_, *family);
    for (const Resource& net : cloud_.all("networks")) boxes_[net["id"]] = new_box(net, "network");
    for (const Resource& router : cloud_.all("routers")) boxes_[router["id"]] = new_box(router, "router");
    for (const Resource& port : cloud_.all("ports")) guarded(port, [&] { attach(port); });
    for (const Resource& router : cloud_.all("routers")) guarded(router, [&] { add_hidden_gateway(router); });
    for (const Resource& group : cloud_.all("firewall_groups"))
      for (const Resource& port : group.list("ports"))
        guarded(group, [&] {
          if (!is_routers(cloud_.get("ports", port["id"])))
            refuse("Clew models firewall groups only on the ports of routers");
        });
    for (const Resource& net : cloud_.all("networks")) guarded(net, [&] { build_network(net); });
    for (const Resource& router : cloud_.all("routers")) guarded(router, [&] { build_router(router); });
    import_.assume({}, "instances use the gateways and host routes of their subnets, and know only the "
                       "connections that earlier packets of the query opened");
  }

private:
  struct Attachment {
    const Resource* port;
    PortId on_network, on_router = no_port;
  };

  void guarded(const Resource& resource, const std::function<void()>& work) {
    import_.read(resource.source, resource.label(), work);
  }

  /// Names need not be unique, and a colon would end a device's.
  BoxId new_box(const Resource& resource, std::string_view kind) {
    const bool is_usable =
        !network_.find_box(resource.label()) && resource.label().find(':') == std::string::npos;
    return import_.new_box(resource.source, is_usable ? resource.label() : resource["id"], kind);
  }

  PortId new_port(BoxId box, const std::string& name, const std::string& id) {
    const size_t count = network_.ports.size();
    PortId port = network_.port(box, name);
    if (port < count) port = network_.port(box, id);
    network_.alias(port, id);
    return port;
  }

  void attach(const Resource& port) {
    if (is_placeholder(port)) return;
    if (!port.list("trunk_details").empty() || !port["pvlan_type"].empty())
      refuse("Clew does not model trunks or private VLANs");
    const Resource& net = cloud_.get("networks", port["network_id"]);
    const std::vector<Resource>& addresses = port.list("fixed_ips");
    const std::string& name = is_routers(port) ? cloud_.get("routers", port["device_id"]).label()
                              : port["name"].empty() && !addresses.empty() ? addresses[0]["ip_address"]
                                                                           : port.label();
    Attachment attachment{&port, new_port(boxes_.at(net["id"]), name, port["id"])};
    for (const Resource& address : addresses) network_.alias(attachment.on_network, address["ip_address"]);
    if (is_routers(port)) {
      attachment.on_router = new_port(boxes_.at(port["device_id"]), net.label(), port["id"]);
      network_.connect(attachment.on_network, attachment.on_router);
      attached_[port["device_id"]].push_back(attachment);
    }
    attached_[net["id"]].push_back(attachment);
  }

  /// Only an administrator's listing has the port of a router's gateway.
  void add_hidden_gateway(const Resource& router) {
    const std::vector<Attachment>& ports = attached_[router["id"]];
    const std::vector<Resource>& gateway = router.list("external_gateway_info");
    if (router.list("external_gateways").size() > 1) refuse("Clew models one gateway for each router");
    if (gateway.empty() || gateway[0]["network_id"].empty() ||
        std::any_of(ports.begin(), ports.end(), is_gateway))
      return;
    attach(made_.emplace_back(Resource{router.source,
                                       {{"id", router["id"]},
                                        {"device_id", router["id"]},
                                        {"device_owner", "network:router_gateway"},
                                        {"network_id", gateway[0]["network_id"]}},
                                       {{"fixed_ips", gateway[0].list("external_fixed_ips")}}}));
  }

  static bool is_gateway(const Attachment& attachment) {
    return (*attachment.port)["device_owner"] == "network:router_gateway";
  }

  Code per_family(const std::function<Code(const Family&)>& code) const {
    std::vector<Rule> rules;
    rules.reserve(families_.size());
    for (const Family* family : families_) rules.push_back({family->is(), code(*family)});
    return first_match(rules, fail("no subnet is of this family"));
  }

  std::vector<const Resource*> floating_ips(const std::string& router) const {
    std::vector<const Resource*> found;
    for (const Resource& floating : cloud_.all("floatingips"))
      if (floating["router_id"] == router) found.push_back(&floating);
    return found;
  }

  /// Calls `add` with each route that the port's subnets give it: the prefix, and the gateway or nothing.
  void for_routes(const Resource& port, const Family& family, bool has_default,
                  const std::function<void(Prefix, const std::string&, Source)>& add) const {
    for (const Resource& address : port.list("fixed_ips")) {
      if (prefix_in(address["ip_address"]).width != family.width) continue;
      // A project does not see the subnets of an external network.
      if (port["device_owner"] == "network:router_gateway" &&
          !cloud_.by_id.contains({"subnets", address["subnet_id"]})) {
        add({0, 0, family.width}, "", port.source);
        continue;
      }
      const Resource& subnet = cloud_.get("subnets", address["subnet_id"]);
      add(prefix_in(subnet["cidr"]), "", subnet.source);
      for (const Resource& route : subnet.list("host_routes"))
        if (!is_routers(port))
          add(prefix_in(route["destination"]),
              route[route.values.contains("gateway") ? "gateway" : "nexthop"], subnet.source);
      if (has_default && !subnet["gateway_ip"].empty())
        add({0, 0, family.width}, subnet["gateway_ip"], subnet.source);
    }
  }

  static Code hop_to(const Family& family, const std::string& gateway) {
    return assign(next_hop(family), gateway.empty() ? Expr(family.dst) : Expr(prefix_in(gateway).address));
  }

  Code from_instance(const Resource& port, const Family& family) {
    PrefixTable routes{family.dst};
    for_routes(port, family, true, [&](Prefix prefix, const std::string& gateway, Source source) {
      if (prefix.width != family.width) return;
      routes.add(prefix.address, prefix.length, routes.actions.size(), source);
      routes.actions.push_back(hop_to(family, gateway));
    });
    return block({filters_.at(&family).of_port(port, true),
                  branch(is_group(family, family.dst), hop_to(family, ""),
                         lookup(std::move(routes), lose("the subnet has no gateway")))});
  }

  static Expr is_group(const Family& family, const Field& address) {
    return family.is_multicast(address) || eq(address, wide_mask(family.width));
  }

  /// The addresses that a port answers for on its network. From outside, a router that does no NAT is also
  /// the way to its subnets.
  std::vector<std::pair<Prefix, bool>> claims(const Attachment& attachment, const Family& family) {
    std::vector<std::pair<Prefix, bool>> all;
    const Resource& port = *attachment.port;
    for (const char* key : {"fixed_ips", "allowed_address_pairs"})
      for (const Resource& address : port.list(key))
        all.emplace_back(prefix_in(address["ip_address"]), false);
    if (is_gateway(attachment)) {
      for (const Resource* floating : floating_ips(port["device_id"]))
        all.emplace_back(prefix_in((*floating)["floating_ip_address"]), false);
      for (const Attachment& inner : attached_[port["device_id"]])
        if (!is_gateway(inner) &&
            (family.width != 32 || !masquerades(cloud_.get("routers", port["device_id"]))))
          for_routes(*inner.port, family, false,
                     [&](Prefix prefix, const std::string&, Source) { all.emplace_back(prefix, true); });
    }
    std::erase_if(all, [&](const auto& claim) { return claim.first.width != family.width; });
    return all;
  }

  static bool masquerades(const Resource& router) {
    const std::vector<Resource>& gateway = router.list("external_gateway_info");
    return !gateway.empty() && !gateway[0].is_off("enable_snat");
  }

  /// Hands a packet to whichever port has the address of its next hop.
  Code segment(const Resource& net, const Family& family, Code otherwise, bool is_from_outside) {
    std::map<std::pair<Wide, unsigned>, std::vector<Code>> owners;
    std::vector<Code> everyone;
    for (const Attachment& attachment : attached_[net["id"]]) {
      const Code deliver = at(attachment.port->source, send(attachment.on_network));
      if (attachment.on_router == no_port) everyone.push_back(deliver);
      for (const auto& [prefix, is_routed] : claims(attachment, family)) {
        if (is_routed && !is_from_outside) continue;
        if (is_routed)
          import_.assume(attachment.port->source,
                         "the world outside routes a router's subnets to it, unless it translates them");
        std::vector<Code>& arms = owners[{range_of(prefix).low, prefix.length}];
        // A port that may use a whole prefix need not have each address of it.
        if (arms.empty() && !is_routed && prefix.length < prefix.width) arms.push_back(otherwise);
        arms.push_back(deliver);
      }
    }
    PrefixTable table{next_hop(family)};
    for (const auto& [prefix, arms] : owners) {
      table.add(prefix.first, prefix.second, table.actions.size());
      table.actions.push_back(one_of(arms));
    }
    return branch(is_group(family, next_hop(family)),
                  block({never_back(), everyone.empty() ? fail("nobody listens") : fork(everyone)}),
                  lookup(std::move(table), std::move(otherwise)));
  }

  void build_network(const Resource& net) {
    const bool is_open = is_external(net) || is_among(net["provider:network_type"], "flat vlan");
    const PortId uplink = is_open ? network_.port(boxes_.at(net["id"]), "uplink") : no_port;
    const Code nobody = lose("no port has the address of the next hop");
    const Code onwards = per_family(
        [&](const Family& family) { return segment(net, family, is_open ? send(uplink) : nobody, false); });
    const Code down = fail("the port or its network is down");
    for (const Attachment& attachment : attached_[net["id"]]) {
      const Resource& port = *attachment.port;
      guarded(port, [&] {
        Code input = onwards, output;
        if (attachment.on_router == no_port) {
          input =
              block({per_family([&](const Family& family) { return from_instance(port, family); }), onwards});
          output = block(
              {per_family([&](const Family& family) { return filters_.at(&family).of_port(port, false); }),
               forget_next_hop()});
        }
        if (port.is_off() || net.is_off()) input = output = at(port.source, down);
        network_.ports[attachment.on_network].input = input;
        network_.ports[attachment.on_network].output = output;
      });
    }
    if (!is_open) return;
    network_.ports[uplink].input = per_family([&](const Family& family) {
      return block({branch(!exists(next_hop(family)), hop_to(family, "")),
                    segment(net, family, fail("no port of the cloud has this address"), true)});
    });
    network_.ports[uplink].output = assign(eth::dst, unresolved_mac);
  }

  Code to_fixed_addresses(const Resource& router) const {
    std::vector<Rule> rules;
    for (const Resource* floating : floating_ips(router["id"])) {
      const Expr is_it = eq(ip::dst, prefix_in((*floating)["floating_ip_address"]).address);
      if (const std::string& fixed = (*floating)["fixed_ip_address"]; !fixed.empty())
        rules.push_back({is_it, assign(ip::dst, prefix_in(fixed).address), floating->source});
      for (const Resource& forwarding : floating->list("port_forwardings")) {
        const auto ports = [&](const std::string& key) {
          const std::string& text = forwarding[forwarding[key].empty() ? key + "_range" : key];
          return Range{number_in(text.substr(0, text.find(':')), 16),
                       number_in(text.substr(text.find(':') + 1), 16)};
        };
        const Range outer = ports("external_port"), inner = ports("internal_port");
        rules.push_back(
            {is_it && eq(ip::proto, protocol_in(forwarding["protocol"])) && within(l4::dst, outer),
             block({assign(ip::dst, prefix_in(forwarding["internal_ip_address"]).address),
                    inner.low == inner.high ? assign(l4::dst, inner.low) : shift(l4::dst, outer, inner.low)}),
             floating->source});
      }
      rules.push_back({is_it, fail("the floating address leads nowhere for this packet"), floating->source});
    }
    return first_match(rules);
  }

  /// For what leaves by the gateway, or goes from inside to a floating address.
  Code to_public_address(const Resource& router, const Connections& connections) {
    std::vector<Rule> rules;
    for (const Resource* floating : floating_ips(router["id"]))
      if (const std::string& fixed = (*floating)["fixed_ip_address"]; !fixed.empty())
        rules.push_back(
            {eq(ip::src, prefix_in(fixed).address),
             connections.translate_source({{range_of(prefix_in((*floating)["floating_ip_address"]))}}),
             floating->source});
    for (const Attachment& attachment : attached_[router["id"]])
      if (const auto own = addresses_of(*attachment.port, ipv4());
          is_gateway(attachment) && masquerades(router) && !own.empty())
        rules.push_back({always(), connections.translate_source({{own[0]}}), router.source});
    return first_match(rules);
  }

  Code router_code(const Resource& router, const Family& family) {
    const std::vector<Attachment>& ports = attached_[router["id"]];
    const Field in = local("_in_interface", 32), out = local("_out_interface", 32);
    const Filters& filters = filters_.at(&family);
    PrefixTable routes{family.dst};
    std::vector<Range> own;
    std::vector<Rule> entering, leaving, exits;
    Expr is_inside = always(), goes_out = never();
    const auto add_route = [&](Prefix prefix, const std::string& gateway, PortId port, Source source) {
      routes.add(prefix.address, prefix.length, routes.actions.size(), source);
      routes.actions.push_back(block({hop_to(family, gateway), assign(out, port)}));
    };
    for (const Resource& route : router.list("routes")) {
      const std::string& gateway = route[route.values.contains("gateway") ? "gateway" : "nexthop"];
      const Prefix next = prefix_in(gateway);
      for (const Attachment& attachment : ports)
        for_routes(*attachment.port, family, false, [&](Prefix subnet, const std::string&, Source) {
          if (next.width == family.width &&
              range_of({next.address, subnet.length, next.width}) == range_of(subnet))
            add_route(prefix_in(route["destination"]), gateway, attachment.on_router, router.source);
        });
    }
    const Connections connections(family, "connections");
    for (const Attachment& attachment : ports) {
      const PortId id = attachment.on_router;
      for_routes(*attachment.port, family, is_gateway(attachment),
                 [&](Prefix prefix, const std::string& gateway, Source source) {
                   add_route(prefix, gateway, id, source);
                 });
      for (const Range& address : addresses_of(*attachment.port, family)) own.push_back(address);
      entering.push_back({eq(in, id), filters.of_router_port(*attachment.port, true)});
      leaving.push_back({eq(out, id), filters.of_router_port(*attachment.port, false)});
      exits.push_back({eq(out, id), block({connections.finish(), discard({in, out}), send(id)})});
      if (is_gateway(attachment)) is_inside = ne(in, id), goes_out = eq(out, id);
    }
    const Code route = block({branch(within(family.dst, own), deliver()), require_routable(family),
                              decrement_ttl(family.ttl), lookup(std::move(routes), lose("no route"))});
    const bool is_v4 = family.width == 32;
    const Field was_floating = local("_was_floating", 1);
    std::vector<Range> floating;
    for (const Resource* each : floating_ips(router["id"]))
      floating.push_back(range_of(prefix_in((*each)["floating_ip_address"])));
    const Code fresh =
        block({assign(was_floating, is_v4 ? within(ip::dst, floating) : never()),
               is_v4 ? to_fixed_addresses(router) : nullptr, route, filters.of_router(router),
               first_match(entering), first_match(leaving),
               is_v4 ? branch(goes_out || (is_inside && was_floating), to_public_address(router, connections))
                     : nullptr,
               deallocate(was_floating), connections.record()});
    return block({connections.find(block({connections.restore(), route}), fresh), first_match(exits)});
  }

  void build_router(const Resource& router) {
    std::set<std::string> scopes;
    for (const Attachment& attachment : attached_[router["id"]])
      scopes.insert(cloud_.get("networks", (*attachment.port)["network_id"])["ipv4_address_scope"]);
    if (scopes.size() > 1 || (scopes.size() == 1 && !scopes.begin()->empty()))
      refuse("Clew does not model address scopes");
    const Code code = router.is_off()
                          ? at(router.source, fail("the router is down"))
                          : per_family([&](const Family& family) { return router_code(router, family); });
    for (const Attachment& attachment : attached_[router["id"]])
      network_.ports[attachment.on_router].input =
          block({assign(local("_in_interface", 32), attachment.on_router), code});
  }

  Import& import_;
  Network& network_;
  Cloud& cloud_;
  std::vector<const Family*> families_;
  std::map<const Family*, Filters> filters_;
  std::map<std::string, BoxId> boxes_;
  std::map<std::string, std::vector<Attachment>> attached_; ///< by the id of a network or a router
  std::deque<Resource> made_;
};

} // namespace
} // namespace neutron

bool is_neutron(const Text& text) {
  const std::string_view first = text.section->lines[0].text;
  const std::vector<std::string_view> start = split(first.substr(0, 40), " \t");
  return has_extension(text.file_name(), ".json") ||
         (!start.empty() && !has_extension(text.file_name(), ".click") &&
          (is_among(start[0], "{ [ [{") || start[0].starts_with("{\"") || start[0].starts_with("[{\"")));
}

void import_neutron(Import& import, const std::vector<Text>& texts) {
  neutron::Cloud cloud;
  neutron::read_listings(import, texts, cloud);
  neutron::Builder(import, cloud).build();
}

} // namespace clew::net
