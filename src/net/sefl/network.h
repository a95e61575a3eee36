// Boxes, their ports and the links between them.
#pragma once

#include "net/sefl/code.h"

#include <unordered_map>

namespace clew::net {

using BoxId = uint32_t;

struct Box {
  std::string name;
  std::string kind;     ///< such as "router", for people
  bool hairpins = true; ///< whether a packet may leave by the port that it came in by
};

struct Port {
  BoxId box = 0;
  std::string name;
  Code input;                ///< runs on arrival; a packet that it sends nowhere is lost
  Code output;               ///< runs on leaving
  std::vector<PortId> links; ///< each gets a copy of what leaves
  /// Only a target for `jump`: no packet enters here. A trace shows it, unless its name begins with `_`.
  bool is_internal = false;
};

/// Something in a file that could change forwarding and was not understood.
struct Skipped {
  Source source;
  std::string what;
};

/// Prepares the packets of each query whose conditions do not read a field.
struct Default {
  Field unless_read;
  Code code;
  std::string assumption;
};

class Network {
public:
  /// Finds the box, or adds it.
  BoxId box(std::string_view name, std::string_view kind = "box");
  /// Finds the port, or adds it, which moves the others in `ports`.
  PortId port(BoxId box, std::string_view name);
  /// Lets `name` stand for a port too.
  void alias(PortId port, std::string_view name);
  /// One way.
  void link(PortId from, PortId to);
  void connect(PortId a, PortId b) { link(a, b), link(b, a); }

  std::optional<BoxId> find_box(std::string_view name) const;
  /// `name` is `DEVICE:PORT`. Failing an exact match, case is ignored and `Te1/4` is `TenGigabitEthernet1/4`.
  std::optional<PortId> find_port(std::string_view name) const;
  /// As `find_port`, but throws a `UserError` that lists what there is.
  PortId port_named(std::string_view name) const;
  std::string port_name(PortId port) const;

  uint32_t add_file(std::string path);
  /// As `file:line`.
  std::string place(Source source) const;
  /// Throws a `UserError` with the file and line, unless `keeps_going`: then every verdict lists it.
  void not_understood(Source source, std::string_view what);
  /// Has every verdict state a simplification of a model.
  void assume(std::string_view assumption);

  std::vector<Box> boxes;
  std::vector<Port> ports;
  std::vector<std::string> files;
  /// Runs on each packet before it enters, to add metadata or change its layout.
  Code prepare;
  std::vector<Default> defaults;
  /// Those beyond the standard ones that a condition may name.
  std::vector<Field> fields;
  bool keeps_going = false;
  std::vector<Skipped> skipped;
  std::vector<std::string> assumptions;

private:
  std::unordered_map<std::string, BoxId> box_ids_;
  std::unordered_map<std::string, PortId> port_ids_;
};

/// Whether two names differ only in case and in how far the letters before the number are shortened.
bool same_interface(std::string_view a, std::string_view b);

} // namespace clew::net
