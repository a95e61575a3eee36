// The environment does not fork: it goes on with one outcome, under a soft constraint. A path keeps a copy of
// itself from before each run of those, and the conditions that the unit has met since. If soft constraints
// block a branch of the unit, the latest copy that allows it runs again, limited to the inputs that lead to
// that branch.
#pragma once

#include "cpu/monitor.h"

namespace clew {

/// The environment has decided a condition. `other` is its fork.
void note_soft(Machine& machine, const Decision& decision, const State& other);
/// The state has met a condition that no step back undoes.
void note_hard(State& state, Value condition);
bool has_soft(const State& state);
/// A state that will come to where this one is, with `wanted` true. Null if none shows.
std::unique_ptr<State> step_back(Machine& machine, Value wanted);
/// Whether the other side of a fork is impossible, as far as that shows quickly.
bool is_blocked(Machine& machine, State& other);

} // namespace clew
