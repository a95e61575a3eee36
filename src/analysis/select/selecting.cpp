#include "analysis/select/selecting.h"

#include "analysis/select/injections.h"
#include "analysis/select/selectors.h"
#include "analysis/select/shares.h"
#include "analysis/select/trail.h"
#include "analysis/select/variables.h"
#include "base/error.h"
#include "base/text.h"
#include "cpu/monitors.h"

#include <fmt/format.h>

namespace clew {
namespace {

/// Whether it does anything to paths besides confining forks.
bool changes_paths(const Selection& selection) {
  return selection.consistency != Consistency::ScSe || !selection.touched.empty() ||
         !selection.influences.empty() || !selection.fork_limits.empty() || selection.polling_rounds != 0;
}

} // namespace

Launch with_variables(Launch launch, const Selection& selection) {
  if (!selection.contracts.empty() && selection.consistency < Consistency::Lc)
    throw UserError("contracts need --consistency lc, rc-oc or rc-cc");
  if (selection.variables.empty()) return launch;
  launch = with_board(std::move(launch));
  const std::unique_ptr<Platform> platform = Platform::of(launch);
  const Places places(launch, *platform);
  Module program = module_of(platform->image(), 0);
  program.is_program = true;
  const uint64_t pc = launch.start.empty() ? 0 : places.find_code(launch.start, {&program, 1})[0].address;
  for (const std::string& name : selection.variables)
    std::ranges::move(symbolic_parts(platform->image(), pc, name), std::back_inserter(launch.memory));
  return launch;
}

Launch as_model_has_it(Launch launch, const Selection& selection) {
  if (selection.consistency != Consistency::ScCe) return launch;
  if (launch.guest) launch.guest->has_symbolic_marks = false;
  if (launch.connection && launch.connection->default_bound) launch.connection.reset();
  std::erase_if(launch.datagrams, [](const Input& input) { return input.default_bound; });
  for_each_input(launch, [&](InputId id, Input& input) {
    if (!input.bound) return;
    const InputShape& shape = input.shape;
    const bool is_empty = input.default_bound || extent_of(launch, id) == Extent::Terminated;
    const size_t room = is_empty ? 0 : *input.bound - shape.prefix.size() - shape.suffix.size();
    char filler = 0;
    while (shape.alphabet && shape.alphabet->any() && !shape.alphabet->test(static_cast<uint8_t>(filler)))
      ++filler;
    input = {.bytes = shape.prefix + std::string(room, filler) + shape.suffix, .generated = true};
  });
  for_each_numbers(launch, [](InputId, NumberInput& input) {
    if (input.is_symbolic()) input.kind = NumberInput::Kind::Generated;
  });
  return launch;
}

bool is_plain(const Selection& selection) {
  return selection.units.empty() && !changes_paths(selection) && selection.plugins.empty();
}

Selection for_replay(const Selection& selection, const std::vector<Injection>& injected) {
  Selection replayed{.units = selection.units,
                     .consistency = selection.consistency,
                     .contracts = selection.contracts,
                     .has_built_in_contracts = selection.has_built_in_contracts,
                     .most_injections = selection.most_injections,
                     .plugins = selection.plugins,
                     .recipes = selection.recipes.value_or(std::vector<Recipe>())};
  for (const Injection& one : injected) replayed.recipes->push_back(one.recipe);
  return replayed;
}

bool is_repeat(const State& state) { return trail_of(state).is_repeat; }

Selecting::Selecting(const Selection& selection, const Launch& launch, Rig& rig, PluginHost& plugins,
                     bool widens)
    : setting_{selection, launch, rig}, plugins_(plugins),
      policy_(setting_, !widens && !selection.recipes &&
                            (!selection.units.empty() || selection.consistency == Consistency::ScUe)),
      boundary_(setting_) {
  plugins.hook_places(setting_);
}

void Selecting::on_new_code(Machine& machine, Arrival /*arrival*/) {
  const Selection& selection = setting_.selection;
  const Engine& engine = setting_.rig.engine;
  if (setting_.is_loaded || is_plain(selection) || engine.platform->is_loading(machine.pc())) return;
  setting_.is_loaded = true;
  const std::vector<Module> modules = engine.platform->modules(machine.state());
  setting_.own = CodeRegion::own(modules);
  setting_.unit =
      selection.units.empty() ? setting_.own : CodeRegion::named(engine, modules, selection.units);
  for (const ForkLimit& limit : selection.fork_limits)
    setting_.limited.push_back(
        CodeRegion::named(engine, modules, {&limit.code, limit.code.empty() ? 0U : 1U}));
  boundary_.hook_libraries(machine, modules);
}

void Selecting::equip(MachineSetup& setup, SearchOptions& options) {
  if (is_plain(setting_.selection)) return;
  // With these, what a path does depends on other paths or on its model.
  options.repeats_paths = !policy_.is_active() && setting_.selection.consistency == Consistency::ScSe &&
                          setting_.selection.units.empty() && setting_.selection.plugins.empty();
  options.merges = options.merges && !policy_.is_active() && !changes_paths(setting_.selection) &&
                   plugins_.allow_merging();
  // A lane follows paths a second time, which a plugin would count twice.
  if (!setting_.selection.plugins.empty())
    options.closed_lanes |= ~(1U << static_cast<unsigned>(LaneKind::Merging));
  equip(setup);
}

void Selecting::equip(MachineSetup& setup) {
  if (is_plain(setting_.selection)) return;
  setup.make_monitor = [this, first = std::move(setup.make_monitor)](Machine& machine) {
    std::vector<std::unique_ptr<Monitor>> all;
    // An access counts before a check can end the path for it.
    all.push_back(make_touch_watch(setting_, machine));
    all.push_back(first ? first(machine) : nullptr);
    all.push_back(policy_.make_monitor(machine));
    all.push_back(boundary_.make_monitor(machine));
    all.push_back(make_edge_forcer(setting_, machine));
    all.push_back(make_polling_killer(setting_, machine));
    plugins_.add_monitors(setting_, machine, all);
    return joined(machine, std::move(all));
  };
}

std::unique_ptr<Strategy> Selecting::strategy(uint64_t seed) const {
  return policy_.confines() || setting_.selection.consistency >= Consistency::Lc
             ? make_selective_strategy(seed)
             : nullptr;
}

bool Selecting::on_end(Machine& machine) {
  policy_.on_end(machine.state());
  if (!setting_.selection.touched.empty() && !limit_to_touching(machine)) {
    report_gap(machine, "paths that touch none of the chosen objects were left out", "leave out --touch");
    return false;
  }
  prefer_real(machine);
  plugins_.on_end(setting_, machine);
  return true;
}

Provenance Selecting::provenance(const State& state) const {
  return {setting_.selection.consistency, describe_injections(setting_.rig.engine, state)};
}

std::optional<std::string> Selecting::missed_injections(const State& state) const {
  const size_t missed = std::ranges::count_if(
      setting_.selection.recipes.value_or(std::vector<Recipe>()), [&](const Recipe& recipe) {
        return std::ranges::none_of(injections_of(state),
                                    [&](const auto& one) { return one->occasion == recipe.occasion; });
      });
  if (missed == 0) return std::nullopt;
  return fmt::format("{} of the saved injections did not happen; those of a plugin need its --plugin",
                     missed);
}

bool Selecting::can_widen() const {
  return policy_.has_left_environment() && setting_.selection.consistency >= Consistency::ScSe;
}

std::vector<std::string> Selecting::describe(Caveat::Kind kind) const {
  const Selection& selection = setting_.selection;
  if (kind == Caveat::Kind::Gap && selection.consistency == Consistency::ScCe)
    return {"under sc-ce the program runs on one input only; try --consistency sc-se"};
  if (kind == Caveat::Kind::Gap) return policy_.gaps();
  std::vector<std::string> sentences;
  if (!selection.units.empty() || selection.consistency != Consistency::ScSe)
    sentences.push_back(fmt::format("the unit is {}, under {}",
                                    selection.units.empty()
                                        ? "the program's own code"
                                        : escaped(fmt::to_string(fmt::join(selection.units, ", "))),
                                    consistency_name(selection.consistency)));
  if (selection.consistency >= Consistency::Lc)
    sentences.push_back(
        fmt::format("contracts change at most {} calls on a path", selection.most_injections));
  return sentences;
}

} // namespace clew
