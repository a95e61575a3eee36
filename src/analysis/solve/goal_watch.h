#pragma once

#include "analysis/rig.h"
#include "analysis/solve/solve.h"

namespace clew {

struct Expression;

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

  /// Whether the paths that miss a goal are wanted, rather than those that meet it.
  bool seeks_miss = false;
  /// With a `Follower`: is told what the condition or the target that ends the run rests on.
  std::function<void(Machine&, Value)> on_met;

private:
  bool counts(Machine& machine) const { return is_armed_ && staging_.since_start(machine.state()); }
  void judge_return(Machine& machine) const;
  void judge_condition(Machine& machine, const Expression& expression, const std::string& place) const;
  void judge_target(Machine& machine) const;
  void meet_if(Machine& machine, Value holds, std::string what) const;

  const Goals& goals_;
  const Staging& staging_;
  const Places& places_;
  bool is_armed_ = true;
};

} // namespace clew
