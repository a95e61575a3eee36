// Which of a step's outcomes are possible, and when that is found out.
#include "analysis/script/access.h"
#include "analysis/script/stepper.h"

namespace clew::script {
namespace {

constexpr uint64_t conflicts_before_postponing = 100;
/// A jump with more targets than the first can go anywhere, and so can one with more than the second if not
/// all of them are code.
constexpr size_t most_targets = 256, most_stray_targets = 16;

/// Nothing if it can go anywhere.
std::optional<std::vector<uint64_t>> targets_of(Machine& machine, Value target) {
  PathCondition path = machine.state().path;
  std::vector<uint64_t> found;
  bool has_stray = false;
  do {
    if (found.size() >= (has_stray ? most_stray_targets : most_targets)) return std::nullopt;
    found.push_back(path.model().evaluate(target));
    has_stray = has_stray || machine.memory().accessible(found.back(), 1, Execute) == 0;
  } while (try_assume(machine.solver(), path, ne(target, found.back())));
  return found;
}

} // namespace

bool Stepper::check(State& state, uint64_t conflicts) {
  const uint64_t searches = machine_.solver().stats().sat_calls;
  const Verdict verdict = machine_.solver().assume(state.path, state.unchecked, conflicts);
  if (machine_.solver().stats().sat_calls != searches) edit_trail(state).is_hard = true;
  if (verdict == Verdict::Sat) state.unchecked = Value::truth(true);
  if (verdict == Verdict::Unknown && conflicts == Solver::unlimited && !machine_.setup().stop.raised())
    state.ending = {Ending::Kind::Unsupported, {}, "the solver cannot decide a condition"};
  return verdict != Verdict::Unsat;
}

bool Stepper::is_feasible(Run& run) {
  State& state = *run.state;
  if (state.unchecked.is(1)) return true;
  if (!may_postpone || !run.is_over || is_routine_ || is_cheap(state.path, state.unchecked))
    return check(state, Solver::unlimited);
  if (!trail_of(state).is_hard && !check(state, conflicts_before_postponing)) return false;
  Value& postponed = edit_trail(state).postponed;
  postponed = postponed & std::exchange(state.unchecked, Value::truth(true));
  return !postponed.is(0);
}

bool Stepper::verify(State& state) {
  if (trail_of(state).postponed.is(1)) return state.unchecked.is(1) || check(state, Solver::unlimited);
  stop_postponing(state);
  const bool is_possible = check(state, Solver::unlimited);
  disappointments += !is_possible;
  return is_possible;
}

/// False if it stays pending.
bool Stepper::resolve_jump(Run& run) {
  State& state = *run.state;
  if (!verify(state)) return state.unchecked = Value::truth(false), true;
  machine_.enter(state);
  const Value target = machine_.prefer_intact(machine_.simplify(*state.thread().pending_jump));
  const auto add = [&](std::unique_ptr<State> other) {
    const Value guard = other->unchecked;
    waiting_.push_back({std::move(other), true, run.kind, run.return_address, guard});
  };
  for (std::unique_ptr<State>& overflowed : std::exchange(machine_.forks(), {})) add(std::move(overflowed));
  std::optional<std::vector<uint64_t>> targets;
  try {
    targets = targets_of(machine_, target);
  } catch (const Undecided&) {
  }
  if (!targets) return false;
  state.thread().pending_jump.reset();
  for (const uint64_t address : std::span(*targets).subspan(1)) {
    auto other = std::make_unique<State>(state);
    other->thread().pc = address;
    other->unchecked = eq(target, address);
    add(std::move(other));
  }
  state.thread().pc = targets->front();
  state.unchecked = run.guard = eq(target, targets->front());
  return run.is_over = true;
}

} // namespace clew::script
