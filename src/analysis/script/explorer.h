#pragma once

#include "analysis/script/stepper.h"

namespace clew::script {

struct Goal {
  std::vector<uint64_t> find, avoid; ///< sorted
  bool avoids_first = false;
  size_t wanted = ~size_t{0};
  uint64_t rounds = ~uint64_t{0};
  /// When the script's predicates are asked. If they are, the addresses are only stops.
  enum class Asking : uint8_t { Never, AfterOutput, Always } asking = Asking::Never;
  bool merges = false;
};

enum class Judgement : uint8_t { Open, Found, Avoided };

/// The script, as a search calls it.
class Script {
public:
  virtual ~Script() = default;
  /// May put another state in the place of the one given.
  virtual Judgement judge(std::unique_ptr<State>& state) = 0;
  /// Steps a state that is at one of the script's hooks, or is inspected.
  virtual States step(std::unique_ptr<State> state) = 0;
  /// Throws if the search is to end, and otherwise leaves the stop flag lowered.
  virtual void poll() = 0;
  /// Runs `work`, which touches nothing of the script's, while the script's other threads run. An interrupt
  /// raises `stop`.
  virtual void run_unlocked(StopFlag& stop, const std::function<void()>& work) = 0;
};

struct Stashes {
  States active, found, avoided;
  States stopped; ///< they have ended, or can jump anywhere
  States unusual;
};

/// Steps states side by side, so that the shortest path to the goal is found first.
class Explorer {
public:
  /// Without a script, as on a worker, there are neither hooks nor predicates.
  Explorer(Stepper& stepper, const Goal& goal, Script* script, Stashes& stashes)
      : stepper_(stepper), goal_(goal), script_(script), stashes_(stashes) {}

  /// If the script throws, the stashes still hold every path.
  void explore();
  /// Goes on from the active states, which are deferred forks, for a few times the work that came before.
  /// Only found states are kept, and the rest is left in `unusual`.
  void try_unusual(uint64_t work_before);
  /// Gives each active state a step, or a sprint.
  void run_round();
  bool is_over() const { return stashes_.active.empty() || stashes_.found.size() >= goal_.wanted; }

private:
  bool is_sorted_out(std::unique_ptr<State>& state);
  void advance(std::unique_ptr<State>& state, bool may_sprint);
  States take_successors();
  void explore_merging();

  Stepper& stepper_;
  const Goal& goal_;
  Script* script_;
  Stashes& stashes_;
  Successors next_;
  uint64_t rounds_ = 0;
  uint64_t calm_ = 0; ///< rounds since the last fork
};

} // namespace clew::script
