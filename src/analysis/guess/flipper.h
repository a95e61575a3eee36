#pragma once

#include "analysis/guess/trials.h"
#include "os/libc/summaries.h"

namespace clew::guessing {

/// Has the solver find what no comparison spells out, such as a checksum. The separators of a guess stay, so
/// its fields are symbolic but have their places, and one path covers them.
class Flipper {
public:
  Flipper(Engine& engine, const Launch& concrete, std::vector<InputId> inputs);

  /// Guesses that leave the path of `tried` by a way that none has been found for yet, the last fork first.
  /// The path is followed for as many `instructions` as the concrete run had.
  std::vector<Guess> flips_of(const Launch& tried, uint64_t instructions);
  /// A unit of work on terms takes about as long as eight of a concrete run.
  uint64_t work() const {
    return machine_.work() + 7 * (machine_.solver_stats().work() + 5 * machine_.stats().term_requests);
  }

private:
  using States = std::vector<std::unique_ptr<State>>;

  void pin_separators(const Launch& tried);
  /// Runs the state as its model has it, and gives what forks off.
  States follow(std::unique_ptr<State> state, uint64_t instructions);
  bool goes_on() const;

  Engine& engine_;
  std::vector<InputId> inputs_;
  Launch launch_;
  Rig rig_;
  Summaries summaries_;
  Machine machine_;
  std::set<std::tuple<uint64_t, bool, uint64_t>> flipped_;
  uint64_t work_limit_ = 0; ///< for the current guess
};

} // namespace clew::guessing
