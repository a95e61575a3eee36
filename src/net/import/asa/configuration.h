// An ASA's configuration, sorted by subject. Objects and access lists are read when something uses them.
#pragma once

#include "net/import/reading.h"

#include <array>
#include <map>

namespace clew::net::asa {

/// Of VXLAN.
struct Segment {
  unsigned id = 0;
  std::optional<unsigned> port;
};

struct Interface {
  std::string hardware;
  Source source;
  std::string_view name; ///< empty if it carries no traffic of its own
  std::optional<unsigned> security_level;
  std::vector<Prefix> addresses;
  bool is_dynamic = false; ///< its address comes from DHCP or PPPoE
  bool is_shut = false, is_management_only = false, verifies_source = false;
  unsigned mtu = 1500, vlan = 0, bridge_group = 0;
  std::vector<std::pair<std::string, unsigned>> carries; ///< other interfaces, with their tags on this one
  PortId port = no_port;
  bool is_for_vxlan_only = false;
  bool is_paired = false; ///< what comes by one of its two segments goes back by the other
  unsigned endpoint = 0;
  std::array<Segment, 2> segments;

  bool is_vni() const { return hardware.starts_with("vni"); }
  unsigned level() const { return security_level.value_or(name == "inside" ? 100 : 0); }
};

struct Object {
  std::string_view kind;     ///< such as "network" or "service"
  std::string_view protocol; ///< of a group of ports: "tcp", "udp" or "tcp-udp"
  std::vector<Statement> members;
  std::optional<Statement> nat;
};

struct Configuration {
  /// Refuses a name that no interface has.
  size_t interface(std::string_view name) const;
  const Object& object(std::string_view name) const;
  /// An address, or a name for one.
  Prefix address(std::string_view word) const;

  std::string name;
  Source source;
  std::vector<Interface> interfaces;
  std::map<std::string_view, std::string_view> names;
  std::map<std::string_view, Object> objects;
  std::map<std::string_view, std::vector<Statement>> access_lists;
  std::vector<Statement> access_groups, routes, nat, crypto_maps, services;
  std::map<unsigned, std::vector<Statement>> endpoints; ///< the lines of each `nve`
  std::optional<unsigned> vxlan_port;
  std::vector<std::string_view> without_proxy_arp;

  bool has_old_nat = false; ///< before version 8.3, access lists see translated addresses
  bool requires_nat = false, is_transparent = false;
  bool permits_same_level = false, permits_hairpin = false, permits_vpn = true;
  bool inspects_icmp = false, lowers_ttl = false;
  /// Where the configuration turns these on.
  std::optional<Source> routing_protocol, deep_filter, remote_access, vpn_filter;
};

Configuration read_configuration(Import& import, const Text& text);

} // namespace clew::net::asa
