#include "search/store/journal.h"
#include "search/worker.h"

#include <sched.h>

namespace clew {

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void Search::Team::hand_over(Parcel parcel) {
  const std::lock_guard lock(mutex);
  parcels.push_back(std::move(parcel));
  if (parcels.size() > waiting && stats.size() < options.jobs) {
    stats.emplace_back();
    threads.emplace_back([this, number = stats.size() - 1] { work(number); });
  }
  changed.notify_one();
}

std::optional<Parcel> Search::Team::wait_for_parcel() {
  std::unique_lock lock(mutex);
  if (++waiting == stats.size()) changed.notify_all();
  changed.wait(lock, [&] { return !parcels.empty() || waiting == stats.size(); });
  if (parcels.empty()) return std::nullopt;
  --waiting;
  Parcel parcel = std::move(parcels.back());
  parcels.pop_back();
  return parcel;
}

void Search::Team::work(size_t number) {
  try {
    workers[number] = std::make_unique<Worker>(*this, number);
    workers[number]->run();
  } catch (...) {
    {
      const std::lock_guard lock(mutex);
      if (!error) error = std::current_exception();
    }
    stop.raise(StopCause::Finished);
    while (wait_for_parcel()) {
    }
  }
}

Search::Search(MachineSetup setup, const SearchOptions& options, Analysis& analysis, StopFlag& stop,
               const Watchdog& watchdog, Depot* depot) {
  std::unique_ptr<Depot> own = depot ? nullptr : std::make_unique<Journal>();
  Depot& used = depot ? *depot : *own;
  team_.reset(new Team{std::move(setup), options, analysis, stop, watchdog, std::move(own), used});
  if (team_->options.jobs == 0) team_->options.jobs = usable_cores();
  team_->workers.resize(team_->options.jobs);
  team_->stats.resize(1);
  team_->wanted = static_cast<int>(team_->options.jobs) - 1;
}

Search::~Search() = default;

void Search::run() {
  Analysis& analysis = team_->analysis;
  team_->opening = team_->depot.open(analysis.name(), std::bind_front(&Analysis::on_note, &analysis));
  team_->options.merges = team_->options.merges && team_->opening.leads;
  team_->work(0);
  for (std::thread& thread : team_->threads) thread.join();
  if (team_->error) std::rethrow_exception(team_->error);
  if (team_->is_finished && !team_->stop.raised() && team_->depot.follows_all())
    team_->depot.exchange({.ends_search = true});
}

void Search::finish() { team_->is_finished = true; }

SearchStats Search::stats() const {
  const std::lock_guard lock(team_->mutex);
  SearchStats total = team_->depot.others();
  total.seconds = team_->watchdog.seconds();
  total.memory += team_->watchdog.memory_used();
  if (total.workers == 0) total.workers = team_->stats.size();
  for (const SearchStats& part : team_->stats) total += part;
  return total;
}

} // namespace clew
