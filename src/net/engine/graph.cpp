#include "net/engine/graph.h"

#include <utility>

namespace clew::net {
namespace {

constexpr uint32_t most_laps = 300, most_nodes = 1 << 20;

} // namespace

Graph::Id Graph::node(PortId port, StoreId store, uint32_t depth) {
  const Port& place = interpreter_.network.ports[port];
  const std::tuple key(place.box, place.input.get(), store);
  if (const auto found = node_ids_.find(key); found != node_ids_.end()) return found->second;
  const StoreId ageless = options_.merges_ttls ? interpreter_.ageless(store) : store;
  const Id kin = ageless == store ? nodes.size() : node(port, ageless, depth);
  nodes.push_back({port, store, kin, depth});
  return node_ids_[key] = nodes.size() - 1;
}

Graph::Id Graph::arrival(PortId port, StoreId store, uint32_t depth) {
  if (const auto found = arrival_ids_.find({port, store}); found != arrival_ids_.end()) return found->second;
  const Id at = node(port, store, depth);
  const Id kin = nodes[at].kin == at ? arrivals.size() : arrival(port, nodes[nodes[at].kin].store, depth);
  arrivals.push_back({port, at, kin});
  return arrival_ids_[{port, store}] = arrivals.size() - 1;
}

std::vector<Graph::Edge>& Graph::edges(Id id) {
  Node& at = nodes[id];
  if (at.is_expanded) return at.edges;
  const Network& network = interpreter_.network;
  if (at.depth > network.ports.size() + most_laps || id > most_nodes) {
    at.edges.push_back({{.status = State::Status::Ended,
                         .fate = Fate::Cut,
                         .reason = name_id("packets keep being rewritten as they go round"),
                         .store = at.store}});
  } else {
    for (const State& state : interpreter_.cross(at.port, at.store, options_.universe))
      at.edges.push_back({state, state.status == State::Status::Jumped ||
                                     (state.fate == Fate::Left && !network.ports[state.port].links.empty())});
  }
  at.is_expanded = true;
  return at.edges;
}

const std::vector<Graph::Id>& Graph::targets(Id id, Edge& edge) {
  if (!edge.is_linked || !edge.targets.empty()) return edge.targets;
  StoreId store = edge.store;
  if (options_.repeats_choices && interpreter_.stores[store].back().kind >= Slot::Kind::Symbols) {
    Slots slots = interpreter_.stores[store];
    std::erase_if(slots, [](const Slot& slot) { return slot.kind == Slot::Kind::Symbols; });
    store = interpreter_.stores.add(slots);
  }
  // A falling TTL ends by itself.
  const uint32_t depth = spent(store) > spent(nodes[id].store) ? 0 : nodes[id].depth + 1;
  if (edge.status == State::Status::Jumped)
    edge.targets.push_back(arrival(edge.port, store, depth));
  else
    for (const PortId peer : interpreter_.network.ports[edge.port].links)
      edge.targets.push_back(arrival(peer, store, depth));
  return edge.targets;
}

void Graph::offer(Id id, Bdd packets) {
  Arrival& at = arrivals[id];
  if (at.waiting == Bdd::Empty) {
    const StoreId store = nodes[at.node].store;
    queues_[options_.merges_ttls ? spent(store) : 0].push_back(id);
  }
  at.waiting = interpreter_.space.bdds.either(at.waiting, packets);
}

void Graph::spread(const std::vector<std::pair<Id, Bdd>>& seeds, const Visitor& visit,
                   const std::vector<bool>& closed) {
  Space& space = interpreter_.space;
  Bdds& bdds = space.bdds;
  const Network& network = interpreter_.network;
  for (const Id id : std::exchange(reached, {})) {
    Node& at = nodes[arrivals[id].node];
    arrivals[id].seen = at.once = at.twice = Bdd::Empty;
  }
  for (const auto& [id, packets] : seeds) offer(id, packets);
  while (!queues_.empty()) {
    bdds.poll();
    std::deque<Id>& queue = queues_.begin()->second;
    Arrival& at = arrivals[queue.front()];
    queue.pop_front();
    if (queue.empty()) queues_.erase(queues_.begin());
    Arrival& kin = arrivals[at.kin];
    const BoxId box = network.ports[at.port].box;
    const Bdd fresh = bdds.without(std::exchange(at.waiting, Bdd::Empty), kin.seen);
    if (!space.is_possible(fresh) || (!closed.empty() && closed[box])) continue;
    if (kin.seen == Bdd::Empty) reached.push_back(at.kin);
    kin.seen = bdds.either(kin.seen, fresh);
    // A packet that has come by two ports has taken every edge, even where none may go back.
    Node& shared = nodes[kin.node];
    const Bdd packets = bdds.without(fresh, shared.twice);
    shared.twice = bdds.either(shared.twice, bdds.both(fresh, shared.once));
    shared.once = bdds.either(shared.once, fresh);
    if (packets == Bdd::Empty) continue;
    for (Edge& edge : edges(at.node)) {
      if (goes_back(at.port, edge)) continue;
      visit(at, edge, packets);
      if (const Bdd taken = edge.is_linked ? bdds.both(packets, edge.set) : Bdd::Empty; taken != Bdd::Empty)
        for (const Id target : targets(at.node, edge))
          offer(target, options_.widens ? options_.universe : taken);
    }
  }
}

} // namespace clew::net
