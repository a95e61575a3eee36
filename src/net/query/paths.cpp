// Follows packets one path at a time, keeping each decision.
#include "base/error.h"
#include "net/query/session.h"

#include <algorithm>

namespace clew::net {
namespace {

constexpr size_t most_hops = 1000, most_crossings = 200'000;

class Walker {
public:
  Walker(Session& session, bool only_arriving, size_t most_paths, std::vector<Path>& paths)
      : session_(session), network_(session.network), space_(session.space), only_arriving_(only_arriving),
        most_paths_(most_paths), paths_(paths) {
    for (const Flow& flow : session.flows) {
      sources_.push_back(Places(network_, flow.from).listed);
      targets_.emplace_back(network_, flow.to);
    }
  }

  void begin(PortId port, const State& entry) {
    legs_.emplace_back();
    arrive(port, entry.store, entry.set);
    legs_.pop_back();
  }

  /// If set, it is given a packet of each path, in place of a description.
  std::function<void(const Assignment&)> on_example;

private:
  struct Step {
    PortId in;
    StoreId store; ///< on arrival
    State end;
  };

  void cut(std::string why) {
    is_cut_ = true;
    add_once(session_.notes.gaps, std::move(why));
  }

  void arrive(PortId port, StoreId store, Bdd set) {
    if (++crossings_ > most_crossings) return cut("there are too many paths to follow; narrow --where");
    Interpreter& interpreter = session_.interpreter;
    const bool is_loop = std::ranges::any_of(legs_.back(), [&](const Step& step) {
      return step.in == port && !network_.ports[port].name.starts_with('_') &&
             interpreter.ageless(step.store) == interpreter.ageless(store);
    });
    const auto stop = [&](Fate fate, std::string_view reason) {
      return States{{State::Status::Ended, fate, true, no_port, name_id(reason), store, 0, set}};
    };
    States ends = is_loop ? stop(Fate::Looped, loop_reason)
                  : legs_.back().size() > most_hops
                      ? stop(Fate::Cut, fmt::format("a path has over {} hops", most_hops))
                      : interpreter.cross(port, store, set);
    drop_hairpins(port, ends);
    for (const State& end : ends) {
      if (is_cut_) return;
      legs_.back().push_back({port, store, end});
      go_on(port, end);
      legs_.back().pop_back();
    }
  }

  /// The copy that would go back is worth listing only for the packets that have no other.
  void drop_hairpins(PortId port, States& ends) {

    for (State& end : ends) {
      if (!goes_back(port, end)) continue;
      for (const State& other : ends)
        if (!goes_back(port, other)) end.set = space_.bdds.without(end.set, other.set);
      end.fate = Fate::Dropped;
      end.reason = name_id("it would leave by the port that it came in by");
    }
    std::erase_if(ends, [&](const State& end) { return !space_.is_possible(end.set); });
  }

  void go_on(PortId port, State end) {
    if (end.status == State::Status::Jumped) return arrive(end.port, end.store, end.set);
    const size_t index = legs_.size() - 1;
    const Flow& flow = session_.flows[index];
    const BoxId box = network_.ports[port].box;
    session_.note(end, box);
    const bool is_linked = end.fate == Fate::Left && !network_.ports[end.port].links.empty();
    const bool is_there = flow.is_dropped
                              ? (end.fate == Fate::Dropped || end.fate == Fate::Lost) &&
                                    (flow.to.empty() || targets_[index].boxes[box])
                              : targets_[index].takes(end, box) && !(is_linked && flow.to.empty());
    if (is_there) {
      State arrived = end;
      arrived.set = space_.bdds.both(end.set, session_.arriving(index, end.store));
      end.set = space_.bdds.without(end.set, arrived.set);
      if (space_.is_possible(arrived.set)) next_flow(arrived);
      if (!space_.is_possible(end.set)) return;
    }
    if (!is_linked) return emit(end.set, false);
    for (const PortId peer : network_.ports[end.port].links) arrive(peer, end.store, end.set);
  }

  void next_flow(const State& end) {
    const size_t index = legs_.size();
    if (index == session_.flows.size()) return emit(end.set, true);
    const bool is_reply = session_.flows[index].is_reply;
    if (is_reply && end.fate != Fate::Left) return emit(end.set, false);
    for (const State& entry : session_.enter(index, &end))
      for (const PortId port : is_reply ? std::vector{end.port} : sources_[index])
        if (!is_cut_) begin(port, entry);
  }

  void add_decisions(Hop& hop, uint32_t trail, const Assignment& values) const {
    const std::vector<Decision>& decisions = session_.interpreter.decisions;
    const size_t first = hop.decisions.size();
    for (; trail != 0; trail = decisions[trail].previous) {
      const Decision& decision = decisions[trail];
      const Source source = decision.table ? decision.table->source_for(space_, values) : decision.source;
      if (source.line != 0 && (hop.decisions.size() == first || hop.decisions[first] != source))
        hop.decisions.insert(hop.decisions.begin() + first, source);
    }
  }

  std::vector<Hop> hops_of(const std::vector<Step>& steps, const Assignment& values) const {
    std::vector<Hop> hops;
    Packet before;
    for (const Step& step : steps) {
      if (const Port& port = network_.ports[step.in];
          hops.empty() || !port.is_internal || !port.name.starts_with('_')) {
        hops.push_back({step.in});
        before = session_.packet(step.store, values);
      }
      Hop& hop = hops.back();
      hop.out = step.end.status == State::Status::Jumped ? no_port : step.end.port;
      add_decisions(hop, step.end.trail, values);
      hop.changes.clear();
      for (const FieldValue& field : session_.packet(step.end.store, values)) {
        const auto old = std::ranges::find(before, field.name, &FieldValue::name);
        if (old == before.end() ? field.is_notable : old->value != field.value) hop.changes.push_back(field);
      }
    }
    return hops;
  }

