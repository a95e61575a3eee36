#include "net/query/session.h"

#include "base/error.h"
#include "base/text.h"
#include "net/engine/packets.h"
#include "net/models/mirror.h"

#include <algorithm>
#include <fnmatch.h>

namespace clew::net {

Places::Places(const Network& network, const std::string& pattern, bool may_be_none)
    : ports(network.ports.size()), boxes(network.boxes.size()) {
  const bool is_wild = pattern.find('*') != pattern.npos;
  const auto matches = [&](const std::string& name) {
    return pattern.empty() ||
           (is_wild ? fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0 : name == pattern);
  };
  bool has_box = false;
  for (BoxId box = 0; box < boxes.size(); ++box) has_box |= boxes[box] = matches(network.boxes[box].name);
  for (PortId port = 0; port < ports.size(); ++port)
    if (!network.ports[port].is_internal &&
        (boxes[network.ports[port].box] || (is_wild && matches(network.port_name(port)))))
      listed.push_back(port);
  if (listed.empty() && !has_box && !pattern.empty() && (!may_be_none || network.find_port(pattern)))
    listed.push_back(network.port_named(pattern));
  for (const PortId port : listed) ports[port] = true;
}

Expr is_packet(const Network& network, const Packet& example) {
  std::vector<Expr> tests;
  for (const FieldValue& value : example)
    for (const auto* known : {&standard_fields(), &network.fields})
      if (const auto field = std::ranges::find(*known, name_id(value.name), &Field::name);
          value.is_notable && field != known->end())
        tests.push_back(eq(*field, value.value));
  return all_of(tests);
}

void add_once(std::vector<std::string>& list, std::string item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(std::move(item));
}

void within(const Limits& limits, Notes& notes, const std::function<void(Space&)>& work) {
  const StopFlag never_raised;
  try {
    Space space(limits.stop ? *limits.stop : never_raised, limits.memory);
    work(space);
  } catch (const Stopped& stopped) {
    notes.gaps.emplace_back(
        stopped.cause == StopCause::Memory    ? "the sets outgrew --max-memory; narrow --where"
        : stopped.cause == StopCause::Timeout ? "the time ran out; raise --timeout or narrow --where"
                                              : "it was interrupted");
  }
}

Session::Session(Space& sets, const Network& model, const std::vector<Flow>& all, Mode mode, Notes& found)
    : space(sets), network(model), flows(all), survey(model), interpreter(sets, model, mode), notes(found) {
  interpreter.mode.only_links &= !survey.outputs_forward;
  std::vector<Field> read;
  for (const Flow& flow : flows)
    for (const Expr* condition : {&flow.where, &flow.arrives}) {
      survey.add(*condition, condition == &flow.where);
      visit_fields(*condition, [&](const ExprNode& leaf) {
        if (is_history(name_of(leaf.field.name))) history_.push_back(leaf.field);
        read.push_back(leaf.field);
      });
    }
  std::vector<Code> steps{network.prepare};
  for (const Default& each : network.defaults) {
    if (std::ranges::find(read, each.unless_read) != read.end()) continue;
    steps.push_back(each.code);
    add_once(notes.assumptions, each.assumption);
  }
  prepare_ = block(std::move(steps));
}

void Session::save_history(Slots& slots, const std::string& prefix) const {
  for (const Field& saved : history_) {
    if (!name_of(saved.name).starts_with(prefix)) continue;
    const uint32_t name = name_id(name_of(saved.name).substr(prefix.size()));
    Slot slot = *slot_for(slots, saved, Slot::everyone);
    for (const auto* known : {&standard_fields(), &network.fields})
      if (const auto field = std::ranges::find(*known, name, &Field::name); field != known->end())
        if (const Slot* found = find_field(slots, *field, Slot::everyone)) slot.value = found->value;
    put(slots, slot);
  }
}

Bdd Session::satisfying(const Expr& condition, StoreId store) {
  Visit outside;
  Evaluator evaluator(space, interpreter.stores[store], outside);
  const Bdd holds = evaluator.test(sized(condition, 1));
  return space.bdds.without(holds, space.bdds.either(evaluator.unsafe, evaluator.absent));
}

States Session::enter(size_t flow, const State* before) {
  Slots inherited;
  if (before) {
    inherited = interpreter.stores[before->store];
    save_history(inherited, fmt::format("out{}.", flow));
  }
  States made, entries;
  if (flows[flow].is_reply) {
    if (!before) throw UserError("a reply needs a packet before it");
    if (!mirror_) mirror_ = mirror();
    made = interpreter.run_outside(mirror_, interpreter.stores.add(inherited), Bdd::All);
  } else {
    std::erase_if(inherited, [](const Slot& slot) {
      return slot.kind == Slot::Kind::Metadata
                 ? !is_history(name_of(slot.name))
                 : slot.kind != Slot::Kind::Memory && slot.kind != Slot::Kind::Symbols;
    });
    made = new_packets(interpreter, flow + 1, survey.reads_ipv6, prepare_, inherited);
  }
  for (State& entry : made) {
    if (entry.fate == Fate::Fault)
      throw UserError("{} cannot be made: {}", flows[flow].is_reply ? "the reply" : "a packet",
                      escaped(name_of(entry.reason)));
    if (entry.status != State::Status::Running) continue;
    Slots slots = interpreter.stores[entry.store];
    save_history(slots, "in.");
    save_history(slots, fmt::format("in{}.", flow + 1));
    entry.store = interpreter.stores.add(slots);
    entry.set = space.bdds.both(entry.set, satisfying(flows[flow].where, entry.store));
    if (before) entry.set = space.bdds.both(entry.set, before->set);
    if (space.is_possible(entry.set)) entries.push_back(entry);
  }
  if (entries.empty() && !before) throw UserError("no packet satisfies the condition");
  return entries;
}

Bdd Session::arriving(size_t flow, StoreId store) {
  const Expr& condition = flows[flow].arrives;
  if (condition->kind == ExprNode::Kind::Number) return condition->number != 0 ? Bdd::All : Bdd::Empty;
  const auto [found, is_new] = arriving_.try_emplace({flow, store});
  return is_new ? found->second = satisfying(condition, store) : found->second;
}

Graph Session::graph(const State& entry, bool is_for_loops) {
  const bool is_rough = interpreter.mode.first_ignored != Bdds::no_variable;
  return {interpreter, {entry.set, survey.ttl_only_expires && !is_for_loops, is_rough, is_for_loops}};
}

void Session::note(const State& end, BoxId box) {
  if (end.fate == Fate::Fault || end.fate == Fate::Cut)
    add_once(end.fate == Fate::Cut ? notes.gaps : notes.faults,
             network.boxes[box].name + ": " + name_of(end.reason));
}

void Session::note(const Graph::Arrival& at, const Graph::Edge& edge, Bdd packets) {
  if ((edge.fate == Fate::Fault || edge.fate == Fate::Cut) && space.meet(packets, edge.set))
    note(edge, network.ports[at.port].box);
}

std::vector<std::pair<std::string, Slot>> Session::visible(StoreId store) const {
  const Slots& slots = interpreter.stores[store];
  std::vector<std::pair<std::string, Slot>> named;
  for (const Slot& slot : slots) {
    if (slot.kind > Slot::Kind::Metadata || slot.value == Slot::unassigned ||
        &frames_at(slots, slot).back() != &slot || is_history(name_of(slot.name)) ||
        name_of(slot.name).starts_with('_'))
      continue;
    std::string name =
        (slot.owner == Slot::everyone ? "" : network.boxes[slot.owner].name + '.') + name_of(slot.name);
    while (std::ranges::find(named, name, &std::pair<std::string, Slot>::first) != named.end())
      name.insert(0, "inner.");
    named.emplace(slot.name == vlan.name ? named.begin() : named.end(), std::move(name), slot);
  }
  return named;
}

Packet Session::packet(StoreId store, const Assignment& values) const {
  Packet fields;
  for (const auto& [name, slot] : visible(store)) {
    const Wide value = space.value_of(slot.value, values);
    fields.push_back({name, value, slot.notation, is_notable(slot.name, value)});
  }
  return fields;
}

Formulas Session::changes(StoreId store, StoreId since) {
  const auto before = visible(since);
  Formulas formulas;
  for (const auto& [name, slot] : visible(store)) {
    const auto old = std::ranges::find(before, name, &std::pair<std::string, Slot>::first);
    if (old == before.end() || old->second.value != slot.value)
      formulas.emplace_back(name, space.describe(slot.value, slot.notation));
  }
  return formulas;
}

void Session::describe(SetText& text, Bdd set, StoreId entry) {
  if (text.rows.size() >= most_rows) return void(text.is_whole = false);
  SetText added = space.describe(set);
  const Slot* version = find_field(interpreter.stores[entry], ip::version, Slot::everyone);
  for (SetRow& row : added.rows) {
    if (survey.reads_ipv6 && version && version->value != Slot::unassigned)
      row.insert(row.begin(), {"ip.version", {space.describe(version->value, Notation::Decimal)}});
    text.rows.push_back(std::move(row));
  }
  text.is_whole &= added.is_whole;
}

Bdd Session::forget_overwritten(Bdd set, StoreId store) {
  const Slots& slots = interpreter.stores[store];
  if (space.has_definitions() || std::ranges::find(slots, Slot::Kind::Memory, &Slot::kind) != slots.end())
    return set;
  Assignment used(space.variables());
  for (const Slot& slot : slots)
    if (slot.kind <= Slot::Kind::Metadata && slot.value != Slot::unassigned)
      for (const Bdd bit : space.bits(slot.value)) space.bdds.mark_support(bit, used);
  // The fields of the other IP version are in no set, and marking them spares a walk.
  const bool is_ipv4 = find_field(slots, ip::dst, Slot::everyone) != nullptr;
  for (const Symbol& symbol : space.symbols())
    if (is_ipv4 && !survey.reads_ipv6 && symbol.name.starts_with("ip6."))
      std::fill_n(used.begin() + symbol.first, symbol.width, true);
  return space.bdds.project(set, used);
}

Oddity::Oddity(Session& session, StoreId store)
    : session_(session), store_(store), usual_(session.packet(store, session.space.example(Bdd::All))) {}

size_t Oddity::operator()(const Assignment& values) const {
  return std::ranges::count_if(session_.packet(store_, values), [&](const FieldValue& field) {
    const auto same = std::ranges::find(usual_, field.name, &FieldValue::name);
    return same == usual_.end() || same->value != field.value;
  });
}

} // namespace clew::net
