// The stages that an ASA takes a packet through, as code for one family.
#pragma once

#include "net/import/asa/nat.h"
#include "net/models/connections.h"

namespace clew::net::asa {

/// Private metadata. Interfaces are counted from 1, and 0 is none.
inline const Field in_interface = local("_in_interface", 16), out_interface = local("_out_interface", 16);
/// One more than the index of the translation that gave the packet its real destination.
inline const Field untranslated_by = local("_untranslated_by", 32);
inline const Field is_from_vpn = local("_is_from_vpn", 1);

struct Context {
  /// Whether `field` is the interface, or a member of it if it is a bridge. None is any.
  Expr is_interface(const Field& field, std::optional<size_t> interface) const;
  void read(const Statement& line, const std::function<void(Words&)>& read) const {
    resolver.import.read(line, read);
  }

  Resolver& resolver;
  const Configuration& config;
  const Family& family;
  const std::vector<Translation>& translations;
  Connections connections;
};

/// The bridge that the interface is a member of, or else the interface.
size_t routed_interface(const Configuration& config, size_t interface);

struct Routing {
  /// Sets `out_interface` unless NAT has, and the next hop.
  Code forward;
  /// Drops a packet whose source is not behind the interface that it came by, where that is asked for.
  Code verify_source;
};
Routing routing(const Context& context);

/// Ends the packets that are for the interface that they came by. `lists` has those for the control plane.
Code to_box(const Context& context, const std::map<size_t, Code>& lists);

/// Gives the VNI interfaces their way out. Returns what takes their packets out of VXLAN as they arrive.
Code connect_segments(const Context& context, Network& network);

/// Gives the packet its real destination, and perhaps its way out.
Code translate_destination(const Context& context);
Code translate_source(const Context& context);

} // namespace clew::net::asa
