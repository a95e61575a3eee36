#include "analysis/select/injections.h"

#include "base/text.h"
#include "term/variable_ranges.h"

#include <fmt/core.h>
#include <map>

namespace clew {
namespace {

constexpr uint64_t real_conflicts = 5000;

/// The state's component, by site.
struct Occasions {
  struct Visits {
    uint64_t count = 0, instructions = 0;
    bool operator==(const Visits&) const = default;
  };
  std::map<uint64_t, Visits> sites;
  auto fields() { return std::tie(sites); }
};

bool differs(const State& state, const Injected& one) {
  return !one.real || state.path.model().evaluate(ne(*one.number, *one.real)) != 0;
}

/// A function may well return an int in a wider register.
std::string number_text(uint64_t number, unsigned width) {
  const int64_t whole = to_signed(number, width);
  return whole == static_cast<int32_t>(whole)
             ? std::to_string(whole)
             : fmt::format("{:#x} (as an int, {})", number, static_cast<int32_t>(whole));
}

} // namespace

std::span<const Shared<Injected>> injections_of(const State& state) {
  const Injections* held = state.components.find<Injections>();
  return held ? std::span(held->list) : std::span<const Shared<Injected>>();
}

void note_injection(State& state, Injected injected) {
  injected.instructions = state.instructions;
  state.components.edit<Injections>().list.push_back(Shared<Injected>::make(std::move(injected)));
}

Occasion count_occasion(State& state, uint64_t site) {
  return {site, ++state.components.edit<Occasions>().sites[site].count};
}

Occasion count_occasion_once(State& state, uint64_t site) {
  Occasions::Visits& visits = state.components.edit<Occasions>().sites[site];
  visits.count += std::exchange(visits.instructions, state.instructions) != state.instructions;
  return {site, visits.count};
}

const Recipe* recipe_for(const Selection& selection, Occasion occasion) {
  if (!selection.recipes) return nullptr;
  const auto found = std::ranges::find(*selection.recipes, occasion, &Recipe::occasion);
  return found == selection.recipes->end() ? nullptr : &*found;
}

Value injected_symbol(Machine& machine, unsigned width, uint32_t index) {
  const uint64_t serial = injections_of(machine.state()).size();
  return machine.terms().variable(
      first_variable(VariableRange::InjectedValue) | serial << 32 | uint64_t{width} << 24 | index, width);
}

Value injected_number(Machine& machine, int64_t low, int64_t high) {
  const uint64_t span = static_cast<uint64_t>(high) - low;
  if (span == 0) return machine.word(low);
  const unsigned word = machine.arch().word_bits;
  const Value offset = injected_symbol(machine, span >> 8 == 0 ? 8 : word);
  machine.assume(ule(offset, std::min(span, low_mask(offset.width()))));
  return resize(offset, word) + low;
}

bool is_injected(const State& state) {
  return std::ranges::any_of(injections_of(state), [&](const auto& one) { return differs(state, *one); });
}

void prefer_real(Machine& machine) {
  State& state = machine.state();
  if (injections_of(state).empty()) return;
  Value all = Value::truth(true);
  for (const auto& one : injections_of(state))
    all = all & (one->real ? eq(*one->number, *one->real) : Value::truth(false));
  if (!all.is(0) && machine.solver().assume(state.path, all, real_conflicts) == Verdict::Sat) return;
  // The report then lists only what is needed.
  for (const auto& one : injections_of(state))
    if (one->real) machine.solver().assume(state.path, eq(*one->number, *one->real), real_conflicts);
}

std::vector<Injection> describe_injections(const Engine& engine, const State& state) {
  const Model& model = state.path.model();
  std::vector<Injection> described;
  for (const auto& one : injections_of(state)) {
    if (!differs(state, *one)) continue;
    std::string bytes;
    for (const Value byte : one->bytes) bytes += static_cast<char>(model.evaluate(byte));
    const uint64_t number = one->number ? model.evaluate(*one->number) : 0;
    const std::string value = one->number     ? number_text(number, one->number->width())
                              : bytes.empty() ? ""
                                              : fmt::format("\"{}\"", escaped(bytes));
    described.push_back({one->name,
                         engine.places.describe(engine.platform->locate(state, one->pc)),
                         one->before + value + one->after,
                         {one->occasion, one->contract, one->count.value_or(number), bytes}});
  }
  return described;
}

} // namespace clew
