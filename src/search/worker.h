#pragma once

#include "search/portfolio.h"
#include "search/reserve.h"
#include "search/search.h"
#include "search/store/restorer.h"
#include "search/strategy.h"

#include <condition_variable>

namespace clew {

class Worker;

/// States on their way between workers, with terms of their own.
struct Parcel {
  std::unique_ptr<TermStore> terms = std::make_unique<TermStore>();
  std::vector<std::unique_ptr<State>> states;
};

/// What workers share. They touch it only to trade states and to publish their figures.
struct Search::Team {
  MachineSetup setup;
  SearchOptions options;
  Analysis& analysis;
  StopFlag& stop;
  const Watchdog& watchdog;
  std::unique_ptr<Depot> own_depot;
  Depot& depot;

  /// Gives the parcel to a worker that waits, or to a new one.
  void hand_over(Parcel parcel);
  /// Nothing once the search is over.
  std::optional<Parcel> wait_for_parcel();
  /// Runs a worker to its end.
  void work(size_t number);

  Depot::Opening opening;
  std::mutex depot_mutex;
  std::atomic<bool> has_stored{false};
  std::atomic<bool> is_finished{false};
  std::atomic<int> wanted{0}; ///< parcels: one for each worker that waits or has not started
  mutable std::mutex mutex;
  std::condition_variable changed;
  std::vector<Parcel> parcels;
  std::vector<Parcel> origins; ///< for the lanes of the second worker and those after it
  std::atomic<bool> has_origins{false};
  size_t waiting = 0;
  std::vector<SearchStats> stats; ///< for each worker that has started
  std::vector<std::unique_ptr<Worker>> workers;
  std::vector<std::thread> threads;
  std::exception_ptr error;
};

class Worker {
public:
  Worker(Search::Team& team, size_t number);
  void run();

private:
  void begin();
  bool goes_on() const { return !team_.stop.raised() && !team_.is_finished; }
  void add(std::unique_ptr<State> state, bool has_run);
  /// Returns whether it has found a spare state to run.
  bool resume_spare();
  Pause run_state(State& state, bool is_plain);
  void sample(Cost cost, uint64_t branch, uint64_t amount);
  void take_turn();
  void take_turn(Lane& lane);
  void share_turn();
  uint64_t work_done() const;
  /// Also counts simplifying, which is most of what merged states cost.
  uint64_t effort() const;
  States unwrap(Parcel parcel);
  void send_origins();
  void share();
  void pack_added();
  void report_unfinished();
  SearchStats stats() const;
  void publish_stats();

  /// For the next exchange, unless the depot has the state.
  void enlist(State& state);
  /// The state no longer waits.
  void close(State& state);
  std::vector<Bundle> bundle_unsaved();
  /// Adds all that has happened since the last one.
  Reply exchange(Update update);
  /// Lets go of so many waiting states.
  void store(size_t count);
  bool restore(bool is_idle);
  /// Returns whether it has got any state back.
  bool find_stored();
  void tend_depot();
  size_t terms_between_collections() const;
  /// Whether there has been a warning that it has not acted on.
  bool is_short_of_memory() const {
    team_.watchdog.check_memory_if_near();
    return team_.watchdog.memory_warnings() != memory_warnings_;
  }
  bool can_collect();
  void collect_terms();
  void make_room();
  void tidy_memory();

  Search::Team& team_;
  size_t number_;
  Machine machine_;
  std::unique_ptr<Strategy> strategy_;
  std::optional<Portfolio> portfolio_;
  Reserve reserve_;
  bool awaits_origins_ = false;
  size_t waiting_ = 0;
  uint64_t paths_ = 0, turns_ = 0;
  uint64_t next_sharing_, next_lull_, next_publishing_ = 0; ///< in work
  size_t next_collection_;                                  ///< in terms

  uint64_t work_on_numbers_ = 0;        ///< it earns the analysis no lull
  std::array<uint64_t, 2> unsampled_{}; ///< by cost
  std::vector<State*> added_;           ///< in this turn
  StateTemplates templates_;
  uint32_t memory_warnings_ = 0;

  Restorer restorer_;
  bool follows_all_;               ///< as the depot says
  std::vector<uint64_t> closed_;   ///< since the last exchange
  std::vector<Lineage> cut_short_; ///< of paths that were over only once the stop flag was raised
  uint64_t uncounted_ = 0;         ///< those of them that are among `paths_`
  SearchStats reported_;
  std::vector<State*> unsaved_;
  std::vector<size_t> free_places_; ///< in that list
  uint64_t repeated_ = 0;
  size_t written_ = 0;             ///< routes, since all were last renewed
  size_t room_ = Bundle::capacity; ///< how many routes it takes on at once
  uint64_t next_restoring_ = 0;    ///< in work
  uint64_t headway_ = 0;           ///< forks and ends since it last stored all its states
  double next_exchange_ = 0;
};

} // namespace clew
