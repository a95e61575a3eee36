#pragma once

#include "analysis/select/setting.h"
#include "cpu/monitor.h"

#include <unordered_set>

namespace clew {

/// Decides which forks of the environment run after all. Thread-safe.
///
/// They are needed where the unit depends on input through a branch alone, such as on the length of a copied
/// string: no term shows that, so only running the call again with other values does. A fork runs at once if
/// no path has taken its way so often. The others wait in reserve, and run until many in a row have shown the
/// unit nothing new. Branches that have led to new paths there go first.
class Spares {
public:
  explicit Spares(const Setting& setting) : setting_(setting) {}

  /// In the environment.
  void on_fork(Machine& machine, const Decision& decision, State& other);
  /// Makes a fork a `Spare`, or drops it if its branch has left too many.
  void set_aside(State& other);
  /// Of the machine's state, which is one.
  bool resumes(Machine& machine);

  /// Of the unit.
  void note_block(const ir::Block& block);
  /// The state has taken a new path in the unit.
  void note_path(State& state);
  /// The unit has been given a new value.
  void note_progress();
  /// A path has ended that only repeats another.
  void note_repeat(const State& state);

  // Not while machines are running.
  uint64_t unfollowed() const { return unfollowed_; }
  bool has_met_unit() const { return !visited_.empty(); }

private:
  struct Branch {
    uint64_t waiting = 0;
    std::shared_ptr<std::atomic<uint64_t>> worth = std::make_shared<std::atomic<uint64_t>>(1);
    bool is_ahead = false; ///< whether it has forked on the way to the unit
  };

  bool is_untried(Machine& machine, const Decision& decision, State& other);
  bool has_patience() const;

  const Setting& setting_;
  std::mutex mutex_;
  std::unordered_set<uint64_t> visited_, open_; ///< the unit's blocks, and those that they only lead to
  std::unordered_map<uint64_t, uint8_t> tries_; ///< by a way, and how often a path has taken it
  std::unordered_map<uint64_t, Branch> branches_;
  uint64_t more_runs_ =
      0; ///< of patience, for each of those that is ahead and each new path that they have led to
  uint64_t all_waiting_ = 0, unfollowed_ = 0;
  std::atomic<uint64_t> idle_runs_{0}, idle_work_{0}; ///< since the last progress
  bool has_declined_ = false;
};

} // namespace clew
