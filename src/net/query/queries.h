// The questions that can be asked of a network, and their answers. All throw `UserError` for an unknown port.
#pragma once

#include "base/stop.h"
#include "net/sefl/network.h"
#include "net/sets/set_text.h"

namespace clew::net {

/// One packet's journey. A port is `DEVICE:PORT`, a pattern with `*`, or `DEVICE` for all of its ports and
/// for delivery to it. Conditions may read the metadata `in.FIELD`, `inN.FIELD` and `outN.FIELD`: the field
/// as this packet entered, and as packet N of a sequence entered and ended.
struct Flow {
  std::string from = "*";
  std::string to; ///< empty for anywhere
  Expr where = always();
  Expr arrives = always(); ///< on leaving
  bool is_reply = false;   ///< the packet before, mirrored where it left; `from` is ignored
  bool is_dropped = false; ///< it must be dropped or lost, rather than arrive
};

struct Limits {
  const StopFlag* stop = nullptr;
  uint64_t memory = uint64_t{4} << 30; ///< for sets
  size_t paths = 1000;                 ///< and loops, to list
};

struct FieldValue {
  std::string name;
  Wide value = 0;
  Notation notation = Notation::Decimal;
  bool is_notable = true; ///< otherwise it is a minor field with its usual value
};
using Packet = std::vector<FieldValue>;

/// Fields, and their values as formulas over the packet that entered.
using Formulas = std::vector<std::pair<std::string, std::string>>;

struct Notes {
  std::vector<std::string> gaps;   ///< why the answer may lack something
  std::vector<std::string> faults; ///< of models, which ended some packets
  std::vector<std::string> assumptions;
};

struct Hop {
  PortId in = no_port, out = no_port;
  std::vector<Source> decisions; ///< for the example
  Packet changes;                ///< of the example; a field that went has no entry
};

struct Leg {
  std::vector<Hop> hops;
  Fate fate = Fate::Left;
  std::string reason;
  Packet example, result;
  Formulas values;
};

struct Path {
  std::vector<Leg> legs; ///< one for each packet of a sequence, as far as it got
  SetText constraints;
  bool arrives = false; ///< every flow did what was asked
};

struct Paths : Notes {
  std::vector<Path> paths;
};

struct Exit {
  PortId port = no_port; ///< none if the box keeps the packet
  BoxId box = 0;
  SetText packets; ///< as they entered
  Packet example, result;
  std::vector<Formulas> changes; ///< each way in which they are rewritten
};

struct Reach : Notes {
  bool is_reachable = false;
  std::vector<Exit> exits;
};

struct Pairs : Notes {
  std::vector<std::pair<PortId, PortId>> pairs;
};

struct Loop {
  std::vector<PortId> ports; ///< that the packet enters by
  SetText packets;           ///< at the first of them
  Packet example;
};

struct Loops : Notes {
  std::vector<Loop> loops;
};

struct Policy {
  enum class Kind : uint8_t {
    Reachable,
    Always,
    Isolated,
    Waypoint,
    Invariant,
    NoLoops,
    NoBlackHoles,
    NoFaults
  };
  Kind kind = Kind::Reachable;
  std::vector<Flow> flows;
  std::string via; ///< a pattern of devices
  std::vector<Field> fields;
  std::string text, place;
};

struct Ruling : Notes {
  enum class Status : uint8_t { Holds, Violated, Unknown };
  Status status = Status::Holds;
  std::string why;
  std::vector<Path> witness;
};

struct Difference {
  enum class Kind : uint8_t { OnlyBefore, OnlyAfter, Rewritten };
  Kind kind = Kind::OnlyBefore;
  std::string from, to;
  SetText packets;
  Packet example;
};

struct Differences : Notes {
  std::vector<Difference> differences;
};

/// Once round, and back to the first port.
Path path_of(const Loop& loop);
/// Whether a packet has the notable values of `example`.
Expr is_packet(const Network& network, const Packet& example);

/// Every port that some packet of the flow leaves by, and every box that keeps one.
Reach reach(const Network& network, const Flow& flow, const Limits& limits = {});
Pairs pairs(const Network& network, const Flow& flow = {}, const Limits& limits = {});
/// The elementary cycles of input port and header. The TTL is no part of the header unless `only_endless`.
Loops loops(const Network& network, const Flow& flow = {}, bool only_endless = false,
            const Limits& limits = {});
/// Every feasible path of a sequence of packets. Those that fail are included unless `only_arriving`.
Paths paths(const Network& network, const std::vector<Flow>& flows, bool only_arriving = false,
            const Limits& limits = {});
/// The paths of one packet and its copies. Open fields are chosen so that it arrives, if it can.
Paths trace(const Network& network, const std::vector<Flow>& flows, const Limits& limits = {});
Ruling check(const Network& network, const Policy& policy, const Limits& limits = {});
/// The packets that end differently. Ports and boxes correspond by name.
Differences diff(const Network& before, const Network& after, const Flow& flow = {},
                 const Limits& limits = {});

} // namespace clew::net
