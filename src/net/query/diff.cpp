// Runs two networks on the same symbols, and compares where packets end and as what.
#include "net/engine/divergence.h"
#include "net/query/session.h"
#include "net/sefl/fields.h"

#include <algorithm>
#include <fmt/core.h>
#include <set>

namespace clew::net {
namespace {

/// What a receiver sees: the header's fields by position, and the VLAN.
using Header = std::vector<std::pair<int, Word>>;
using Ways = std::map<Header, Bdd>;
/// By the name of a port that leads out of the network, or of a box.
using Ends = std::map<std::string, Ways>;

struct Side {
  Side(Space& space, const Network& network, const std::vector<Flow>& flows, Notes& notes)
      : session(space, network, flows, {}, notes), from(network, flows[0].from, true),
        to(network, flows[0].to, true) {}

  void begin() {
    entries = session.enter(0);
    for (const State& entry : entries) graphs.push_back(session.graph(entry));
  }

  /// A path of another length is no difference, so the TTL is left out.
  const Header& header_of(StoreId store) {
    const auto [found, is_new] = headers.try_emplace(store);
    if (!is_new) return found->second;
    for (const auto& [name, slot] : session.visible(store))
      if ((slot.kind == Slot::Kind::Header && !is_ttl(slot.name)) || slot.name == vlan.name)
        found->second.emplace_back(slot.key, slot.value);
    return found->second;
  }

  void spread_from_all(size_t layout) {
    Graph& graph = graphs[layout];
    std::vector<std::pair<Graph::Id, Bdd>> seeds;
    seeds.reserve(from.listed.size());
    for (const PortId port : from.listed)
      seeds.emplace_back(graph.arrival(port, entries[layout].store), entries[layout].set);
    graph.spread(seeds, [&](const Graph::Arrival& at, const Graph::Edge& edge, Bdd packets) {
      session.note(at, edge, packets);
    });
  }

  Ends ends(const std::string& start, size_t layout, Bdd suspects) {
    const Network& network = session.network;
    const std::optional<PortId> port = network.find_port(start);
    if (!port || layout >= entries.size()) return {};
    Bdds& bdds = session.space.bdds;
    Graph& graph = graphs[layout];
    std::map<std::tuple<PortId, BoxId, StoreId>, Bdd> sets;
    graph.spread({{graph.arrival(*port, entries[layout].store), bdds.both(entries[layout].set, suspects)}},
                 [&](const Graph::Arrival& at, const Graph::Edge& edge, Bdd packets) {
                   session.note(at, edge, packets);
                   const BoxId box = network.ports[at.port].box;
                   if (!to.takes(edge, box) || (edge.is_linked && session.flows[0].to.empty())) return;
                   const Bdd taken = bdds.both(packets, edge.set);
                   if (taken == Bdd::Empty) return;
                   Bdd& set = sets[{edge.fate == Fate::Left ? edge.port : no_port, box, edge.store}];
                   set = bdds.either(set, taken);
                 });
    Ends all;
    for (const auto& [end, taken] : sets) {
      const auto [out, box, store] = end;
      Bdd& set = all[out == no_port ? network.boxes[box].name : network.port_name(out)][header_of(store)];
      set = bdds.either(set, taken);
    }
    return all;
  }

