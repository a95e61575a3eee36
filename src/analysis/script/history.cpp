#include "analysis/script/history.h"

#include "cpu/halt.h"
#include "solver/queries.h"

namespace clew::script {
namespace {

void copy_outcome(Step& to, const Step& from) {
  std::tie(to.target, to.guard, to.kind, to.return_address, to.stack_pointer) =
      std::tie(from.target, from.guard, from.kind, from.return_address, from.stack_pointer);
}

} // namespace

void spell_out(Stepper& stepper, Step& step) {
  if (!step.sprint) return;
  auto state = std::make_unique<State>(*step.sprint->start);
  state->path = step.sprint->path;
  state->components.erase<Halt>();
  edit_trail(*state).last = step.previous;
  edit_trail(*state).is_sprinting = false;
  do {
    Successors next;
    stepper.step(std::move(state), {}, next);
    if (stepper.machine().setup().stop.raised() || next.states.empty()) throw Undecided();
    state = std::move(next.states[0]);
  } while (state->instructions < step.sprint->instructions && !state->ending &&
           !state->thread().pending_jump);
  const Step& last = *trail_of(*state).last;
  step.previous = last.previous;
  step.address = last.address;
  step.instructions = last.instructions;
  // The second run knows how its last branch goes, and so has no guard there.
  const Value guard = step.guard;
  copy_outcome(step, last);
  step.guard = guard;
  step.sprint.reset();
}

uint64_t depth_of(Stepper& stepper, Step* step) {
  std::vector<Step*> unknown;
  for (; step && step->depth == 0; step = step->previous.get()) {
    spell_out(stepper, *step);
    unknown.push_back(step);
  }
  uint64_t depth = step ? step->depth : 0;
  for (size_t index = unknown.size(); index-- > 0;) unknown[index]->depth = ++depth;
  return depth;
}

std::vector<const Step*> steps_until(Stepper& stepper, Step* last) {
  std::vector<const Step*> steps(depth_of(stepper, last));
  for (size_t index = steps.size(); index-- > 0; last = last->previous.get()) steps[index] = last;
  return steps;
}

std::vector<const Step*> open_calls(Stepper& stepper, Step* last) {
  std::vector<const Step*> calls;
  for (const Step* step : steps_until(stepper, last)) {
    if (step->kind == JumpKind::Call) calls.push_back(step);
    if (step->kind != JumpKind::Return || calls.empty()) continue;
    // A `longjmp` leaves several at once.
    while (calls.size() > 1 && !step->target.is(calls.back()->return_address) &&
           calls[calls.size() - 2]->stack_pointer < step->stack_pointer)
      calls.pop_back();
    calls.pop_back();
  }
  return calls;
}

void join_last_steps(State& state) {
  const std::shared_ptr<Step> last = trail_of(state).last;
  if (!last || !last->previous || last->sprint || last->previous->sprint) return;
  auto joined = std::make_shared<Step>();
  copy_outcome(*joined, *last);
  joined->address = last->previous->address;
  joined->instructions = last->previous->instructions + last->instructions;
  joined->previous = last->previous->previous;
  edit_trail(state).last = std::move(joined);
}

void relocate_history(const State& state, Relocator& relocator) {
  for (Step* step = trail_of(state).last.get(); step && step->is_foreign; step = step->previous.get()) {
    step->is_foreign = false;
    relocator.move(step->target);
    relocator.move(step->guard);
    if (!step->sprint) continue;
    step->sprint->start = std::make_shared<State>(*step->sprint->start);
    step->sprint->start->relocate(relocator);
    step->sprint->path.relocate(relocator);
  }
}

} // namespace clew::script
