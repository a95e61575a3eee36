#pragma once

#include "analysis/rig.h"
#include "analysis/solve/solve.h"

namespace clew {

/// Ends paths as they meet goals. Subscribe it to the rig's machines.
class GoalWatch final : public Observer {
public:
  /// Throws `UserError` if the goals make no sense.
  GoalWatch(const Goals& goals, const Launch& launch, Rig& rig);

  void on_output(Machine& machine, int stream, std::span<const Value> bytes, Value count) override;
  /// Turns an exit or a crash into a goal if it is one. That may `require` a condition.
  void judge_ending(Machine& machine) const;
  /// Lets paths run on from now on.
  void disarm() { is_armed_ = false; }

private:
  bool counts(Machine& machine) const { return is_armed_ && staging_.since_start(machine.state()); }
  void judge_return(Machine& machine) const;

  const Goals& goals_;
  const Staging& staging_;
  bool is_armed_ = true;
};

} // namespace clew
