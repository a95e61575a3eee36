#include "analysis/select/spares.h"

#include "analysis/select/soft_constraints.h"
#include "analysis/select/trail.h"
#include "search/reserve.h"

namespace clew {
namespace {

constexpr uint64_t worth_ahead = 8, worth_of_path = 32;

/// The state's component: how often it has taken each way in the environment, by the way's hash.
struct Ways {
  std::string counts = std::string(1024, 0);
  auto fields() { return std::tie(counts); }
};

/// Returns a key for taking that way so often.
uint64_t count_way(State& state, uint64_t way) {
  constexpr char most = 64;
  std::string& counts = state.components.edit<Ways>().counts;
  char& count = counts[way % counts.size()];
  if (count < most) ++count;
  return mix(way, count);
}

uint64_t branch_of(const State& state) { return mix(state.last_fork.address, state.last_fork.outcome); }

void begin_repeat(State& state) {
  Trail& trail = state.components.edit<Trail>();
  trail.is_repeat = true;
  std::shift_right(trail.sources.begin(), trail.sources.end(), 1);
  trail.sources[0] = branch_of(state);
  trail.repeats_since = state.instructions;
  state.last_fork.deferred = false;
}

} // namespace

bool Spares::is_untried(Machine& machine, const Decision& decision, State& other) {
  // The way may be impossible on one path and possible on another.
  constexpr uint8_t most_tries = 8;
  const uint64_t branch = mix(other.thread().pc, trail_of(other).last_block),
                 taken = count_way(machine.state(), mix(branch, decision.outcome)),
                 left = count_way(other, mix(branch, !decision.outcome));
  std::unique_lock lock(mutex_);
  tries_[taken] = most_tries;
  if (tries_[left] == most_tries || (!visited_.empty() && open_.empty())) return false;
  ++tries_[left];
  lock.unlock();
  if (is_blocked(machine, other)) return false;
  lock.lock();
  tries_[left] = most_tries;
  return true;
}

void Spares::on_fork(Machine& machine, const Decision& decision, State& other) {
  if (setting_.selection.consistency != Consistency::ScUe && !trail_of(other).has_left &&
      is_untried(machine, decision, other))
    begin_repeat(other);
  else
    set_aside(other);
}

void Spares::set_aside(State& other) {
  constexpr uint64_t most_ahead = 1 << 12, most_behind = 1 << 8, most = 1 << 15;
  if (other.unchecked.is(0)) return;
  const std::lock_guard lock(mutex_);
  ++unfollowed_;
  Branch& branch = branches_[branch_of(other)];
  if (!trail_of(other).has_left && !std::exchange(branch.is_ahead, true)) {
    *branch.worth += worth_ahead;
    more_runs_ += 2;
  }
  if (branch.waiting != 0 &&
      (all_waiting_ >= most || branch.waiting >= (branch.is_ahead ? most_ahead : most_behind))) {
    other.unchecked = Value::truth(false);
    return;
  }
  ++branch.waiting;
  ++all_waiting_;
  other.components.edit<Spare>().worth = branch.worth;
}

bool Spares::has_patience() const {
  constexpr uint64_t fewest_runs = 32, work = 2'000'000, work_while_open = 16'000'000;
  if (visited_.empty()) return true;
  return setting_.selection.consistency != Consistency::ScUe &&
         (idle_runs_ < fewest_runs + more_runs_ || idle_work_ < (open_.empty() ? work : work_while_open));
}

bool Spares::resumes(Machine& machine) {
  std::unique_lock lock(mutex_);
  --branches_[branch_of(machine.state())].waiting;
  --all_waiting_;
  const bool is_wanted = has_patience();
  // While none has been declined, the rest may yet all turn out to be impossible.
  if (!is_wanted && has_declined_) return false;
  lock.unlock();
  const bool is_possible = !is_blocked(machine, machine.state());
  lock.lock();
  if (is_possible && !is_wanted) {
    has_declined_ = true;
    return false;
  }
  --unfollowed_;
  if (is_possible) begin_repeat(machine.state());
  return is_possible;
}

void Spares::note_path(State& state) {
  note_progress();
  if (!trail_of(state).is_repeat) return;
  Trail& trail = state.components.edit<Trail>();
  trail.is_repeat = false;
  const std::lock_guard lock(mutex_);
  ++more_runs_;
  for (const uint64_t source : std::exchange(trail.sources, {}))
    if (source != 0) *branches_[source].worth += worth_of_path;
}

void Spares::note_progress() {
  idle_runs_ = 0;
  idle_work_ = 0;
}

void Spares::note_repeat(const State& state) {
  constexpr uint64_t work_of_fork = 2000;
  ++idle_runs_;
  idle_work_ += work_of_fork + state.instructions - trail_of(state).repeats_since;
}

void Spares::note_block(const ir::Block& block) {
  const std::lock_guard lock(mutex_);
  if (!visited_.insert(block.address).second) return;
  note_progress();
  // Code that a path has run through counts, though no block starts there.
  for (const ir::Instruction& at : block.code)
    if (at.code == ir::Code::Mark) open_.erase(block.address + at.detail);
  for (const ir::Instruction& at : block.code) {
    if ((at.code != ir::Code::ExitIf && at.code != ir::Code::Exit) || at.jump() != ir::Jump::Plain) continue;
    const ir::Instruction& target = block.code[at.code == ir::Code::Exit ? at.a : at.b];
    // Nothing tells how many targets a switch has.
    if (target.code != ir::Code::Constant)
      open_.insert(0);
    else if (setting_.unit.holds(target.number()) && !visited_.contains(target.number()))
      open_.insert(target.number());
  }
}

} // namespace clew