  Session session;
  Places from, to;
  States entries;
  std::deque<Graph> graphs;
  std::map<StoreId, Header> headers;
};

Bdd all_of(Bdds& bdds, const Ways& ways) {
  Bdd all = Bdd::Empty;
  for (const auto& [header, set] : ways) all = bdds.either(all, set);
  return all;
}

/// The packets that end as something in `ways` that they do not end as in `others`.
Bdd unmatched(Space& space, const Ways& ways, const Ways& others) {
  Bdd all = Bdd::Empty;
  for (const auto& [header, set] : ways) {
    Bdd rest = set;
    if (const auto same = others.find(header); same != others.end())
      rest = space.bdds.without(rest, same->second);
    for (const auto& [other, other_set] : others) {
      Bdd alike = header.size() == other.size() ? space.bdds.both(rest, other_set) : Bdd::Empty;
      for (size_t i = 0; i < header.size() && alike != Bdd::Empty; ++i)
        alike = header[i].first == other[i].first &&
                        space.bits(header[i].second).size() == space.bits(other[i].second).size()
                    ? space.bdds.both(alike, space.equal(header[i].second, other[i].second))
                    : Bdd::Empty;
      rest = space.bdds.without(rest, alike);
    }
    all = space.bdds.either(all, rest);
  }
  return all;
}

/// Lists what differs for one port and layout.
void compare(Side& before, Side& after, const std::string& start, size_t layout, Bdd suspects,
             Differences& result) {
  if (suspects == Bdd::Empty) return;
  Space& space = before.session.space;
  Bdds& bdds = space.bdds;
  Ends old_ends = before.ends(start, layout, suspects), new_ends = after.ends(start, layout, suspects);
  for (const auto& [name, ways] : new_ends) old_ends[name];
  Side& shown = layout < before.entries.size() ? before : after;
  for (const auto& [name, old_ways] : old_ends) {
    const Ways& new_ways = new_ends[name];
    if (old_ways == new_ways) continue;
    const Bdd old_set = all_of(bdds, old_ways), new_set = all_of(bdds, new_ways);
    const Bdd changed =
        bdds.either(unmatched(space, old_ways, new_ways), unmatched(space, new_ways, old_ways));
    const std::pair<Difference::Kind, Bdd> kinds[]{
        {Difference::Kind::OnlyBefore, bdds.without(old_set, new_set)},
        {Difference::Kind::OnlyAfter, bdds.without(new_set, old_set)},
        {Difference::Kind::Rewritten, bdds.both(changed, bdds.both(old_set, new_set))}};
    for (const auto& [kind, set] : kinds) {
      if (!space.is_possible(set)) continue;
      const StoreId store = shown.entries[layout].store;
      result.differences.push_back({kind, start, name, {}, shown.session.packet(store, space.example(set))});
      shown.session.describe(result.differences.back().packets, set, store);
    }
  }
}

} // namespace

Differences diff(const Network& before, const Network& after, const Flow& flow, const Limits& limits) {
  const std::vector<Flow> flows{flow};
  Differences result;
  within(limits, result, [&](Space& space) {
    Side old_side(space, before, flows, result), new_side(space, after, flows, result);
    // A name that neither network has is an error.
    const Places from(old_side.from.listed.empty() ? after : before, flow.from);
    const Places to(old_side.to.listed.empty() ? after : before, flow.to);
    new_side.session.survey.reads_ipv6 = old_side.session.survey.reads_ipv6 |=
        new_side.session.survey.reads_ipv6;
    std::set<std::string> starts;
    for (Side* side : {&old_side, &new_side}) {
      side->begin();
      for (const PortId port : side->from.listed) starts.insert(side->session.network.port_name(port));
    }
    std::deque<Divergence> layouts;
    for (size_t layout = 0; layout < std::min(old_side.entries.size(), new_side.entries.size()); ++layout) {
      old_side.spread_from_all(layout);
      layouts.emplace_back(old_side.graphs[layout], new_side.graphs[layout]);
    }
    const auto suspects = [&](const std::string& start, size_t layout) {
      const std::optional<PortId> port = before.find_port(start);
      if (!port || !old_side.from.ports[*port] || layout >= layouts.size()) return Bdd::All;
      const State &old_entry = old_side.entries[layout], &new_entry = new_side.entries[layout];
      return old_entry.set == new_entry.set ? layouts[layout].from(*port, old_entry.store, new_entry.store)
                                            : Bdd::All;
    };
    for (const std::string& start : starts) {
      if (result.differences.size() >= limits.paths)
        return result.gaps.push_back(
            fmt::format("there are {} differences or more; raise --max-paths or give --from", limits.paths));
      for (size_t layout = 0; layout < std::max(old_side.entries.size(), new_side.entries.size()); ++layout)
        compare(old_side, new_side, start, layout, suspects(start, layout), result);
    }
  });
  return result;
}

} // namespace clew::net
