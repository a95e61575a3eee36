#include "net/import/neutron/filters.h"

#include "net/models/connections.h"

#include <algorithm>

namespace clew::net::neutron {
namespace {

std::vector<Resource> groups_of(const Resource& port) {
  return port.list(port.lists.contains("security_group_ids") ? "security_group_ids" : "security_groups");
}

bool lists(const std::vector<Resource>& ids, const std::string& id) {
  return std::any_of(ids.begin(), ids.end(), [&](const Resource& each) { return each["id"] == id; });
}

Expr in_prefix_text(const Field& field, const std::string& text) {
  if (text.empty()) return always();
  const Prefix prefix = prefix_in(text);
  return prefix.width == field.width ? within(field, range_of(prefix)) : never();
}

Expr of_protocol(const std::string& name, const Family& family) {
  if (name.empty() || is_among(name, "any 0")) return always();
  const unsigned number = protocol_in(name);
  return eq(family.proto, number == protocol::icmp ? family.icmp : number);
}

} // namespace

std::vector<Range> addresses_in(const std::vector<Resource>& list, std::string_view key,
                                const Family& family) {
  std::vector<Range> addresses;
  for (const Resource& item : list)
    if (const Prefix prefix = prefix_in(item[key]); prefix.width == family.width)
      addresses.push_back(range_of(prefix));
  return addresses;
}

std::vector<Range> addresses_of(const Resource& port, const Family& family) {
  std::vector<Range> addresses = addresses_in(port.list("fixed_ips"), "ip_address", family);
  for (const Range& pair : addresses_in(port.list("allowed_address_pairs"), "ip_address", family))
    addresses.push_back(pair);
  return addresses;
}

Filters::Filters(Import& import, const Cloud& cloud, const Family& family)
    : import_(import), cloud_(cloud), family_(family) {
  for (const Resource& port : cloud.all("ports")) {
    const auto join = [&] {
      for (const Resource& group : groups_of(port))
        for (const Range& address : addresses_of(port, family)) members_[group["id"]].push_back(address);
    };
    import.read(port.source, port.label(), join);
  }
}

Expr Filters::matches(const Resource& rule, bool is_sent) const {
  const Field& remote = is_sent ? family_.dst : family_.src;
  std::vector<Expr> tests{of_protocol(rule["protocol"], family_),
                          in_prefix_text(remote, rule["remote_ip_prefix"])};
  if (const std::string& id = rule["remote_group_id"]; !id.empty())
    tests.push_back(members_.contains(id) ? within(remote, members_.at(id)) : never());
  if (const std::string& id = rule["remote_address_group_id"]; !id.empty())
    tests.push_back(
        within(remote, addresses_in(cloud_.get("address_groups", id).list("addresses"), "id", family_)));
  const std::string &low = rule["port_range_min"], &high = rule["port_range_max"];
  if (low.empty() || rule["protocol"].empty()) return all_of(tests);
  // For ICMP the two numbers are the type and the code.
  if (const unsigned number = protocol_in(rule["protocol"]);
      number != protocol::icmp && number != protocol::icmp6)
    tests.push_back(within(l4::dst, Range{number_in(low, 16), number_in(high.empty() ? low : high, 16)}));
  else
    tests.push_back(eq(icmp::type, number_in(low, 8)) &&
                    (high.empty() ? always() : eq(icmp::code, number_in(high, 8))));
  return all_of(tests);
}

Code Filters::group(const std::string& id, bool is_sent) {
  if (const auto known = groups_.find({id, is_sent}); known != groups_.end()) return known->second;
  std::vector<const Resource*> all;
  for (const Resource& rule : cloud_.all("security_group_rules"))
    if (rule["security_group_id"] == id) all.push_back(&rule);
  if (all.empty())
    for (const char* key : {"security_group_rules", "rules"})
      for (const Resource& rule : cloud_.get("security_groups", id).list(key)) all.push_back(&rule);
  std::vector<Rule> rules;
  static const Code allow = leave("allowed");
  for (const Resource* rule : all) {
    const std::string& version = (*rule)[rule->values.contains("ether_type") ? "ether_type" : "ethertype"];
    if (((*rule)["direction"] == "egress") == is_sent && (version == "IPv6") == (family_.width == 128))
      import_.read(rule->source, rule->label(), [&] {
        rules.push_back({matches(*rule, is_sent), allow, rule->source});
      });
  }
  return groups_[{id, is_sent}] = first_match(rules);
}

Code Filters::of_port(const Resource& port, bool is_sent) {
  if (port.is_off("port_security_enabled") || port["device_owner"].starts_with("network:")) return {};
  const bool is_v4 = family_.width == 32;
  const Expr is_udp = eq(family_.proto, protocol::udp);
  const auto between = [&](unsigned from, unsigned to) {
    return is_udp && eq(l4::src, from) && eq(l4::dst, to);
  };
  const Expr asks_dhcp = is_v4 ? between(68, 67) : between(546, 547),
             answers_dhcp = is_v4 ? between(67, 68) : between(547, 546);
  const Expr discovers =
      is_v4 ? never()
            : eq(family_.proto, family_.icmp) && within(icmp::type, {{130, 133}, {135, 136}, {143, 143}});
  std::vector<Range> own = addresses_of(port, family_);
  if (!is_v4) own.push_back(range_of({Wide{0xfe80} << 112, 64, 128}));

  std::vector<Code> steps{branch((is_sent ? asks_dhcp : answers_dhcp) || discovers, leave("allowed"))};
  bool is_stateful = true;
  for (const Resource& each : groups_of(port)) {
    steps.push_back(group(each["id"], is_sent));
    is_stateful &= !cloud_.by_id.contains({"security_groups", each["id"]}) ||
                   !cloud_.get("security_groups", each["id"]).is_off("stateful");
  }
  steps.push_back(at(port.source, fail("no rule of the port's security groups allows it")));
  const Code rules = scope("allowed", block(steps));
  const Connections connections(family_, port["id"]);
  const Code spoofing = at(
      port.source, constrain((within(family_.src, own) || (asks_dhcp && eq(family_.src, 0))) && !answers_dhcp,
                             "port security"));
  return block(
      {is_sent ? spoofing : nullptr,
       is_stateful ? block({connections.find({}, block({rules, connections.record()})), connections.finish()})
                   : rules});
}

Code Filters::policy(const std::string& id) const {
  std::vector<Rule> rules;
  Code allow = leave("allowed"), deny = fail("the firewall denies it");
  if (id.empty()) return deny;
  for (const Resource& listed : cloud_.get("firewall_policies", id).list("firewall_rules")) {
    const Resource& rule = cloud_.get("firewall_rules", listed["id"]);
    if (rule.is_off("enabled") || (rule["ip_version"] == "6") != (family_.width == 128)) continue;
    if (!rule["source_firewall_group_id"].empty() || !rule["destination_firewall_group_id"].empty())
      refuse("Clew does not model rules about other firewall groups");
    const auto in_ports = [](const Field& field, const std::string& text) {
      return text.empty() ? always()
                          : within(field, Range{number_in(text.substr(0, text.find(':')), 16),
                                                number_in(text.substr(text.find(':') + 1), 16)});
    };
    rules.push_back(
        {all_of({of_protocol(rule["protocol"], family_),
                 in_prefix_text(family_.src, rule["source_ip_address"]),
                 in_prefix_text(family_.dst, rule["destination_ip_address"]),
                 in_ports(l4::src, rule["source_port"]), in_ports(l4::dst, rule["destination_port"])}),
         rule["action"] == "allow" ? allow : deny, rule.source});
  }
  return scope("allowed", first_match(rules, deny));
}

Code Filters::of_router(const Resource& router) const {
  for (const Resource& firewall : cloud_.all("firewalls"))
    if (!firewall.lists.contains("router_ids") || lists(firewall.list("router_ids"), router["id"]))
      return policy(firewall.is_off() ? "" : firewall["firewall_policy_id"]);
  return {};
}

Code Filters::of_router_port(const Resource& port, bool is_inwards) const {
  // "Ingress" is what enters the port's network, and so leaves the router.
  for (const Resource& group : cloud_.all("firewall_groups"))
    if (lists(group.list("ports"), port["id"]))
      return policy(group.is_off()
                        ? ""
                        : group[is_inwards ? "egress_firewall_policy_id" : "ingress_firewall_policy_id"]);
  return {};
}

} // namespace clew::net::neutron
