// Rules on a policy, and shows a packet that breaks it.
#include "base/error.h"
#include "base/text.h"
#include "net/query/session.h"

#include <algorithm>

namespace clew::net {
namespace {

using Kind = Policy::Kind;
using Status = Ruling::Status;

class Judge {
public:
  Judge(Space& space, const Network& network, const Policy& policy, const std::vector<Flow>& flows,
        const Limits& limits, Ruling& ruling)
      : space_(space), network_(network), policy_(policy), limits_(limits), ruling_(ruling),
        session_(space, network, flows, {.keeps_drops = policy.kind == Kind::NoBlackHoles}, ruling),
        from_(network, flows[0].from), to_(network, flows[0].to), entries_(session_.enter(0)) {
    for (const State& entry : entries_) graphs_.push_back(session_.graph(entry));
    if (policy.kind != Kind::Waypoint) return;
    closed_ = Places(network, policy.via).boxes;
    if (std::ranges::find(closed_, true) == closed_.end())
      throw UserError("a waypoint is a device, and '{}' is none", escaped(policy.via));
  }

  void require_none(const std::string& why) {
    for (size_t layout = 0; layout < entries_.size(); ++layout) {
      if (!space_.is_possible(ending(layout, from_.listed))) continue;
      for (const PortId port : from_.listed)
        if (const Bdd set = ending(layout, {port}); space_.is_possible(set))
          return violate(port, layout, set, why, true);
    }
  }

  void require_some() {
    for (const PortId port : from_.listed) {
      bool is_found = false;
      for (size_t layout = 0; layout < entries_.size() && !is_found; ++layout)
        is_found = space_.is_possible(ending(layout, {port}));
      if (!is_found) return violate(port, 0, entries_[0].set, "no packet arrives", false);
    }
    ruling_.gaps.clear();
  }

  void require_all() {
    for (const PortId port : from_.listed)
      for (size_t layout = 0; layout < entries_.size(); ++layout) {
        const Bdd missing =
            space_.bdds.without(entries_[layout].set, for_some_choice(ending(layout, {port})));
        if (space_.is_possible(missing))
          return violate(port, layout, missing, "a packet does not arrive", false);
      }
  }

private:
  bool counts(const State& end, bool is_linked, BoxId box) const {
    if (policy_.kind == Kind::NoBlackHoles) return end.fate == Fate::Lost;
    if (policy_.kind == Kind::NoFaults) return end.fate == Fate::Fault;
    return to_.takes(end, box) && !(is_linked && session_.flows[0].to.empty());
  }

  /// The packets from `starts` that end as the policy is about.
  Bdd ending(size_t layout, const std::vector<PortId>& starts) {
    Graph& graph = graphs_[layout];
    Bdds& bdds = space_.bdds;
    std::vector<std::pair<Graph::Id, Bdd>> seeds;
    seeds.reserve(starts.size());
    for (const PortId port : starts)
      seeds.emplace_back(graph.arrival(port, entries_[layout].store), entries_[layout].set);
    Bdd all = Bdd::Empty;
    const auto visit = [&](const Graph::Arrival& at, const Graph::Edge& edge, Bdd packets) {
      session_.note(at, edge, packets);
      if (counts(edge, edge.is_linked, network_.ports[at.port].box))
        all = bdds.either(all, bdds.both(bdds.both(packets, edge.set), session_.arriving(0, edge.store)));
    };
    graph.spread(seeds, visit, closed_);
    return all;
  }

  /// The entering packets that are in `set` for some choices of the boxes.
  Bdd for_some_choice(Bdd set) {
    Assignment is_fixed(space_.variables()), support(space_.variables());
    space_.bdds.mark_support(set, support);
    for (const Symbol& symbol : space_.symbols()) {
      bool is_known = symbol.is_input;
      if (symbol.definition) {
        Assignment used(space_.variables());
        for (const Word operand : {symbol.definition->a, symbol.definition->b})
          for (const Bdd bit : space_.bits(operand)) space_.bdds.mark_support(bit, used);
        is_known = std::ranges::equal(used, is_fixed, std::less_equal());
        const auto first = support.begin() + symbol.first;
        if (!is_known && std::find(first, first + symbol.width, true) != first + symbol.width)
          add_once(ruling_.gaps,
                   "whether a device can always choose so that " + symbol.name + " suits is not decided");
      }
      std::fill_n(is_fixed.begin() + symbol.first, symbol.width, is_known);
    }
    return space_.bdds.project(set, is_fixed);
  }

