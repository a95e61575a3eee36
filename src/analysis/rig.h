#pragma once

#include "analysis/caveat_log.h"
#include "analysis/engine.h"
#include "analysis/staging.h"

namespace clew {

/// For `MachineSetup::disassemble`.
std::string instruction_at_pc(Machine& machine);

/// The hooks and observers of one search, or of one run.
struct Rig {
  /// `launch` differs from the engine's in its inputs at most, and outlives the rig.
  Rig(Engine& shared, const Launch& launch);

  /// Call it once. `observers` are told after the rig's own.
  MachineSetup machine_setup(const std::vector<Observer*>& observers);
  /// The caveats of that kind, and for gaps also what the user named and no path came to.
  std::vector<std::string> describe(Caveat::Kind kind, std::optional<Caveat::Cause> left_out = {}) const;
  /// As those of `Analysis`, for what `describe` says.
  void take_notes(Notes& notes);
  bool on_note(const Note& note);

  Engine& engine;
  HookTable hooks;
  ResolverWatch resolvers;
  PlaceWatch places;
  Staging staging;
  CaveatLog caveats;

private:
  std::unique_ptr<Observer> of_platform_;
  std::set<std::string> reached_; ///< places that notes tell of; the start has no name
};

} // namespace clew
