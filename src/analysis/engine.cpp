#include "analysis/engine.h"

#include "analysis/staging.h"
#include "analysis/stop_reason.h"
#include "search/store/depot.h"

#include <fmt/core.h>

namespace clew {

Engine::Engine(const Launch& launch, const EngineOptions& given, StopFlag& flag)
    : options(given), stop(flag),
      watchdog(given.limits, flag, given.depot ? given.depot->earlier_seconds() : 0),
      platform(Platform::of(launch)), places(launch, *platform),
      translator(platform->arch(), given.cache_folder) {}

std::string Engine::stop_reason() const { return describe_stop(stop, options.limits, watchdog); }

Outcome Engine::outcome(Machine& machine) const {
  if (std::optional<Outcome> returned = Staging::returned(machine)) return std::move(*returned);
  const std::optional<Ending>& ending = machine.state().ending;
  const int code = ending ? static_cast<int>(ending->code.number()) : 0;
  if (ending && ending->kind == Ending::Kind::Exited)
    return {Outcome::Kind::Exited, code, fmt::format("exited with status {}", code)};
  const std::string place = places.describe(platform->locate(machine.state()));
  if (ending && ending->kind == Ending::Kind::Crashed)
    return {Outcome::Kind::Crashed, code, fmt::format("crashed at {} with {}", place, ending->detail)};
  const std::string reason = ending ? ending->detail : stop.raised() ? stop_reason() : "it was still running";
  const bool is_over = ending && (ending->kind == Ending::Kind::Avoided ||
                                  (ending->kind == Ending::Kind::Stuck && !platform->system()));
  return {is_over ? Outcome::Kind::Ended : Outcome::Kind::Incomplete, 0,
          fmt::format("stopped at {}: {}", place, reason)};
}

void run_concretely(Machine& machine, State& state, uint64_t instructions) {
  if (machine.run(state, instructions) == Pause::Forked) throw std::logic_error("a concrete run has forked");
}

} // namespace clew
