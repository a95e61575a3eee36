#pragma once

#include "analysis/script/stepper.h"

namespace clew::script {

/// These run the sprints among the steps again. The stepper is the project's own.
void spell_out(Stepper& stepper, Step& step);
/// How many steps there are up to and with that one, which may be null.
uint64_t depth_of(Stepper& stepper, Step* step);
/// The oldest first.
std::vector<const Step*> steps_until(Stepper& stepper, Step* last);
/// The calls that have not returned, the outermost first.
std::vector<const Step*> open_calls(Stepper& stepper, Step* last);

/// Makes the state's last two steps one.
void join_last_steps(State& state);

/// Moves the terms of the steps that a worker has recorded.
void relocate_history(const State& state, Relocator& relocator);

} // namespace clew::script
