// What the files say about one IOS device.
#pragma once

#include "net/import/reading.h"
#include "net/models/forwarding.h"

#include <array>

namespace clew::net::ios {

/// An interface's use of something that is defined by name.
struct Use {
  std::string name;
  Source source;
};

/// What an interface has for IPv4, or for IPv6.
struct Layer {
  struct SourceCheck {
    bool is_strict, allows_default;
    std::string exceptions; ///< an access list
    Source source;
  };
  bool is_on() const { return is_enabled || !addresses.empty(); }

  std::vector<std::pair<Prefix, Source>> addresses;
  std::optional<size_t> primary; ///< in `addresses`
  std::vector<Range> standby;
  bool is_enabled = false; ///< though it may have no address that is known
  std::optional<Use> filter_in, filter_out, policy;
  std::optional<SourceCheck> source_check;
  std::optional<std::pair<unsigned, Source>> mtu;
};

struct Interface {
  Source source; ///< nowhere if only tables mention it
  bool is_down = false, has_trunk_lines = false;
  std::optional<bool> is_switched, is_trunk;
  unsigned access_vlan = 1, native_vlan = 1, voice_vlan = 0;
  Vlans allowed = ~Vlans(), forwarding, learnt;
  std::optional<unsigned> tag; ///< of a subinterface
  bool is_native = false;
  bool has_proxy_arp = true;
  bool follows_ports = true; ///< whether a VLAN's interface goes down with its last port
  bool is_nat_inside = false, is_nat_outside = false;
  std::string channel;
  std::array<Layer, 2> layers;
};

struct NextHop {
  enum class Kind : uint8_t { Forward, Receive, Drop, Unrouted, Multicast };
  bool operator==(const NextHop&) const = default;
  bool operator<(const NextHop& other) const {
    return std::tie(kind, gateway, interface) < std::tie(other.kind, other.gateway, other.interface);
  }
  Kind kind = Kind::Forward;
  std::optional<Wide> gateway;
  std::string interface;
};

/// A row's action numbers a list of next hops.
struct Routes {
  uint32_t number(const std::vector<NextHop>& hops);
  std::vector<PrefixTable::Row> rows;
  std::vector<std::vector<NextHop>> lists;
  std::map<std::vector<NextHop>, uint32_t> numbers;
};

struct StaticRoute {
  Prefix prefix;
  NextHop hop;
  unsigned distance;
  Source source;
};

struct Clause {
  bool permits;
  Source source;
  std::vector<std::string> lists;
  std::vector<std::string> exits;     ///< of `match interface`
  std::vector<NextHop> hops;          ///< the first that can be used counts
  std::optional<std::string> unknown; ///< a line that matters only if packets go through the map
};

/// A line of `ip nat inside` or `ip nat outside`: how the other side sees addresses of that one.
struct Translation {
  Statement line;
  bool is_of_inside = true, overloads = false, answers_arp = true;
  bool is_rotary = false;      ///< `destination`: TCP connections that the list permits go to any of the pool
  std::optional<Range> real;   ///< none for a dynamic one
  std::optional<Range> mapped; ///< none for an interface whose address is not known
  std::string list, route_map, pool, interface;
  std::optional<unsigned> protocol;
  unsigned real_port = 0, mapped_port = 0;
};

struct Neighbour {
  Wide address, mac;
  std::string interface;
  bool is_own;
};

struct Station {
  uint64_t mac;
  Source source;
  uint32_t ports; ///< in `Device::port_lists`
  uint16_t vlan;  ///< 0 for all
};

struct Device {
  Source source;
  std::map<std::string, Interface> interfaces;
  /// Lists and object groups are read when something uses them.
  struct List {
    bool is_standard = false;
    std::multimap<uint64_t, Statement> lines;
  };
  std::array<std::map<std::string, List>, 2> lists; ///< for IPv4 and IPv6
  std::map<std::string, std::vector<Statement>, std::less<>> groups;
  std::vector<Translation> translations;
  std::map<std::string, Range> pools;
  std::map<std::string, std::map<unsigned, Clause>> route_maps;
  std::array<Routes, 2> routes;
  std::vector<StaticRoute> statics;
  std::optional<Source> routing_protocol;
  std::array<bool, 2> is_routing{true, false};
  std::vector<Neighbour> neighbours;
  std::vector<Station> stations;
  std::vector<std::vector<std::string>> port_lists; ///< "router" is the device itself
  Vlans in_spanning_tree, outside_spanning_tree, suspended;
  bool says_routing = false, has_default_gateway = false, tags_native = false;
  bool is_asked_by_proxy = false; ///< some router of the network asks by ARP for distant addresses
};

/// The name of a port in answers: `te1/4`, `gi0/1.20`, `po10`, `vlan5`, `serial0/0`.
std::string short_name(std::string_view name);
inline size_t index_of(const Family& family) { return family.width == 32 ? 0 : 1; }
inline const Family& family_at(size_t index) { return index == 0 ? ipv4() : ipv6(); }
/// Whether the interface has one peer, which takes all that is sent.
bool is_point_to_point(std::string_view interface);
unsigned vlan_in(std::string_view word);
/// Of an interface such as `vlan5`.
std::optional<unsigned> vlan_of(const std::string& interface);
/// The interface that a subinterface is on, or else the same one.
inline std::string parent_of(const std::string& name) { return name.substr(0, name.find('.')); }
Vlans vlans_in(std::string_view list);
/// `Gi0/1`, or `GigabitEthernet 0/1` in two words.
std::string read_interface_name(Words& words);
/// With its length or its mask.
Prefix read_prefix(Words& words);

void read_configuration(Import& import, const Text& text, Device& device);
/// Whether a line of an interface that begins with `word` decides nothing about packets.
bool is_harmless_on_interface(std::string_view word);
void read_on_interface(Words& words, Source source, Interface& interface, Device& device);
std::vector<AccessRule> read_access_list(Import& import, const Device& device, const Device::List& list,
                                         const Family& family);

/// The words after `ip nat`.
void read_nat(Words& words, const Statement& line, Device& device);
/// Looks up what the translations name, and puts them in the order in which they are tried.
void complete_translations(Import& import, Device& device);

enum class Listing : uint8_t { None, Routes, Neighbours, Stations, SpanningTree };
/// Which listing a line heads or belongs to, where that is beyond doubt.
Listing listing_of(std::string_view line);
void read_listings(Import& import, const Text& text, Listing listing, Device& device);

/// Sorts the routes, and makes them from the configuration where no table was given.
void complete_routes(Import& import, Device& device);
/// The hops with an interface that `hop` comes to.
std::vector<NextHop> resolve(const Routes& routes, const Family& family, const NextHop& hop);

/// Every address that some ARP table has for a MAC address.
using Addresses = std::unordered_multimap<uint64_t, Wide>;
void build(Import& import, const std::string& name, Device& device, const Addresses& addresses);

} // namespace clew::net::ios
