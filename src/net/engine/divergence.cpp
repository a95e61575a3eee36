#include "net/engine/divergence.h"

#include <algorithm>
#include <set>
#include <utility>

namespace clew::net {
namespace {

/// Of the nodes that are kin, the one that ran with the highest TTL, and so did all that they do.
std::vector<Graph::Id> youngest_of(const Graph& graph) {
  std::vector<Graph::Id> youngest(graph.nodes.size(), Graph::none);
  for (Graph::Id id = 0; id < graph.nodes.size(); ++id) {
    const Graph::Node& node = graph.nodes[id];
    Graph::Id& best = youngest[node.kin];
    if (node.is_expanded &&
        (best == Graph::none || graph.spent(node.store) < graph.spent(graph.nodes[best].store)))
      best = id;
  }
  return youngest;
}

/// The variables that mean the same to all kin: not the TTL, and not what a box chooses on one of its visits.
Assignment timeless_variables(const Space& space) {
  Assignment kept(space.variables());
  for (const Symbol& symbol : space.symbols())
    std::fill_n(kept.begin() + symbol.first, symbol.width, symbol.is_input && !is_ttl(name_id(symbol.name)));
  return kept;
}

} // namespace

Divergence::Divergence(Graph& before, Graph& after)
    : before_(before), after_(after), bdds_(before.interpreter().space.bdds), differs_(before.nodes.size()) {
  const Network &old_network = before.interpreter().network, &new_network = after.interpreter().network;
  for (const Box& box : old_network.boxes) boxes_.push_back(new_network.find_box(box.name));
  std::unordered_map<std::string, PortId> named;
  for (PortId port = 0; port < new_network.ports.size(); ++port) named[new_network.port_name(port)] = port;
  for (PortId port = 0; port < old_network.ports.size(); ++port)
    ports_.push_back(named.try_emplace(old_network.port_name(port), no_port).first->second);

  const std::vector<Id> youngest = youngest_of(before);
  std::set<std::pair<Id, Id>> compared;
  for (const Id id : before.reached) {
    const Graph::Arrival& at = before.arrivals[id];
    const Id old_node = youngest[at.node];
    const std::optional<StoreId> store = adopted(before.nodes[old_node].store);
    Bdd& differs = differs_[at.node];
    if (!store || ports_[at.port] == no_port)
      differs = Bdd::All;
    else if (const Id new_node = after.arrivals[after.arrival(ports_[at.port], *store)].node;
             compared.emplace(old_node, new_node).second)
      differs = bdds_.either(differs, compare(old_node, new_node));
  }
  follow_back();
}

std::optional<StoreId> Divergence::adopted(StoreId store) {
  const auto [found, is_new] = stores_.try_emplace(store);
  if (is_new) found->second = after_.interpreter().adopt(before_.interpreter(), store, boxes_);
  return found->second;
}

bool Divergence::has_same_links(PortId port) const {
  std::vector<PortId> links = before_.interpreter().network.ports[port].links;
  for (PortId& peer : links) peer = ports_[peer];
  return std::ranges::is_permutation(links, after_.interpreter().network.ports[ports_[port]].links);
}

Bdd Divergence::compare(Id old_node, Id new_node) {
  std::map<std::tuple<State::Status, Fate, bool, PortId, StoreId>, std::array<Bdd, 2>> ways;
  const auto add = [&](size_t side, const State& edge, PortId port, StoreId store) {
    Bdd& set = ways[{edge.status, edge.fate, edge.may_return, port, store}][side];
    set = bdds_.either(set, edge.set);
  };
  Bdd differs = Bdd::Empty;
  for (const Graph::Edge& edge : before_.edges(old_node)) {
    const std::optional<StoreId> store = adopted(edge.store);
    const bool has_port = edge.port != no_port;
    if (!store || (has_port && (ports_[edge.port] == no_port || !has_same_links(edge.port))))
      differs = bdds_.either(differs, edge.set);
    else
      add(0, edge, has_port ? ports_[edge.port] : no_port, *store);
  }
  for (const Graph::Edge& edge : after_.edges(new_node)) add(1, edge, edge.port, edge.store);
  for (const auto& [way, sets] : ways)
    if (sets[0] != sets[1]) differs = bdds_.either(differs, bdds_.differ(sets[0], sets[1]));
  return differs;
}

void Divergence::follow_back() {
  // An edge that no packet took has no targets.
  std::vector<std::vector<std::pair<Id, Bdd>>> sources(differs_.size());
  for (Id id = 0; id < differs_.size(); ++id) {
    const Graph::Node& node = before_.nodes[id];
    for (const Graph::Edge& edge : node.edges)
      for (const Id target : edge.targets)
        sources[before_.nodes[before_.arrivals[target].node].kin].emplace_back(node.kin, edge.set);
  }
  const Assignment kept = timeless_variables(before_.interpreter().space);
  std::deque<Id> queue;
  std::vector<Bdd> waiting(differs_.size());
  const auto offer = [&](Id node, Bdd packets) {
    const Bdd fresh = bdds_.without(bdds_.project(packets, kept), differs_[node]);
    if (fresh != Bdd::Empty && waiting[node] == Bdd::Empty) queue.push_back(node);
    waiting[node] = bdds_.either(waiting[node], fresh);
    differs_[node] = bdds_.either(differs_[node], fresh);
  };
  for (Id id = 0; id < differs_.size(); ++id) offer(id, std::exchange(differs_[id], Bdd::Empty));
  for (; !queue.empty(); queue.pop_front()) {
    bdds_.poll();
    const Bdd packets = std::exchange(waiting[queue.front()], Bdd::Empty);
    for (const auto& [source, set] : sources[queue.front()])
      if (const Bdd taken = bdds_.both(packets, set); taken != Bdd::Empty) offer(source, taken);
  }
}

Bdd Divergence::from(PortId port, StoreId old_store, StoreId new_store) {
  if (ports_[port] == no_port || adopted(old_store) != new_store) return Bdd::All;
  return differs_[before_.nodes[before_.arrivals[before_.arrival(port, old_store)].node].kin];
}

} // namespace clew::net
