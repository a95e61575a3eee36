#pragma once

#include "analysis/explore/checks/inspector.h"
#include "analysis/rig.h"

#include <set>

namespace clew {

/// All the checks of one search or one run. Subscribe it before the summaries.
class Checkers final : public Observer {
public:
  Checkers(Rig& rig, const Launch& launch, CodeMap& code, const Checks& checks, std::optional<Claim> claim);

  void on_new_code(Machine& machine, Arrival arrival) override;
  bool seeks_crashes_of_children() const override { return true; }
  std::unique_ptr<Monitor> make_monitor(Machine& machine, std::unique_ptr<Tracker> tracker) const;

  /// Of a state that has ended. A crash or a leak is given a finding here. Null if there is no bug.
  const Finding* judge_ending(Machine& machine) const;

  /// Before any machine runs.
  void keep_real_heap() { replaces_heap_ = false; }
  Allocator& allocator() { return allocator_; }
  BoundsCheck bounds(Machine& machine) const { return {machine, code_, claim_}; }

private:
  void hook(const Module& module, std::string_view name, const std::function<void(Machine&)>& run);
  void start(Machine& machine);
  void hook_unnamed_heap(Machine& machine);
  std::optional<Finding> finding_for_crash(Machine& machine) const;

  Rig& rig_;
  const Launch& launch_;
  CodeMap& code_;
  const Checks& checks_;
  const std::optional<Claim> claim_;
  Allocator allocator_;
  bool replaces_heap_ = true;
  bool has_started_ = false; ///< set before any fork, so only one thread writes it
  std::mutex mutex_;
  std::set<uint64_t> hooked_;
};

} // namespace clew
