#pragma once

#include "cpu/halt.h"
#include "cpu/machine.h"

namespace clew {

class Analysis;
class Compass;

using States = std::vector<std::unique_ptr<State>>;

/// A search of its own for the same goal, beside the plain one. It works on copies of states, so the plain
/// search stays complete whatever a lane drops.
class Lane {
public:
  virtual ~Lane() = default;

  /// Null once there are none.
  virtual std::unique_ptr<State> take() = 0;
  /// Gives it a first state, or what has become of the one last taken.
  virtual void add(std::unique_ptr<State> state, Machine& machine) = 0;
  /// Runs the state last taken, by calling `go`.
  virtual Pause run(State& /*state*/, const std::function<Pause()>& go) { return go(); }
  virtual std::vector<State*> states() const = 0;
  virtual size_t size() const = 0;
  /// Whether it has of late done something that the plain search does not.
  virtual bool is_productive() const = 0;
  /// Whether every path has been followed once there are no states.
  virtual bool is_complete() const { return false; }
  /// Whether its states carry a `Halt`.
  virtual bool halts() const { return true; }
  /// Whether its states are concrete. Its work then buys far more than the same on terms would.
  virtual bool runs_on_numbers() const { return false; }
  /// Once this one has met trouble, a lane that starts afresh and avoids it.
  virtual std::unique_ptr<Lane> take_rival() { return nullptr; }
};

/// The compass outlives the lanes.
std::unique_ptr<Lane> make_merging_lane(const Compass& compass, Analysis* told = nullptr);
std::unique_ptr<Lane> make_novelty_lane(const Compass& compass);
std::unique_ptr<Lane> make_directed_lane(const Compass& compass);
std::unique_ptr<Lane> make_repeating_lane();
std::unique_ptr<Lane> make_pruning_lane(Machine& machine);
/// It needs no `add` to begin with.
std::unique_ptr<Lane> make_enumerating_lane(std::unique_ptr<State> start, Machine& machine);

/// The same on every value of the input that `start` holds. Null unless that is small.
std::unique_ptr<Lane> make_small_input_lane(const State& start, Machine& machine);

/// The condition before which the state stands, or a number.
inline Value awaited(const State& state) { return state.components.find<Halt>()->condition; }

/// Calls `visit(cell, number)` for the registers, and the 32-bit words near the top of the stack, that
/// hold numbers other than 0. The machine has entered the state.
void for_each_local(Machine& machine, const std::function<void(uint64_t, uint64_t)>& visit);

} // namespace clew
