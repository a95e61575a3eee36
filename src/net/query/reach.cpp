// Reachability, from one place and between all.
#include "net/query/session.h"

#include <algorithm>

namespace clew::net {
namespace {

constexpr size_t most_changes = 64;

using Id = Graph::Id;

/// What ends at one place.
struct Gathered {
  std::map<StoreId, Bdd> ways; ///< some packets for each
  std::vector<Bdd> sets;       ///< all of them, in one set unless it would be huge
};

/// The ports that packets leave by, for one layout.
class Egresses {
public:
  Egresses(Session& session, const State& entry, const Places& to)
      : session_(session), entry_(entry), to_(to), graph_(session.graph(entry)) {}

  void mark_from(PortId port, std::vector<bool>& marks) {
    const Id start = graph_.arrival(port, entry_.store);
    const Id node = graph_.arrivals[start].node;
    for (Graph::Edge& edge : graph_.edges(node)) {
      if (goes_back(port, edge)) continue;
      mark(graph_.arrivals[start], edge, Bdd::All, marks);
      if (!edge.is_linked) continue;
      for (const PortId egress : beyond(node, edge)) marks[egress] = true;
    }
  }

private:
  void mark(const Graph::Arrival& at, const Graph::Edge& edge, Bdd packets, std::vector<bool>& marks) {
    session_.note(at, edge, packets);
    if (edge.fate != Fate::Left || !to_.takes(edge, 0) || marks[edge.port]) return;
    Space& space = session_.space;
    marks[edge.port] = space.meet(packets, space.bdds.both(edge.set, session_.arriving(0, edge.store)));
  }

  /// After the first hop, most ports of a device have sent the same packets to the same place.
  const std::vector<PortId>& beyond(Id node, Graph::Edge& edge) {
    const Bdd packets = session_.forget_overwritten(edge.set, edge.store);
    const auto [known, is_new] = beyond_.try_emplace({graph_.targets(node, edge)[0], edge.port, packets});
    if (!is_new) return known->second;
    std::vector<std::pair<Id, Bdd>> seeds;
    for (const Id target : edge.targets) seeds.emplace_back(target, packets);
    std::vector<bool> marks(to_.ports.size());
    graph_.spread(seeds, [&](const Graph::Arrival& at, const Graph::Edge& next, Bdd set) {
      mark(at, next, set, marks);
    });
    for (PortId port = 0; port < marks.size(); ++port)
      if (marks[port]) known->second.push_back(port);
    return known->second;
  }

  Session& session_;
  State entry_;
  const Places& to_;
  Graph graph_;
  std::map<std::tuple<Id, PortId, Bdd>, std::vector<PortId>> beyond_;
};

} // namespace

Reach reach(const Network& network, const Flow& flow, const Limits& limits) {
  const Places from(network, flow.from), to(network, flow.to);
  const std::vector<Flow> flows{flow};
  Reach result;
  std::map<std::pair<PortId, BoxId>, Exit> exits;
  within(limits, result, [&](Space& space) {
    Session session(space, network, flows, {}, result);
    for (const State& entry : session.enter(0)) {
      Graph graph = session.graph(entry);
      std::vector<std::pair<Id, Bdd>> seeds;
      for (const PortId port : from.listed) seeds.emplace_back(graph.arrival(port, entry.store), entry.set);
      std::map<std::pair<PortId, BoxId>, Gathered> ends;
      graph.spread(seeds, [&](const Graph::Arrival& at, const Graph::Edge& edge, Bdd packets) {
        session.note(at, edge, packets);
        const BoxId box = network.ports[edge.port == no_port ? at.port : edge.port].box;
        if (!to.takes(edge, box)) return;
        const Bdd set = space.bdds.both(space.bdds.both(packets, edge.set), session.arriving(0, edge.store));
        if (!space.is_possible(set)) return;
        Gathered& gathered = ends[{edge.fate == Fate::Left ? edge.port : no_port, box}];
        gathered.ways.try_emplace(edge.store, set);
        if (gathered.sets.empty() || space.bdds.is_huge(set) || space.bdds.is_huge(gathered.sets.back()))
          gathered.sets.push_back(set);
        else
          gathered.sets.back() = space.bdds.either(gathered.sets.back(), set);
      });
      const Oddity oddity(session, entry.store);
      for (const auto& [place, gathered] : ends) {
        const auto last =
            std::next(gathered.ways.begin(), std::min(gathered.ways.size(), example_candidates));
        const auto& [store, first] =
            *std::ranges::min_element(gathered.ways.begin(), last, {},
                                      [&](const auto& way) { return oddity(space.example(way.second)); });
        const Assignment values = space.example(first);
        Exit& exit = exits
                         .try_emplace(place, Exit{place.first,
                                                  place.second,
                                                  {},
                                                  session.packet(entry.store, values),
                                                  session.packet(store, values)})
                         .first->second;

        for (const auto& [way, set] : gathered.ways) {
          if (exit.changes.size() == most_changes) break;
          Formulas changes = session.changes(way, entry.store);
          if (std::ranges::find(exit.changes, changes) == exit.changes.end())
            exit.changes.push_back(std::move(changes));
        }
        for (const Bdd set : gathered.sets) session.describe(exit.packets, set, entry.store);
      }
    }
  });
  for (auto& [place, exit] : exits) {
    result.is_reachable |= exit.port != no_port || !flow.to.empty();
    result.exits.push_back(std::move(exit));
  }
  return result;
}

Pairs pairs(const Network& network, const Flow& flow, const Limits& limits) {
  const Places from(network, flow.from), to(network, flow.to);
  const std::vector<Flow> flows{flow};
  Pairs result;
  within(limits, result, [&](Space& space) {
    Session session(space, network, flows, {}, result);
    std::deque<Egresses> layouts;
    for (const State& entry : session.enter(0)) layouts.emplace_back(session, entry, to);
    for (const PortId port : from.listed) {
      std::vector<bool> marks(network.ports.size());
      for (Egresses& layout : layouts) layout.mark_from(port, marks);
      for (const PortId egress : to.listed)
        if (marks[egress]) result.pairs.emplace_back(port, egress);
    }
  });
  return result;
}

} // namespace clew::net
