// Finds the packets that can go on for ever as a greatest fixed point, and then the cycles that they take.
#include "net/query/session.h"
#include "net/sefl/fields.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew::net {
namespace {

using Id = Graph::Id;

constexpr size_t most_steps = 5'000'000, longest_cycle = 5000;

class Cycles {
public:
  Cycles(Session& session, const State& entry, Loops& result, size_t most)
      : session_(session), bdds_(session.space.bdds), entry_(entry), graph_(session.graph(entry, true)),
        result_(result), most_(most) {}

  /// Returns the entering packets that can go on for ever.
  Bdd settle(const std::vector<PortId>& starts) {
    std::vector<std::pair<Id, Bdd>> seeds;
    seeds.reserve(starts.size());

    for (const PortId port : starts) seeds.emplace_back(graph_.arrival(port, entry_.store), entry_.set);
    graph_.spread(seeds, [&](const Graph::Arrival& at, const Graph::Edge& edge, Bdd set) {
      session_.note(at, edge, set);
    });
    alive_.resize(graph_.arrivals.size());
    for (const Id id : graph_.reached) {
      alive_[id] = graph_.arrivals[id].seen;
      members_[graph_.arrivals[id].node].push_back(id);
    }
    for (bool is_shrinking = true; is_shrinking;) {

      is_shrinking = keep_those_fed();
      is_shrinking |= keep_those_going_on();
    }
    return alive_in(graph_.reached);
  }

  void list() {
    is_on_path_.resize(alive_.size());
    for (Id start = 0; start < alive_.size() && !is_cut_; ++start)
      if (alive_[start] != Bdd::Empty) extend(start, alive_[start]);
  }

private:
  struct Listed {
    size_t index;   ///< in the result
    size_t changes; ///< how many fields it has been given on the way
  };

  bool narrow(Id id, Bdd set) {
    const Bdd before = alive_[id];
    return (alive_[id] = bdds_.both(before, set)) != before;
  }

  Bdd alive_in(const std::vector<Id>& arrivals) {
    Bdd all = Bdd::Empty;
    for (const Id id : arrivals) all = bdds_.either(all, alive_[id]);
    return all;
  }

  bool keep_those_fed() {
    std::vector<Bdd> fed(alive_.size());
    for (const auto& [node, arrivals] : members_) {
      const Bdd here = alive_in(arrivals);
      if (here == Bdd::Empty) continue;
      for (const Graph::Edge& edge : graph_.nodes[node].edges)
        for (const Id target : edge.targets)
          if (alive_[target] != Bdd::Empty)
            fed[target] = bdds_.either(fed[target], bdds_.both(here, edge.set));
    }
    bool has_shrunk = false;
    for (const Id id : graph_.reached) has_shrunk |= narrow(id, fed[id]);
    return has_shrunk;
  }

  bool keep_those_going_on() {
    bool has_shrunk = false;
    for (const auto& [node, arrivals] : members_) {
      bdds_.poll();
      const Bdd here = alive_in(arrivals);
      if (here == Bdd::Empty) continue;
      std::map<PortId, Bdd> by_port;
      for (const Graph::Edge& edge : graph_.nodes[node].edges) {
        if (edge.targets.empty()) continue;
        Bdd& set = by_port[goes_back(edge.port, edge) ? edge.port : no_port];
        set = bdds_.either(set, bdds_.both(bdds_.both(alive_in(edge.targets), edge.set), here));
      }
      Bdd once = Bdd::Empty, twice = Bdd::Empty;
      for (const auto& [port, set] : by_port) {
        twice = bdds_.either(twice, bdds_.both(once, set));
        once = bdds_.either(once, set);
      }
      for (const Id id : arrivals) {
        if (alive_[id] == Bdd::Empty) continue;
        const PortId port = graph_.arrivals[id].port;
        const bool is_barred = by_port.contains(port);
        has_shrunk |= narrow(id, is_barred ? bdds_.either(twice, bdds_.without(once, by_port[port])) : once);
      }
    }
    return has_shrunk;
  }

  /// Each cycle is found from its least arrival.
  void extend(Id id, Bdd packets) {
    bdds_.poll();
    if (++steps_ > most_steps || path_.size() > longest_cycle)
      return cut("the search for cycles was too long; narrow --where");
    path_.push_back(id);
    is_on_path_[id] = true;
    const Graph::Arrival& at = graph_.arrivals[id];
    std::map<Id, Bdd> next;
    for (const Graph::Edge& edge : graph_.nodes[at.node].edges)
      for (const Id target : edge.targets)
        if (target >= path_[0] && alive_[target] != Bdd::Empty && !goes_back(at.port, edge))
          next[target] =
              bdds_.either(next[target], bdds_.both(bdds_.both(packets, edge.set), alive_[target]));
    for (const auto& [target, set] : next) {
      if (is_cut_ || !session_.space.is_possible(set)) continue;
      if (target == path_[0])
        record(set);
      else if (!is_on_path_[target])
        extend(target, set);
    }
    is_on_path_[id] = false;
    path_.pop_back();
  }

  void cut(std::string why) {
    is_cut_ = true;
    add_once(result_.gaps, std::move(why));
  }

  StoreId store_at(Id id) const { return graph_.nodes[graph_.arrivals[id].node].store; }

  /// The ports, each with the fields that vary along the cycle. A cycle is found again with each value that
  /// was written into another field before it, and those are all the same loop.
  std::vector<std::pair<PortId, Formulas>> signature() {
    std::vector<std::pair<PortId, Formulas>> steps;
    for (size_t i = 0; i < path_.size(); ++i)
      steps.emplace_back(
          graph_.arrivals[path_[i]].port,
          session_.changes(store_at(path_[i]), store_at(path_[(i + path_.size() - 1) % path_.size()])));
    return steps;
  }

