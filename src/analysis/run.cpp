#include "analysis/run.h"

#include "analysis/caveat_log.h"
#include "analysis/engine.h"
#include "analysis/output_log.h"
#include "base/error.h"

namespace clew {

RunResult run_program(const Launch& launch, const EngineOptions& options, StopFlag& stop) {
  if (launch.has_symbolic_input()) throw UserError("a concrete run cannot have symbolic input");
  Engine engine(launch, options, stop);
  CaveatLog caveats(engine.kernel.system());
  OutputLog output;
  HookTable hooks;
  MachineSetup setup = engine.machine_setup(hooks, {&caveats, &output});
  setup.path_memory = engine.watchdog.memory_limit() / 4 * 3;
  Machine machine(std::move(setup));
  const std::unique_ptr<State> state = engine.kernel.start(machine, launch);
  run_concretely(machine, *state);
  return {engine.outcome(machine),
          std::move(output.text),
          caveats.describe(Caveat::Kind::Gap),
          {.paths = 1,
           .instructions = machine.stats().instructions,
           .compiled_instructions = machine.stats().compiled_instructions,
           .seconds = engine.watchdog.seconds()}};
}

} // namespace clew
