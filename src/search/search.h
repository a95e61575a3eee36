#pragma once

#include "cpu/machine.h"
#include "search/bearing.h"
#include "search/store/depot.h"
#include "search/strategy.h"
#include "search/watchdog.h"

namespace clew {

enum class Cost : uint8_t { Forks, Solving };
unsigned usable_cores();

/// What a search is for. Every worker calls it, with a machine that has entered the state in question.
class Analysis {
public:
  virtual ~Analysis() = default;
  virtual std::unique_ptr<State> start(Machine& machine) = 0;
  /// The path has ended. If this `require`s a condition, it is called again once that is known to be
  /// possible.
  virtual void on_end(Machine& machine) = 0;
  /// The search was stopped, and the state stands for `count` unfinished ones that forked at the same place.
  virtual void on_unfinished(Machine& machine, size_t count) = 0;
  /// The first worker has done this much work, twice as much as at the last call. The analysis may spend as
  /// much on another way to its answer, and raise the stop flag.
  virtual void on_lull(uint64_t /*work*/) {}
  /// A sample of what the search spends: it stands for `amount` forks, or units of work, at that branch.
  virtual void on_cost(Machine& /*machine*/, Cost /*cost*/, uint64_t /*branch*/, uint64_t /*amount*/) {}
  /// Whether a `Spare` state is to run, now that its worker has no other.
  virtual bool resumes(Machine& /*machine*/) { return true; }
  /// `both` has just been made of two states. The machine has not entered it.
  virtual void on_merge(Machine& /*machine*/, State& /*both*/) {}
  /// Where the goals lie, for a search that has become long.
  virtual std::optional<Bearing> bearing(const State& /*state*/) { return std::nullopt; }
  /// A worker's strategy in place of the fair one, if the analysis knows better.
  virtual std::unique_ptr<Strategy> strategy(uint64_t /*seed*/) { return nullptr; }

  // For checkpoints and clusters. A path that is run again shows everything again, but for its end.
  /// Tells it from the other searches of its command, in every release. One that has none is not saved or
  /// spread.
  virtual std::string name() const { return {}; }
  /// Before `start`, if routes stand for all that is left of the search.
  virtual void on_resume() {}
  /// A fresh one of the first states that `start` has given such a `Lineage`; the one that it returns has 0.
  virtual std::unique_ptr<State> origin(Machine& machine, uint64_t /*number*/) { return start(machine); }
  /// Adds what it has found since the last call. What counts paths is to be only of that machine's.
  virtual void take_notes(Machine& /*machine*/, Notes& /*notes*/) {}
  /// Of an earlier run or another process, as for `Depot::Listener`. No machine is running.
  virtual bool on_note(const Note& /*note*/, bool /*is_known*/) { return true; }
};

/// Walks every path, until the stop flag is raised. The calling thread is the first worker, and others
/// start once there is enough for them to do.
class Search {
public:
  /// With no `depot` it has a temporary one.
  Search(MachineSetup setup, const SearchOptions& options, Analysis& analysis, StopFlag& stop,
         const Watchdog& watchdog, Depot* depot);
  ~Search();

  /// Rethrows what any worker has thrown.
  void run();
  /// Ends this search soon, without raising the stop flag. Any thread may call it.
  void finish();
  /// Any thread may ask at any time.
  SearchStats stats() const;

  struct Team;

private:
  std::unique_ptr<Team> team_;
};

} // namespace clew