  void record(Bdd set) {
    const Network& network = session_.network;
    auto steps = signature();
    const size_t first =
        std::ranges::min_element(
            steps, {},
            [&](const auto& step) { return std::pair(network.ports[step.first].is_internal, step); }) -
        steps.begin();
    std::rotate(steps.begin(), steps.begin() + first, steps.end());
    const StoreId store = store_at(path_[first]);
    const Formulas changes = session_.changes(store, entry_.store);
    const auto [listed, is_new] = listed_.try_emplace(steps, Listed{result_.loops.size(), changes.size()});
    if (is_new && result_.loops.size() == most_)
      return cut(fmt::format("there are over {} loops; raise --max-paths", most_));
    if (is_new) result_.loops.emplace_back();
    Loop& loop = result_.loops[listed->second.index];
    if (!is_new && changes.size() > listed->second.changes) return;
    if (is_new || changes.size() < listed->second.changes) {
      listed->second.changes = changes.size();
      loop = {.example = session_.packet(store, session_.space.example(set))};
      for (const auto& step : steps)
        if (!network.ports[step.first].is_internal || network.ports[steps[0].first].is_internal)
          loop.ports.push_back(step.first);
    }
    const size_t old_rows = loop.packets.rows.size();
    session_.describe(loop.packets, session_.forget_overwritten(set, store), entry_.store);
    for (SetRow& row : std::span(loop.packets.rows).subspan(old_rows))
      for (const auto& [name, value] : changes) row.push_back({name, {value}});
  }

  Session& session_;
  Bdds& bdds_;
  State entry_;
  Graph graph_;
  Loops& result_;
  size_t most_, steps_ = 0;
  bool is_cut_ = false;
  std::vector<Bdd> alive_;
  std::map<Id, std::vector<Id>> members_; ///< the arrivals of each node
  std::vector<Id> path_;
  std::vector<bool> is_on_path_;
  std::map<std::vector<std::pair<PortId, Formulas>>, Listed> listed_;
};

/// A device that keeps state may need several rounds to be as it was. Those are the loop of one round.
void merge_rounds(std::vector<Loop>& loops) {
  std::vector<Loop> merged;
  std::vector<Loop*> repeating;
  for (Loop& loop : loops) {
    std::vector<PortId>& ports = loop.ports;
    size_t period = 1;
    while (ports.size() % period != 0 || !std::equal(ports.begin() + period, ports.end(), ports.begin()))
      ++period;
    if (period == ports.size())
      merged.push_back(std::move(loop));
    else
      ports.resize(period), repeating.push_back(&loop);
  }
  for (Loop* loop : repeating) {
    const auto same = std::ranges::find(merged, loop->ports, &Loop::ports);
    if (same == merged.end()) {
      merged.push_back(std::move(*loop));
      continue;
    }
    std::ranges::move(loop->packets.rows, std::back_inserter(same->packets.rows));
    same->packets.is_whole &= loop->packets.is_whole;
  }
  loops = std::move(merged);
}

/// Where boxes only rewrite, a header on a cycle can enter there, so the other ports add nothing.
void keep_linked(const Network& network, std::vector<PortId>& starts) {
  std::vector<bool> is_fed(network.ports.size());
  for (const Port& port : network.ports)
    for (const PortId peer : port.links) is_fed[peer] = true;
  std::erase_if(starts, [&](PortId port) { return !is_fed[port]; });
}

/// The packets that could loop if filters looked no further than the destination. Without the filters'
/// products the sets are small, and few destinations are left for the exact search.
Bdd suspects(Session& session, const State& entry, const std::vector<PortId>& starts) {
  Space& space = session.space;
  const Word source = space.symbol(name_of(ip::src.name), ip::src.width, ip::src.notation, true);
  const Notes before = session.notes;
  Loops unused;
  session.interpreter.mode.first_ignored = space.bdds.top(space.bits(source)[0]);
  const Bdd set = Cycles(session, entry, unused, 0).settle(starts);
  session.interpreter.mode.first_ignored = Bdds::no_variable;
  const bool is_clean =
      session.notes.gaps.size() + session.notes.faults.size() == before.gaps.size() + before.faults.size();
  session.notes = before;
  return is_clean ? set : entry.set;
}

} // namespace

Path path_of(const Loop& loop) {
  Leg leg{.fate = Fate::Looped, .reason = std::string(loop_reason), .example = loop.example};
  for (const PortId port : loop.ports) leg.hops.push_back({port});
  leg.hops.push_back({loop.ports[0]});
  return {{leg}, loop.packets};
}

Loops loops(const Network& network, const Flow& flow, bool only_endless, const Limits& limits) {
  std::vector<PortId> starts = Places(network, flow.from).listed;
  const bool is_anywhere = flow.from == "*" && flow.where->kind == ExprNode::Kind::Number &&
                           !network.prepare && network.defaults.empty();
  const std::vector<Flow> flows{flow};
  Loops result;
  within(limits, result, [&](Space& space) {
    Session session(space, network, flows, {.freezes_ttl = !only_endless, .only_links = true}, result);
    if (is_anywhere && session.survey.only_rewrites) keep_linked(network, starts);
    for (State& entry : session.enter(0)) {
      if (session.survey.is_stateless) entry.set = suspects(session, entry, starts);
      if (entry.set == Bdd::Empty) continue;
      Cycles cycles(session, entry, result, limits.paths);
      cycles.settle(starts);
      cycles.list();
    }
    if (std::ranges::any_of(space.symbols(),
                            [](const Symbol& symbol) { return !symbol.is_input && !symbol.definition; }))
      result.assumptions.emplace_back("a device that chooses a value chooses the same each time round");
  });
  merge_rounds(result.loops);
  return result;
}

} // namespace clew::net
