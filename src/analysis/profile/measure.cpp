#include "analysis/profile/measure.h"

#include "analysis/profile/ledger.h"
#include "analysis/profile/meter.h"
#include "os/input/input_list.h"

namespace clew::profiling {
namespace {

/// Each input gets the room that it had in the search, so that everything lies at the same address.
Launch laid_out_as(Launch launch, const Launch& origin) {
  for_each_input(origin, [&](InputId id, const Input& input) {
    if (!input.bound) return;
    if (id.kind == InputId::Kind::Argument || id.kind == InputId::Kind::Environment)
      find_input(launch, id)->bytes.resize(*input.bound);
    if (id.kind == InputId::Kind::Parameter)
      launch.parameters[id.index].room = std::max(launch.parameters[id.index].room, *input.bound);
  });
  return launch;
}

} // namespace

Measurement measure(Engine& engine, const Launch& launch, const Launch& origin, const ProfileOptions& wanted,
                    MeasuringPlan plan) {
  const Launch laid_out = laid_out_as(launch, origin);
  Rig rig(engine, laid_out);
  Region region(rig, laid_out, wanted);
  Ledger ledger(engine, wanted);
  Meter* meter = nullptr;
  MachineSetup setup = rig.machine_setup({&region});
  setup.path_memory = engine.watchdog.memory_limit() / 4 * 3;
  setup.make_monitor = [&](Machine& machine) {
    auto made = std::make_unique<Meter>(
        machine,
        Meter::Setup{region, wanted.hardware, plan.keeps_footprint, plan.finds_hot_code ? &ledger : nullptr,
                     plan.is_only_run && !wanted.with_calls && wanted.function.empty()});
    meter = made.get();
    return made;
  };
  Machine machine(std::move(setup));
  const std::unique_ptr<State> state = region.start(machine);
  run_concretely(machine, *state, plan.most_instructions);

  Measurement result{.run = {.launch = launch, .outcome = engine.outcome(machine)},
                     .gaps = rig.describe(Caveat::Kind::Gap),
                     .assumptions = rig.describe(Caveat::Kind::Assumption),
                     .stats = {.paths = 1,
                               .instructions = machine.stats().instructions,
                               .compiled_instructions = machine.stats().compiled_instructions}};
  if (!state->components.find<Account>()) return result;
  if (plan.finds_hot_code) meter->close_ledger();
  const Account* const account = state->components.find<Account>();
  result.has_counted = true;
  result.run.costs = account->costs;
  result.run.calls = account->calls;
  result.footprint = account->footprint;
  if (plan.finds_hot_code) result.hot_code = ledger.hot_code(wanted.metric, account->costs, launch.program);
  return result;
}

} // namespace clew::profiling
