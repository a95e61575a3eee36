#pragma once

#include "analysis/invert/walk.h"

#include <unordered_set>

namespace clew {

/// Runs from a boundary to a goal, and learns which sides of forks lead on. A trail costs the input that it
/// takes, less a reward for what it has matched.
class Descent : public Walk {
protected:
  Descent(Workbench& bench, const Boundary& from, uint64_t patience, uint32_t lag)
      : Walk(bench, from), patience_(patience), lag_(lag) {}

  std::optional<Trail> search(Trail first);
  virtual int64_t cost_of(const Trail& trail) const;
  /// Whether a trail is still worth its turn.
  virtual bool admits(const Trail& /*trail*/) { return true; }
  /// Whether to go on after the trail has ended without a goal.
  virtual bool outlasts(const Trail& /*trail*/) { return true; }
  /// A hash of what is to be matched next.
  virtual uint64_t wanted(const Progress& /*progress*/) const { return 0; }
  /// The running trail's choices have led to a byte of output, right or wrong.
  void credit(uint32_t surcharge);
  /// The running trail has come to match this much.
  void match(uint32_t matched);
  /// The variables' values, with the least length of at least `needed` that the path allows.
  std::string numbers_of(Trail& trail, size_t needed);

  static constexpr int64_t reward = 16; ///< for a matched byte, in bytes of input

  uint32_t goal_size_ = 0; ///< how much is to be matched, if that is known
  uint32_t most_matched_ = 0;
  uint32_t furthest_ = 0; ///< the position at which that was

private:
  struct Record {
    uint32_t tries = 0;
    std::optional<uint32_t> gap; ///< the least input that a byte of output has taken by way of this choice
  };
  static uint64_t key_of(const Trail& trail) {
    return mix(trail.choice, trail.progress.position - trail.progress.mark);
  }

  uint64_t patience_;
  uint32_t lag_;
  uint64_t last_advance_ = 0;
  std::unordered_map<uint64_t, Record> records_;
  std::unordered_set<uint64_t> winners_; ///< choices, each with what it has matched
};

} // namespace clew
