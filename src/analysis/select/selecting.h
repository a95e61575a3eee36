#pragma once

#include "analysis/plugins/host.h"
#include "analysis/select/boundary.h"
#include "analysis/select/fork_policy.h"
#include "search/strategy.h"

namespace clew {

/// With the selection's variables as inputs, before it gets its default input. Throws `UserError`.
Launch with_variables(Launch launch, const Selection& selection);
/// Under SC-CE each input is only its sample, or else zeros.
Launch as_model_has_it(Launch launch, const Selection& selection);
/// Whether it leaves a search as it is.
bool is_plain(const Selection& selection);

/// Whether a path that has ended differs from an earlier one only in the environment.
bool is_repeat(const State& state);

/// Carries out a selection in one search or replay. Subscribe it to the rig's machines.
class Selecting final : public Observer {
public:
  /// If it `widens`, the environment forks too. Throws `UserError`, as does `on_new_code`.
  Selecting(const Selection& selection, const Launch& launch, Rig& rig, PluginHost& plugins, bool widens);

  void on_new_code(Machine& machine, Arrival arrival) override;
  /// Adds its monitors after the setup's own, and closes the lanes that would not heed them.
  void equip(MachineSetup& setup, SearchOptions& options);
  /// For a replay.
  void equip(MachineSetup& setup);

  /// Null if the default does as well.
  std::unique_ptr<Strategy> strategy(uint64_t seed) const;
  bool resumes(Machine& machine) { return policy_.resumes(machine); }
  void on_merge(Machine& machine, State& both) { plugins_.on_merge(setting_, machine, both); }
  /// Returns whether the path counts.
  bool on_end(Machine& machine);
  Provenance provenance(const State& state) const;
  /// The unit, or else the program's own code. Empty until the libraries are loaded, and if it `is_plain`.
  const CodeRegion& unit() const { return setting_.unit; }
  /// Of a replay that has come so far: it says so if injections are still to be made.
  std::optional<std::string> missed_injections(const State& state) const;

  // Not while machines are running.
  /// Whether a search that widens would cover more.
  bool can_widen() const;
  std::vector<std::string> describe(Caveat::Kind kind) const;

private:
  Setting setting_;
  PluginHost& plugins_;
  ForkPolicy policy_;
  UnitBoundary boundary_;
};

} // namespace clew
