#include "analysis/run.h"

#include "analysis/output_log.h"
#include "analysis/rig.h"
#include "base/error.h"

namespace clew {

RunResult run_program(const Launch& launch, const EngineOptions& options, StopFlag& stop) {
  if (launch.has_symbolic_input()) throw UserError("a concrete run cannot have symbolic input");
  const Launch whole = with_board(launch);
  Engine engine(whole, options, stop);
  Rig rig(engine, whole);
  OutputLog output;
  MachineSetup setup = rig.machine_setup({&output});
  setup.path_memory = engine.watchdog.memory_limit() / 4 * 3;
  Machine machine(std::move(setup));
  const std::unique_ptr<State> state = rig.staging.start(machine);
  run_concretely(machine, *state);
  return {engine.outcome(machine),
          launch.pass_through ? "" : std::move(output.text),
          rig.describe(Caveat::Kind::Gap),
          {.paths = 1,
           .instructions = machine.stats().instructions,
           .compiled_instructions = machine.stats().compiled_instructions,
           .seconds = engine.watchdog.seconds()}};
}

} // namespace clew
