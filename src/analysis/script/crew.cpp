// Workers take shifts. Between two of them the script's signals are handled, and states change hands.
#include "analysis/script/crew.h"

#include "analysis/script/history.h"
#include "search/search.h"

#include <thread>

namespace clew::script {
namespace {

constexpr uint64_t work_a_shift = 4'000'000;

struct Worker {
  Worker(Program& program, const Stops& stops, const Goal& goal, const StopFlag& stop)
      : stepper(program, stop, nullptr), explorer(stepper, goal, nullptr, stashes) {
    stepper.stops = stops;
  }
  Stepper stepper;
  Stashes stashes;
  Explorer explorer;
  std::exception_ptr error;
};

class Crew {
public:
  Crew(Stepper& home, const Goal& goal, Stashes& stashes)
      : home_(home), stops_(home.stops), goal_(goal), stashes_(stashes),
        first_(std::exchange(stashes.active, {})) {
    home.watch_stops();
    Worker& worker = workers_.emplace_back(home.program(), stops_, goal, stop);
    Relocator relocator(worker.stepper.machine().terms());
    for (const std::unique_ptr<State>& state : first_)
      worker.stashes.active.emplace_back(std::make_unique<State>(*state))->relocate(relocator);
  }

  bool is_over() const { return count(&Stashes::active) == 0 || has_enough(); }
  void balance();
  void run_shift();
  /// Moves every state back to the script's stashes.
  void come_home();

  StopFlag stop;

private:
  size_t count(States Stashes::*stash) const;
  bool has_enough() const { return stashes_.found.size() + found_ >= goal_.wanted; }
  void work(Worker& worker, std::atomic<size_t>& behind);

  Stepper& home_;
  const Stops stops_; ///< the script's other threads may change the stepper's
  const Goal& goal_;
  Stashes& stashes_;
  const States first_; ///< so that no worker is the last to hold a history of theirs
  std::deque<Worker> workers_;
  std::atomic<size_t> found_{0};
};

size_t Crew::count(States Stashes::*stash) const {
  size_t total = 0;
  for (const Worker& worker : workers_) total += (worker.stashes.*stash).size();
  return total;
}

void Crew::balance() {
  const auto load = [](const Worker& worker) { return worker.stashes.active.size(); };
  while (workers_.size() < std::min<size_t>(usable_cores(), count(&Stashes::active)))
    workers_.emplace_back(home_.program(), stops_, goal_, stop);
  for (Worker& taker : workers_) {
    States& given = std::ranges::max_element(workers_, {}, load)->stashes.active;
    if (given.size() < 4 * load(taker) + 2) continue;
    Relocator relocator(taker.stepper.machine().terms());
    for (size_t left = (given.size() - load(taker)) / 2; left > 0; --left, given.pop_back()) {
      State& state = *taker.stashes.active.emplace_back(std::move(given.back()));
      state.relocate(relocator);
      edit_trail(state).is_sprinting = false;
    }
  }
}

/// A worker that has done its share goes on until all have, so that none waits for a long round.
void Crew::work(Worker& worker, std::atomic<size_t>& behind) {
  const uint64_t end = worker.stepper.machine().work() + work_a_shift;
  bool is_behind = true;
  try {
    while (!worker.stashes.active.empty() && !stop.raised() && behind > 0) {
      const size_t before = worker.stashes.found.size();
      worker.explorer.run_round();
      found_ += worker.stashes.found.size() - before;
      if (has_enough()) stop.raise(StopCause::Finished);
      if (worker.stepper.machine().work() >= end && std::exchange(is_behind, false)) --behind;
    }
  } catch (...) {
    worker.error = std::current_exception();
    stop.raise(StopCause::Finished);
  }
  if (is_behind) --behind;
}

void Crew::run_shift() {
  std::atomic<size_t> behind{workers_.size()};
  std::vector<std::jthread> threads;
  for (size_t index = 1; index < workers_.size(); ++index)
    threads.emplace_back([this, index, &behind] { work(workers_[index], behind); });
  work(workers_[0], behind);
  threads.clear();
  for (const Worker& worker : workers_)
    if (worker.error) std::rethrow_exception(worker.error);
}

void Crew::come_home() {
  Relocator relocator(home_.machine().terms());
  for (const auto stash :
       {&Stashes::active, &Stashes::found, &Stashes::avoided, &Stashes::stopped, &Stashes::unusual})
    for (Worker& worker : workers_)
      for (std::unique_ptr<State>& state : std::exchange(worker.stashes.*stash, {})) {
        state->relocate(relocator);
        relocate_history(*state, relocator);
        (stashes_.*stash).push_back(std::move(state));
      }
}

} // namespace

void explore_in_parallel(Stepper& home, const Goal& goal, Script& script, Stashes& stashes) {
  for (const std::unique_ptr<State>& state : stashes.active) edit_trail(*state).is_sprinting = false;
  Crew crew(home, goal, stashes);
  try {
    while (!crew.is_over() && !crew.stop.raised()) {
      script.run_unlocked(crew.stop, [&] { crew.balance(), crew.run_shift(); });
      script.poll();
    }
  } catch (...) {
    crew.come_home();
    throw;
  }
  crew.come_home();
}

} // namespace clew::script