  void emit(Bdd set, bool arrives) {
    if (is_cut_ || (only_arriving_ && !arrives)) return;
    if (emitted_++ == most_paths_)
      return cut(fmt::format("there are over {} paths; raise --max-paths", most_paths_));
    const Assignment values = space_.example(set);
    if (on_example) return on_example(values);
    Path path{.arrives = arrives};
    session_.describe(path.constraints, set, legs_[0][0].store);
    for (const std::vector<Step>& steps : legs_) {
      const State& end = steps.back().end;
      Leg leg{hops_of(steps, values), end.fate, name_of(end.reason), session_.packet(steps[0].store, values),
              session_.packet(end.store, values)};
      for (const auto& [name, slot] : session_.visible(end.store))
        leg.values.emplace_back(name, space_.describe(slot.value, slot.notation));

      path.legs.push_back(std::move(leg));
    }
    paths_.push_back(std::move(path));
  }

  Session& session_;
  const Network& network_;
  Space& space_;
  bool only_arriving_, is_cut_ = false;
  size_t most_paths_, emitted_ = 0, crossings_ = 0;
  std::vector<Path>& paths_;
  std::vector<std::vector<PortId>> sources_;
  std::vector<Places> targets_;
  std::vector<std::vector<Step>> legs_;
};

/// The first flow's packet that gets furthest: through the whole sequence, to its own goal, or else out of
/// the network.
Specimen choose(Session& session, PortId start) {
  Space& space = session.space;
  const States entries = session.enter(0);
  for (size_t layout = 0; layout < entries.size() && session.flows.size() > 1; ++layout) {
    std::vector<Path> paths;
    Walker walker(session, true, example_candidates, paths);
    std::vector<Assignment> examples;
    walker.on_example = [&](const Assignment& values) { examples.push_back(values); };
    walker.begin(start, entries[layout]);
    if (!examples.empty())
      return {layout, *std::ranges::min_element(examples, {}, Oddity(session, entries[layout].store))};
  }
  const Places to(session.network, session.flows[0].to);
  for (size_t layout = 0; layout < entries.size(); ++layout) {
    const State& entry = entries[layout];
    Graph graph = session.graph(entry);
    Bdd arriving = Bdd::Empty, moving = Bdd::Empty;
    graph.spread({{graph.arrival(start, entry.store), entry.set}}, [&](const Graph::Arrival& at,
                                                                       const Graph::Edge& edge, Bdd set) {
      const bool arrives = to.takes(edge, session.network.ports[at.port].box) &&
                           !(edge.is_linked && session.flows[0].to.empty());
      if (!arrives && !edge.is_linked) return;
      Bdd& all = arrives ? arriving : moving;
      if (space.bdds.is_huge(all)) return;
      all = space.bdds.either(all, space.bdds.both(space.bdds.both(set, edge.set),
                                                   arrives ? session.arriving(0, edge.store) : Bdd::All));
    });
    if (space.is_possible(arriving)) return {layout, space.example(arriving)};
    if (entries.size() == 1 && space.is_possible(moving)) return {layout, space.example(moving)};
  }
  return {0, space.example(entries[0].set)};
}

} // namespace

void walk(Session& session, const std::vector<PortId>& starts, const Specimen* specimen, bool only_arriving,
          size_t most_paths, std::vector<Path>& paths) {
  States entries = session.enter(0);
  if (specimen) {
    Slots slots = session.interpreter.stores[entries[specimen->layout].store];
    for (Slot& slot : slots)
      if (slot.kind <= Slot::Kind::Metadata && slot.value != Slot::unassigned)
        slot.value = session.space.number(session.space.value_of(slot.value, specimen->values), slot.width);
    entries = {{.store = session.interpreter.stores.add(slots)}};
  }
  Walker walker(session, only_arriving, most_paths, paths);
  for (const PortId port : starts)
    for (const State& entry : entries) walker.begin(port, entry);
}

Paths paths(const Network& network, const std::vector<Flow>& flows, bool only_arriving,
            const Limits& limits) {
  if (flows.empty()) throw UserError("give at least one packet");
  Paths result;
  const bool keeps_drops = !only_arriving || std::ranges::any_of(flows, &Flow::is_dropped);
  within(limits, result, [&](Space& space) {
    Session session(space, network, flows, {.keeps_drops = keeps_drops, .keeps_trail = true}, result);
    walk(session, Places(network, flows[0].from).listed, nullptr, only_arriving, limits.paths, result.paths);
  });
  if (flows.size() > 1)
    result.assumptions.emplace_back(
        "packets go one after another, memories start empty and never expire, and "
        "a packet sees what one copy of each earlier packet has left in them");
  return result;
}

Paths trace(const Network& network, const std::vector<Flow>& flows, const Limits& limits) {
  if (flows.empty()) throw UserError("give at least one packet");
  const std::vector<PortId> starts = Places(network, flows[0].from).listed;
  if (starts.size() != 1) throw UserError("a trace starts at one port: give --from DEVICE:PORT");
  Paths result;
  within(limits, result, [&](Space& space) {
    Notes of_others;
    Session search(space, network, flows, {}, of_others);
    const Specimen specimen = choose(search, starts[0]);
    Session session(space, network, flows, {.keeps_drops = true, .keeps_trail = true}, result);
    walk(session, starts, &specimen, false, limits.paths, result.paths);
  });
  return result;
}

} // namespace clew::net
