#pragma once

#include "analysis/solve/solve.h"
#include "os/linux/modules.h"
#include "os/resolvers.h"

namespace clew {

/// Ends paths as they meet goals. Subscribe it to the machines that use `hooks`.
class GoalWatch final : public Observer {
public:
  /// Throws `UserError` if the goals make no sense; for a place, once the libraries are loaded.
  GoalWatch(const Goals& goals, const System& system, HookTable& hooks);

  void on_new_code(Machine& machine, Arrival arrival) override;
  void on_output(Machine& machine, int stream, std::span<const Value> bytes, Value count) override;
  /// Turns an exit or a crash into a goal if it is one. That may `require` a condition.
  void judge_ending(Machine& machine) const;
  ResolverWatch& resolvers() { return resolvers_; }
  /// Lets paths run on from now on.
  void disarm() { is_armed_ = false; }

private:
  void hook_place(const std::string& place, std::span<const Module> modules, Ending::Kind kind);

  const Goals& goals_;
  const System& system_;
  HookTable& hooks_;
  ResolverWatch resolvers_;
  bool has_places_ = false; ///< set before any fork, so only one thread writes it
  bool is_armed_ = true;
};

} // namespace clew
