#include "analysis/select/soft_constraints.h"

namespace clew {
namespace {

constexpr uint64_t conflicts = 5000;
constexpr size_t most_points = 16;

struct Snapshot {
  State state;
  auto fields() { return std::tie(state.instructions); }
  void relocate(Relocator& relocator) { state.relocate(relocator); }
};

/// The state's component.
struct SoftPoints {
  struct Point {
    Shared<Snapshot> before;
    Value since = Value::truth(true); ///< the hard conditions up to the next point
    auto fields() { return std::tie(before, since); }
  };
  std::vector<Point> points;
  auto fields() { return std::tie(points); }
};

} // namespace

bool has_soft(const State& state) {
  const SoftPoints* soft = state.components.find<SoftPoints>();
  return soft && !soft->points.empty();
}

void note_soft(Machine& machine, const Decision& decision, const State& other) {
  State& state = machine.state();
  if (has_soft(state) && state.components.find<SoftPoints>()->points.back().since.is(1)) return;
  Shared<Snapshot> snapshot = Shared<Snapshot>::make(Snapshot{other});
  State& copy = snapshot.edit().state;
  copy.components.erase<SoftPoints>();
  copy.unchecked = state.unchecked;
  if (decision.jump) {
    copy.thread().pending_jump =
        ite(decision.condition, machine.word(decision.jump->taken), machine.word(decision.jump->onward));
    ++copy.instructions;
  }
  std::vector<SoftPoints::Point>& points = state.components.edit<SoftPoints>().points;
  if (points.size() == most_points) {
    points[0].since = points[0].since & points[1].since;
    points.erase(points.begin() + 1);
  }
  points.push_back({std::move(snapshot)});
}

void note_hard(State& state, Value condition) {
  if (!has_soft(state)) return;
  Value& since = state.components.edit<SoftPoints>().points.back().since;
  since = since & condition;
}

std::unique_ptr<State> step_back(Machine& machine, Value wanted) {
  const std::vector<SoftPoints::Point>& points = machine.state().components.find<SoftPoints>()->points;
  std::vector<Value> wishes(points.size());
  for (size_t i = points.size(); i-- > 0;) wishes[i] = wanted = points[i].since & wanted;
  const auto path_from = [&](size_t index) -> std::optional<PathCondition> {
    PathCondition path = points[index].before->state.path;
    if (wishes[index].is(0) || machine.solver().assume(path, wishes[index], conflicts) != Verdict::Sat)
      return std::nullopt;
    return path;
  };
  // Most blocked branches are impossible anyway, which the first point shows at once.
  std::optional<PathCondition> path = path_from(0);
  if (!path) return nullptr;
  size_t index = points.size() - 1;
  for (; index > 0; --index)
    if (std::optional<PathCondition> later = path_from(index)) {
      path = std::move(later);
      break;
    }
  auto state = std::make_unique<State>(points[index].before->state);
  state->path = std::move(*path);
  state->last_fork.deferred = false;
  state->components.edit<SoftPoints>().points.assign(points.begin(), points.begin() + index);
  note_hard(*state, wishes[index]);
  return state;
}

bool is_blocked(Machine& machine, State& other) {
  if (other.unchecked.is_concrete()) return other.unchecked.is(0);
  const Verdict verdict = machine.solver().assume(other.path, other.unchecked, conflicts);
  if (verdict != Verdict::Unknown) other.unchecked = Value::truth(verdict == Verdict::Sat);
  return verdict == Verdict::Unsat;
}

} // namespace clew
