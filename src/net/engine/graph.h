// The network as a graph, built as far as packets get. A node is a port's code with a store, and its edges
// say what that code does to every packet of the query. All ports that packets enter by share the nodes.
#pragma once

#include "net/engine/interpreter.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace clew::net {

class Graph {
public:
  using Id = uint32_t;
  static constexpr Id none = ~Id{0};

  struct Edge : State {
    bool is_linked = false;
    std::vector<Id> targets; ///< arrivals; listed when a packet first takes the edge
  };
  struct Node {
    PortId port; ///< any with this code
    StoreId store;
    Id kin; ///< the node that differs at most in its TTL, and does all that this one can
    uint32_t depth;
    bool is_expanded = false;
    std::vector<Edge> edges;
    Bdd once = Bdd::Empty, twice = Bdd::Empty; ///< what came by at least one port, and two
  };
  struct Arrival {
    PortId port;
    Id node;
    Id kin;
    Bdd seen = Bdd::Empty, waiting = Bdd::Empty;
  };

  struct Options {
    Bdd universe = Bdd::All;
    bool merges_ttls = false;     ///< see `Survey::ttl_only_expires`
    bool widens = false;          ///< where one packet arrives, all are taken to
    bool repeats_choices = false; ///< a box makes the same symbols on each visit
  };
  Graph(Interpreter& interpreter, Options options) : interpreter_(interpreter), options_(options) {}

  Id arrival(PortId port, StoreId store, uint32_t depth = 0);
  std::vector<Edge>& edges(Id node);
  const std::vector<Id>& targets(Id node, Edge& edge);

  /// Hears of packets at an arrival, for each edge there. Those also in the edge's set take it.
  using Visitor = std::function<void(const Arrival&, const Edge&, Bdd packets)>;
  /// Follows the packets everywhere but into the `closed` boxes. Afterwards `seen` is what came to each
  /// arrival.
  void spread(const std::vector<std::pair<Id, Bdd>>& seeds, const Visitor& visit,
              const std::vector<bool>& closed = {});

  /// How far the TTL has fallen.
  uint32_t spent(StoreId store) const {
    return count_at(interpreter_.stores[store], {.kind = Slot::Kind::Spent});
  }
  Interpreter& interpreter() const { return interpreter_; }

  std::deque<Node> nodes;
  std::deque<Arrival> arrivals;
  std::vector<Id> reached; ///< the arrivals of the last `spread`

private:
  Id node(PortId port, StoreId store, uint32_t depth);
  void offer(Id arrival, Bdd packets);

  Interpreter& interpreter_;
  Options options_;
  boost::unordered_flat_map<std::tuple<BoxId, const Instruction*, StoreId>, Id> node_ids_;
  boost::unordered_flat_map<std::pair<PortId, StoreId>, Id> arrival_ids_;
  std::map<uint32_t, std::deque<Id>> queues_; ///< by how far the TTL has fallen
};

} // namespace clew::net
