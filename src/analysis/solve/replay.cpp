#include "analysis/solve/replay.h"

#include "analysis/output_log.h"
#include "analysis/select/selecting.h"
#include "analysis/solve/goal_watch.h"
#include "base/error.h"

namespace clew {
namespace {

Replay run_selected(Engine& engine, const Launch& launch, const Goals& goals, const Selection& selection,
                    uint64_t instructions, bool with_aftermath) {
  Rig rig(engine, launch);
  GoalWatch watch(goals, launch, rig);
  OutputLog output;
  PluginHost plugins(selection, engine.stop);
  Selecting selecting(selection, launch, rig, plugins, false);
  MachineSetup setup = rig.machine_setup({&output, &watch, &selecting});
  selecting.equip(setup);
  Machine machine(std::move(setup));
  const std::unique_ptr<State> state = rig.staging.start(machine);
  run_concretely(machine, *state, instructions);

  Replay result{.provenance = selecting.provenance(*state)};
  if (auto missed = selecting.missed_injections(*state)) result.assumptions.push_back(std::move(*missed));
  const std::optional<Ending> natural = state->ending;
  if (natural) watch.judge_ending(machine);
  if (natural && state->ending->kind == Ending::Kind::Goal) result.reached = state->ending->detail;
  if (natural) selecting.on_end(machine);
  state->ending = natural;
  result.plugins = plugins.finish();
  if (with_aftermath && natural && natural->kind == Ending::Kind::Goal) {
    // Many programs ask for more input for ever once it has run out.
    constexpr uint64_t aftermath = 2'000'000;
    watch.disarm();
    state->ending.reset();
    run_concretely(machine, *state, aftermath);
  }
  if (with_aftermath || !result.reached) result.outcome = engine.outcome(machine);
  result.output = std::move(output.text);
  for (const Caveat::Kind kind : {Caveat::Kind::Assumption, Caveat::Kind::Gap})
    for (std::string& sentence : rig.describe(kind)) result.assumptions.push_back(std::move(sentence));
  return result;
}

} // namespace

Replay replay_on(Engine& engine, const Launch& launch, const Goals& goals, uint64_t instructions,
                 bool with_aftermath) {
  return run_selected(engine, launch, goals, {}, instructions, with_aftermath);
}

Replay replay(const Launch& launch, const Goals& goals, const EngineOptions& options, StopFlag& stop) {
  if (launch.has_symbolic_input()) throw UserError("a replay cannot have symbolic input");
  Engine engine(launch, options, stop);
  return run_selected(engine, launch, goals, for_replay(goals.selection), ~uint64_t{0}, true);
}

} // namespace clew
