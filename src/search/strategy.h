#pragma once

#include "cpu/state.h"
#include "search/limits.h"

#include <deque>

namespace clew {

/// Holds one worker's waiting states, and picks the next.
class Strategy {
public:
  virtual ~Strategy() = default;

  /// `has_run` says that the state is the one last taken, which has used up its turn.
  virtual void add(std::unique_ptr<State> state, bool has_run) = 0;
  /// There is one.
  virtual std::unique_ptr<State> take() = 0;
  /// Whether the state last taken may run on.
  virtual bool keeps_turn(const State& /*state*/) const { return true; }
  /// The state last taken has ended or paused, and its forks have been added. `work` is in units of about
  /// one interpreted instruction.
  virtual void end_turn(const State& /*state*/, uint64_t /*work*/) {}
  /// Takes a state for another worker, or to be dropped. There is one.
  virtual std::unique_ptr<State> spare() { return take(); }
  virtual std::vector<State*> states() const = 0;
};

using StateQueue = std::deque<std::unique_ptr<State>>;
std::unique_ptr<State> take_from(StateQueue& queue, bool newest);

std::unique_ptr<Strategy> make_strategy(StrategyKind kind, uint64_t seed);
std::unique_ptr<Strategy> make_fair_strategy(uint64_t seed);
/// For machines with a bus.
std::unique_ptr<Strategy> make_tiered_strategy(StrategyKind kind, uint64_t seed);

} // namespace clew
