#include "net/engine/interpreter.h"

#include "net/engine/survey.h"

#include <algorithm>
#include <fmt/core.h>
#include <fnmatch.h>

namespace clew::net {
namespace {

using Kind = Instruction::Kind;
using Status = State::Status;

// A packet that goes round a loop may gain a header or a symbol each time.
constexpr size_t most_slots = 512;
constexpr uint32_t most_visits = 32, most_output_ports = 16;

} // namespace

Interpreter::Interpreter(Space& sets, const Network& model, Mode how)
    : space(sets), network(model), mode(how), tables_(sets, model, mode) {}

void Interpreter::end(State state, Fate fate, uint32_t reason, States& out) const {
  if (state.set == Bdd::Empty || (!mode.keeps_drops && (fate == Fate::Dropped || fate == Fate::Lost))) return;
  state.status = Status::Ended;
  state.fate = fate;
  state.reason = reason;
  state.port = no_port;
  out.push_back(state);
}

void Interpreter::decide(State& state, Source source, const Classes* table) {
  if (!mode.keeps_trail) return;
  decisions.push_back({state.trail, source, table});
  state.trail = decisions.size() - 1;
}

void Interpreter::merge(States& states, size_t first) {
  if (mode.keeps_trail || states.size() - first < 2) return;
  const auto key = [](const State& s) {
    return std::tie(s.port, s.store, s.status, s.fate, s.reason, s.may_return);
  };
  std::sort(states.begin() + first, states.end(),
            [&](const State& a, const State& b) { return key(a) < key(b); });
  size_t last = first;
  for (size_t i = first + 1; i < states.size(); ++i)
    if (key(states[i]) == key(states[last]) &&
        !(states[i].status == Status::Ended &&
          (space.bdds.is_huge(states[i].set) || space.bdds.is_huge(states[last].set))))
      states[last].set = space.bdds.either(states[last].set, states[i].set);
    else
      states[++last] = states[i];
  states.resize(last + 1);
}

void Interpreter::begin_visit(BoxId box, StoreId store) {
  visit_ = {box, box == Slot::everyone ? "" : network.boxes[box].name + '.',
            count_at(stores[store], {.kind = Slot::Kind::Symbols, .owner = box}) + 1};
}

void Interpreter::end_visit(States& states) {
  if (visit_.symbols.empty()) return;
  for (State& state : states) {
    Slots slots = stores[state.store];
    put(slots, {.kind = Slot::Kind::Symbols, .owner = visit_.box, .value = visit_.number});
    state.store = stores.add(slots);
    if (visit_.number <= most_visits) continue;
    state = {Status::Ended,
             Fate::Cut,
             true,
             no_port,
             name_id(fmt::format("it chose values for one packet over {} times", most_visits)),
             state.store,
             state.trail,
             state.set};
  }
}

std::vector<Word> Interpreter::operands_of(const Instruction& code, State& state, States& out) {
  Evaluator evaluator(space, stores[state.store], visit_);
  std::vector<Word> words;
  for (const auto* list : {&code.keys, &code.values})
    for (const Expr& expr : *list) words.push_back(evaluator.value(expr));
  if (const Bdd bad = space.bdds.either(evaluator.unsafe, evaluator.absent); bad != Bdd::Empty) {
    State faulty = state;
    faulty.set = space.bdds.both(state.set, bad);
    end(faulty, Fate::Fault, name_id(evaluator.problem), out);
    state.set = space.bdds.without(state.set, bad);
  }

  return words;
}

std::string Interpreter::change(const Instruction& code, const std::vector<Word>& operands, Slots& slots) {
  const auto key = static_cast<int32_t>(code.name);
  if (code.kind == Kind::DestroyTag) {
    std::erase_if(slots, [&](const Slot& slot) { return slot.kind == Slot::Kind::Tag && slot.key == key; });
    return "";
  }
  if (code.kind == Kind::CreateTag) {
    const std::optional<int> position = position_of(slots, code.address);
    if (!position) return fmt::format("the tag {} is not defined", name_of(code.address.tag));
    put(slots, {.kind = Slot::Kind::Tag, .key = key, .value = static_cast<uint32_t>(*position)});
    return "";
  }
  if (code.kind == Kind::Remember) {
    std::vector<Word> entry{static_cast<Word>(code.keys.size())};
    entry.insert(entry.end(), operands.begin(), operands.end());
    const Slot added{
        .kind = Slot::Kind::Memory, .owner = visit_.box, .key = key, .value = entries_.add(entry)};
    std::erase_if(
        slots, [&](const Slot& slot) { return slot.place() == added.place() && slot.value == added.value; });
    push(slots, added);
    return "";
  }
  const Field& field = code.fields[0];
  std::optional<Slot> place = slot_for(slots, field, visit_.box);
  if (!place) return access_problem(slots, field, visit_.box);
  const bool is_header = field.space == Field::Space::Header;
  if (code.kind == Kind::Allocate) {
    if (is_header && overlaps(slots, *place)) return name_of(field.name) + " overlaps another field";
    push(slots, *place);
    return "";
  }
  const Slot* found = find_field(slots, field, visit_.box);
  if (!found && (is_header || code.kind == Kind::Deallocate || !frames_at(slots, *place).empty()))
    return access_problem(slots, field, visit_.box);
  if (code.kind == Kind::Deallocate) return slots.erase(slots.begin() + (found - slots.data())), "";
  place->value = operands[0];
  if (lowers_ttl(code)) {
    if (mode.freezes_ttl) return "";
    Slot spent{.kind = Slot::Kind::Spent};
    spent.value = std::min(count_at(slots, spent) + 1, 256U);
    put(slots, spent);
  }
  put(slots, *place);
  return "";
}

void Interpreter::run_steps(std::span<const Code> steps, State state, States& out) {
  const size_t first = out.size();
  out.push_back(state);
  States running;
  for (const Code& step : steps) {
    const auto stopped = std::partition(out.begin() + first, out.end(),
                                        [](const State& s) { return s.status != Status::Running; });
    running.assign(stopped, out.end());
    out.erase(stopped, out.end());
    const size_t fresh = out.size();
    for (const State& each : running) run(step.get(), each, out);
    merge(out, fresh);
  }
}

void Interpreter::run_table(const Instruction& code, State state, States& out) {
  const Classes& result = tables_.classify(code, stores[state.store], visit_);

  decide(state, {}, &result);
  for (const auto& [action, set] : result.classes) {
    State part = state;
    part.set = space.bdds.both(state.set, mode.first_ignored == Bdds::no_variable
                                              ? set
                                              : space.bdds.cut(set, mode.first_ignored, cuts_));
    action == &code ? end(part, Fate::Fault, result.problem, out) : run(action, part, out);
  }
}

void Interpreter::run_for(const Instruction& code, State state, States& out) {
  const Slots& slots = stores[state.store];
  std::multimap<std::string, Code> bodies;
  for (const Slot& slot : slots) {
    if (slot.kind != Slot::Kind::Metadata || (slot.owner != Slot::everyone && slot.owner != visit_.box) ||
        &frames_at(slots, slot).back() != &slot ||
        fnmatch(name_of(code.name).c_str(), name_of(slot.name).c_str(), 0) != 0)
      continue;
    const auto [body, is_new] = bodies_.try_emplace({&code, slot.name, slot.owner, slot.width});
    if (is_new)
      body->second = code.body(
          (slot.owner == Slot::everyone ? global : local)(name_of(slot.name), slot.width, slot.notation));
    bodies.emplace(name_of(slot.name), body->second);
  }
  std::vector<Code> steps;
  for (const auto& [name, body] : bodies) steps.push_back(body);
  run_steps(steps, state, out);
}

void Interpreter::run_recall(const Instruction& code, State state, States& out) {
  const std::vector<Word> keys = operands_of(code, state, out);
  const Slots& slots = stores[state.store];
  const auto frames = frames_at(
      slots, {.kind = Slot::Kind::Memory, .owner = visit_.box, .key = static_cast<int32_t>(code.name)});
  for (auto frame = frames.rbegin(); frame != frames.rend() && state.set != Bdd::Empty; ++frame) {
    const std::vector<Word>& entry = entries_[frame->value];
    // An entry of another shape, such as an IPv6 flow among IPv4 ones, has other keys.
    Bdd match = entry[0] == keys.size() ? Bdd::All : Bdd::Empty;
    for (size_t i = 0; i < keys.size() && match != Bdd::Empty; ++i)
      match = space.bits(keys[i]).size() == space.bits(entry[1 + i]).size()
                  ? space.bdds.both(match, space.equal(keys[i], entry[1 + i]))
                  : Bdd::Empty;
    State hit = state;
    hit.set = space.bdds.both(state.set, match);
    state.set = space.bdds.without(state.set, match);
    if (!space.is_possible(hit.set)) continue;
    Slots changed = slots;
    std::string problem;
    for (size_t i = 0, at = 1 + keys.size(); i < code.fields.size() && problem.empty(); ++i, ++at)
      problem = at < entry.size() && space.bits(entry[at]).size() == code.fields[i].width
                    ? change({.kind = Kind::Assign, .fields = {code.fields[i]}, .values = {Expr()}},
                             {entry[at]}, changed)
                    : fmt::format("the memory {} has no value that fits {}", name_of(code.name),
                                  name_of(code.fields[i].name));
    hit.store = stores.add(changed);
    problem.empty() ? run(code.parts[0].get(), hit, out) : end(hit, Fate::Fault, name_id(problem), out);
  }
  run(code.parts[1].get(), state, out);
}

void Interpreter::run(const Instruction* code, State state, States& out) {
  if (state.set == Bdd::Empty) return;
  if (!code) return out.push_back(state);
  switch (code->kind) {
  case Kind::Block: return run_steps(code->parts, state, out);
  case Kind::Rules:
  case Kind::Lookup: return run_table(*code, state, out);
  case Kind::For: return run_for(*code, state, out);
  case Kind::Recall: return run_recall(*code, state, out);
  case Kind::Fork:
    for (const Code& arm : code->parts) run(arm.get(), state, out);
    return;
  case Kind::Cite: return decide(state, code->source, nullptr), run(code->parts[0].get(), state, out);
  case Kind::Scope: {
    const size_t first = out.size();
    run(code->parts[0].get(), state, out);
    for (State& each : std::span(out).subspan(first))
      if (each.status == Status::Leaving && each.reason == code->name)
        each.status = Status::Running, each.reason = 0;
    return;
  }
  case Kind::Leave: state.status = Status::Leaving, state.reason = code->name; break;
  case Kind::Forward: state.port = code->port; break;
  case Kind::NeverBack: state.may_return = false; break;
  case Kind::Jump: state.status = Status::Jumped, state.port = code->port; break;
  case Kind::End:
    if (code->fate != Fate::Left) return end(state, code->fate, code->name, out);
    state.status = Status::Ended, state.port = code->port;
    break;
  case Kind::Constrain: {
    const Bdd holds = space.bits(operands_of(*code, state, out)[0])[0];
    if (mode.keeps_drops && code->name != 0) {
      State refused = state;
      refused.set = space.bdds.without(state.set, holds);
      end(refused, Fate::Dropped, code->name, out);
    }
    state.set = space.bdds.both(state.set, holds);
    break;
  }
  default: {
    const std::vector<Word> operands = operands_of(*code, state, out);
    Slots slots = stores[state.store];
    if (const std::string problem = change(*code, operands, slots); !problem.empty())
      return end(state, Fate::Fault, name_id(problem), out);
    if (slots.size() > most_slots)
      return end(state, Fate::Cut, name_id(fmt::format("a packet came to have over {} fields", most_slots)),
                 out);
    state.store = stores.add(slots);
  }
  }
  if (state.set != Bdd::Empty) out.push_back(state);
}

void Interpreter::run_output(State state, unsigned depth, States& out) {
  if (state.status == Status::Leaving)
    return end(state, Fate::Fault, name_id("there is no scope " + name_of(state.reason) + " to leave"), out);
  if (state.status == Status::Jumped || state.fate != Fate::Left) return out.push_back(state);
  if (state.port == no_port) return end(state, Fate::Lost, name_id("the device sends it nowhere"), out);
  if (depth > most_output_ports)
    return end(state, Fate::Cut, name_id("output ports keep forwarding to each other"), out);
  const Port& port = network.ports[state.port];
  if (mode.only_links && port.links.empty()) return;
  state.status = Status::Ended;
  if (!port.output) return out.push_back(state);
  state.status = Status::Running;
  States results;
  run(port.output.get(), state, results);
  for (State& result : results) {
    const bool is_through = result.status == Status::Running || result.status == Status::Ended;
    if (!is_through || (result.fate == Fate::Left && result.port != state.port)) {
      run_output(result, depth + 1, out);
      continue;
    }
    result.status = Status::Ended;
    result.port = state.port;
    out.push_back(result);
  }
}

States Interpreter::cross(PortId port, StoreId store, Bdd set) {
  space.bdds.poll();
  begin_visit(network.ports[port].box, store);
  States inside, out;
  run(network.ports[port].input.get(),
      {.may_return = network.boxes[visit_.box].hairpins, .store = store, .set = set}, inside);
  merge(inside, 0);
  for (const State& state : inside) run_output(state, 0, out);
  merge(out, 0);
  std::erase_if(out, [&](const State& state) { return !space.is_possible(state.set); });
  end_visit(out);
  return out;
}

States Interpreter::run_outside(const Code& code, StoreId store, Bdd set) {
  begin_visit(Slot::everyone, store);
  States out;
  run(code.get(), {.store = store, .set = set}, out);
  end_visit(out);
  return out;
}

StoreId Interpreter::ageless(StoreId store) {
  if (const auto found = ageless_.find(store); found != ageless_.end()) return found->second;
  Slots slots = stores[store];
  std::erase_if(slots, [](const Slot& slot) {
    return slot.kind >= Slot::Kind::Symbols || (slot.width == 8 && is_ttl(slot.name));
  });
  return ageless_[store] = stores.add(slots);
}

std::optional<StoreId> Interpreter::adopt(const Interpreter& other, StoreId store,
                                          const std::vector<std::optional<BoxId>>& boxes) {
  Slots slots = other.stores[store];
  for (Slot& slot : slots) {
    if (slot.kind == Slot::Kind::Memory) slot.value = entries_.add(other.entries_[slot.value]);
    if (slot.owner == Slot::everyone) continue;
    const std::optional<BoxId> owner = boxes[slot.owner];
    if (!owner) return {};
    slot.owner = *owner;
  }
  std::stable_sort(slots.begin(), slots.end(),
                   [](const Slot& a, const Slot& b) { return a.place() < b.place(); });
  return stores.add(slots);
}

} // namespace clew::net
