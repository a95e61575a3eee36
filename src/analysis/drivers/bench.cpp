// A path's inputs and choices, and what is reported of them.
#include "analysis/drivers/bench.h"

#include <fmt/core.h>

namespace clew::drivers {

void Journal::add(const Note& note) {
  constexpr size_t chunk_size = 64;
  if (Note* last = recent_.empty() ? nullptr : &recent_.back();
      last && note.kind == Event::Kind::Answer && last->kind == note.kind && last->label == note.label &&
      last->site == note.site && last->value == note.value && last->variable == 0 && note.variable == 0)
    return void(++last->count);
  if (recent_.size() == chunk_size)
    earlier_.edit().push_back(Shared<Chunk>::make(std::exchange(recent_, {})));
  recent_.push_back(note);
}

std::vector<Journal::Note> Journal::notes() const {
  Chunk all;
  for (const Shared<Chunk>& chunk : *earlier_) all.insert(all.end(), chunk->begin(), chunk->end());
  all.insert(all.end(), recent_.begin(), recent_.end());
  return all;
}

Bench::Replay::Replay(const Scenario& scenario) : stray(scenario.stray) {
  for (const Event& event : scenario.events) {
    if (event.kind == Event::Kind::Answer) answers.insert(answers.end(), event.count, event.value);
    if (event.kind == Event::Kind::Choice) choices[event.count] = event.value;
  }
}

Bench::Bench(const Options& given, Purpose wanted, Unit modules)
    : options(given), purpose(wanted), unit(std::move(modules)) {}

uint64_t Bench::stack_pointer() const {
  return settle(machine_->registers().get(machine_->arch().stack_pointer));
}

Activation* Bench::activation() const {
  // Half of a kernel stack: other stacks lie further off.
  constexpr uint64_t deepest = 8192;
  const uint64_t top = stack_pointer();
  Path& own = path();
  for (size_t i = own.activations.size(); i > (own.interruption ? own.interruption->activations : 0); --i)
    if (own.activations[i - 1].stack_pointer - top < deepest) return &own.activations[i - 1];
  return nullptr;
}

Label Bench::label(std::string_view text) {
  const auto [found, is_new] = label_numbers_.try_emplace(std::string(text), labels_.size());
  if (is_new) labels_.emplace_back(text);
  return found->second;
}

Value Bench::draw(Label what, unsigned bits, uint64_t guess) {
  if (replay) return repeat(what, bits, guess);
  const VariableId id = uint64_t{what} << 40 | ++path().answers << 8 | bits;
  path().journal.add({Event::Kind::Answer, what, activation() ? site() : 0, 0, 1, id});
  machine_->state().path.edit_model().set(id, guess & low_mask(bits));
  return machine_->terms().variable(id, bits);
}

Value Bench::repeat(Label what, unsigned bits, uint64_t number) {
  if (const uint64_t index = path().answers++; replay && index < replay->answers.size())
    number = replay->answers[index];
  path().journal.add({Event::Kind::Answer, what, activation() ? site() : 0, number & low_mask(bits)});
  return {number, bits};
}

unsigned Bench::choose(std::span<const std::string> others) {
  if (!is_started) return 0;
  const uint64_t place = activation() ? site() : 0, before = path().choices;
  unsigned way = std::exchange(path().chosen, 0);
  if (replay) {
    if (const auto found = replay->choices.find(before); found != replay->choices.end()) way = found->second;
    if (way > others.size()) way = 0;
  }
  for (unsigned other = 0; !replay && way == 0 && other < others.size(); ++other) {
    const uint64_t where = place != 0 ? place : path().positions.back().next;
    const uint64_t key =
        mix(mix(label(others[other]), where), 2 * path().handles.requests + path().has_handled_event);
    if (!wants_choice(key)) continue;
    State& fork = *machine_->forks().emplace_back(std::make_unique<State>(machine_->state()));
    fork.last_fork = {key, fork.instructions};
    fork.components.edit<Path>().chosen = other + 1;
  }
  Path& own = path();
  ++own.choices;
  if (way != 0) {
    ++own.detours;
    own.journal.add({Event::Kind::Choice, label(others[way - 1]), place, way, before});
  }
  return way;
}

uint64_t Bench::settle(Value value) const {
  if (value.is_concrete()) return value.number();
  const uint64_t number = evaluate(value);
  machine_->assume(eq(value, number));
  return number;
}

Scenario Bench::scenario(const Model& model) const {
  Scenario made;
  for (const Journal::Note& note : path().journal.notes()) {
    const Event event{note.kind, labels_[note.label], note.site != 0 ? unit.describe(note.site) : "",
                      note.variable != 0 ? model.get(note.variable) : note.value, note.count};
    if (Event* last = made.events.empty() ? nullptr : &made.events.back();
        last && event.kind == Event::Kind::Answer && last->kind == event.kind && last->what == event.what &&
        last->place == event.place && last->value == event.value)
      last->count += event.count;
    else
      made.events.push_back(event);
  }
  return made;
}

void Bench::suspect(const std::string& kind, std::string what, uint64_t place, const Model& model,
                    std::optional<Stray> stray) {
  if (purpose != Purpose::Testing || (!replay && !wants_bug(kind, unit.describe(place), path().detours)))
    return;
  Bug bug{kind, std::move(what), {unit.describe(place)}, scenario(model)};
  bug.scenario.stray = stray;
  if (const Activation* running = activation())
    for (const Activation::Caller& caller : running->callers | std::views::reverse)
      if (caller.instruction != place) bug.backtrace.push_back(unit.describe(caller.instruction));
  if (const std::optional<Interruption>& came = path().interruption; came && came->activations != 0)
    bug.what += fmt::format(", in an interrupt that came at {}", unit.describe(came->site));
  suspects.push_back(std::move(bug));
}

void Bench::report(const std::string& kind, std::string what) {
  if (machine_->state().ending) return;
  suspect(kind, what, site(), machine_->state().path.model());
  machine_->end({Ending::Kind::Goal, {}, std::move(what)});
}

void Bench::abandon(std::string reason) const {
  if (!machine_->state().ending) machine_->end({Ending::Kind::Exhausted, {}, std::move(reason)});
}

} // namespace clew::drivers
