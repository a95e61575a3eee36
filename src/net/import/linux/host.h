// What the saved outputs say about one Linux machine.
#pragma once

#include "net/import/reading.h"

#include <map>

namespace clew::net::kernel {

struct Interface {
  std::string name, parent, master;
  Source source;
  bool has_one_peer = false; ///< such as a tunnel, on which no neighbour is looked up
  bool is_up = true, is_bonded = false;
  unsigned mtu = 65535;
  std::optional<Wide> mac;
  std::vector<Prefix> addresses;
  PortId port = no_port;
};

struct NextHop {
  bool operator<(const NextHop& other) const {
    return std::tie(interface, gateway, is_named) < std::tie(other.interface, other.gateway, other.is_named);
  }
  size_t interface = 0;
  std::optional<Wide> gateway;
  bool is_named = true; ///< false if the gateway is of the other family
};

struct KernelRoute {
  Prefix prefix;
  std::string_view type = "unicast";
  std::vector<NextHop> hops;
  unsigned metric = 0, mtu = 65535;
  Source source;
};

struct Chain {
  std::string_view policy = "-";
  Source source;
  std::vector<Statement> rules;
};
using Chains = std::map<std::string_view, Chain>;

/// The part that each of IPv4 and IPv6 has for itself.
struct Stack {
  std::map<std::string, std::vector<KernelRoute>, std::less<>> routes; ///< by table
  bool has_all_tables = false;
  std::vector<Statement> rules;
  std::map<std::string_view, Chains> tables;
};

struct AddressSet {
  std::vector<Prefix> members;
  bool is_known = true;
};

struct Host {
  static constexpr size_t loopback = 0;

  /// Finds the interface, or adds it.
  size_t interface(std::string_view name);
  Stack& stack(const Family& family) { return stacks[family.width != 32]; }
  std::vector<Range> addresses(const Family& family) const;
  std::vector<Range> broadcasts(const Family& family) const;
  std::optional<unsigned> setting(const std::string& name) const;

  std::string name;
  Source source;
  std::vector<Interface> interfaces{{"lo"}};
  bool lists_interfaces = false, knows_addresses = false;
  Stack stacks[2];
  std::map<std::string, unsigned> settings;
  std::map<std::string_view, AddressSet> sets;
};

bool is_output(const Section& section);
/// All of one host's outputs.
void read_outputs(Import& import, Host& host, const std::vector<Text>& texts);

/// The private metadata of a packet on its way through the kernel. Interfaces are counted from 1.
inline const Field in_interface = local("_in_interface", 16), out_interface = local("_out_interface", 16);
/// Where replies to the source would leave.
inline const Field return_interface = local("_return_interface", 16);
inline const Field mark = local("_mark", 32, Notation::Hex),
                   connection_mark = local("_connmark", 32, Notation::Hex);
/// Stands in for the host's addresses if they are not known.
inline const Field is_for_host = local("_is_for_host", 1);
/// Whether the host itself opened the connection.
inline const Field is_from_host = local("_is_from_host", 1);
inline const Field path_mtu = local("_path_mtu", 16);
/// Whether the nat table is at a hook where it changes the source.
inline const Field is_after_routing = local("_is_after_routing", 1);
inline const Field state = local("_state", 8), translations = local("_translations", 2);

enum State : uint8_t { New = 1, Established = 2, Invalid = 4, Untracked = 8 };
enum Translation : uint8_t { OfSource = 1, OfDestination = 2 };

/// One family of one host, while it is turned into code.
struct Context {
  /// `pattern` may end in `+`.
  Expr is_interface(const Field& field, std::string_view pattern) const;
  Expr is_own(const Field& address, Source source) const;

  Import& import;
  Host& host;
  const Family& family;
  Stack& stack;
};

/// Sets `out_interface`, which is the loopback for the host itself, `path_mtu` and the next hop.
Code route(const Context& context);
/// What the policy rules see of a packet, besides its addresses.
struct RuleKeys {
  bool has_mark = false, has_transport = false;
};
/// Sets `return_interface`, which is 0 if there is no way back.
Code route_back(const Context& context, RuleKeys keys);

} // namespace clew::net::kernel