  bool shows(const Path& path) const {
    const Leg& leg = path.legs[0];
    if (policy_.kind == Kind::NoBlackHoles) return leg.fate == Fate::Lost;
    if (policy_.kind == Kind::NoFaults) return leg.fate == Fate::Fault;
    return path.arrives && (closed_.empty() || std::ranges::none_of(leg.hops, [&](const Hop& hop) {
                              return closed_[network_.ports[hop.in].box];
                            }));
  }

  /// A packet that was found stands whatever else was left out; one that is missing does not.
  void violate(PortId port, size_t layout, Bdd set, const std::string& why, bool is_found) {
    if (!is_found && !ruling_.gaps.empty()) return;
    ruling_.status = Status::Violated;
    ruling_.why = fmt::format("from {}, {}", network_.port_name(port), why);
    const Specimen specimen{layout, space_.example(set)};
    Notes of_witness;
    Session session(space_, network_, session_.flows, {.keeps_drops = true, .keeps_trail = true}, of_witness);
    std::vector<Path> all;
    walk(session, {port}, &specimen, false, limits_.paths, all);
    const auto shown =
        is_found ? std::ranges::find_if(all, [&](const Path& path) { return shows(path); }) : all.begin();
    if (shown != all.end()) ruling_.witness.push_back(*shown);
  }

  Space& space_;
  const Network& network_;
  const Policy& policy_;
  const Limits& limits_;
  Ruling& ruling_;
  Session session_;
  Places from_, to_;
  States entries_;
  std::deque<Graph> graphs_;
  std::vector<bool> closed_;
};

Ruling check_loops(const Network& network, const Flow& flow, Limits limits) {
  limits.paths = 1;
  Loops found = loops(network, flow, false, limits);
  Ruling ruling{found};
  if (found.loops.empty()) return ruling;
  return {
      {{}, found.faults, found.assumptions}, Status::Violated, "packets go round", {path_of(found.loops[0])}};
}

Ruling check_sequence(const Network& network, const Policy& policy, Limits limits) {
  if (policy.kind != Kind::Reachable && policy.kind != Kind::Isolated)
    throw UserError("only 'reachable' and 'isolated' take several packets, or a dropped one");
  limits.paths = 1;
  Paths found = paths(network, policy.flows, true, limits);
  Ruling ruling{found};
  if (!found.paths.empty()) ruling.gaps.clear();
  if (ruling.gaps.empty() && found.paths.empty() == (policy.kind == Kind::Reachable)) {
    ruling.status = Status::Violated;
    ruling.why = found.paths.empty() ? "no packets do that" : "these packets do that";
    ruling.witness = std::move(found.paths);
  }
  return ruling;
}

Ruling check_flow(const Network& network, const Policy& policy, const Limits& limits) {
  std::vector<Flow> flows = policy.flows;
  std::vector<Expr> changes;
  for (const Field& field : policy.fields) {
    const Field entered = global("in." + name_of(field.name), field.width, field.notation);
    changes.push_back(exists(entered) && (!exists(field) || ne(field, entered)));
  }
  if (policy.kind == Kind::Invariant) flows[0].arrives = flows[0].arrives && any_of(changes);
  Ruling ruling;
  within(limits, ruling, [&](Space& space) {
    Judge judge(space, network, policy, flows, limits, ruling);
    switch (policy.kind) {
    case Kind::Reachable: return judge.require_some();
    case Kind::Always: return judge.require_all();
    case Kind::Waypoint: return judge.require_none("a packet gets round " + policy.via);
    case Kind::Invariant: return judge.require_none("a packet arrives changed");
    case Kind::NoBlackHoles: return judge.require_none("a packet is lost");
    case Kind::NoFaults: return judge.require_none("a packet meets a fault");
    default: return judge.require_none("a packet arrives");
    }
  });
  return ruling;
}

} // namespace

Ruling check(const Network& network, const Policy& policy, const Limits& limits) {
  if (policy.flows.empty()) throw UserError("a policy needs a flow");
  Ruling ruling = policy.flows.size() > 1 || policy.flows[0].is_dropped
                      ? check_sequence(network, policy, limits)
                  : policy.kind == Kind::NoLoops ? check_loops(network, policy.flows[0], limits)
                                                 : check_flow(network, policy, limits);
  if (ruling.status == Status::Holds && !ruling.gaps.empty()) ruling.status = Status::Unknown;
  return ruling;
}

} // namespace clew::net
