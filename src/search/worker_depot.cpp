// A worker's dealings with the depot, and how it stays within the memory limit.
#include "search/worker.h"

#include "base/error.h"

#include <ctime>

namespace clew {
namespace {

/// With its share of the store's tables and of the solver's notes.
constexpr uint64_t bytes_a_term = 160;
/// Fewer states than this take memory by their size, not by their number.
constexpr size_t few_states = 64;
/// Such a ticket is only a place in the list of states that the depot has not heard of.
constexpr uint64_t unsaved_mark = uint64_t{1} << 63;

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

/// Cuts the tree into bundles of relatives, and tells of each end's number and its ticket.
std::vector<Bundle> bundled(const RouteTree& tree, Depot& depot,
                            const std::function<void(uint64_t, uint64_t)>& on_ticket) {
  std::vector<Bundle> bundles;
  const std::vector<RouteTree::Index> ends = tree.ends();
  for (std::span rest(ends); !rest.empty();) {
    const auto part = rest.first(std::min(rest.size(), Bundle::capacity));
    rest = rest.subspan(part.size());
    bundles.push_back({depot.new_bundle(), std::vector(part.size(), true), tree.pack(part)});
    for (size_t index = 0; on_ticket && index < part.size(); ++index)
      on_ticket(tree[part[index]].number, Bundle::ticket(bundles.back().id, index));
  }
  return bundles;
}

} // namespace

size_t Worker::terms_between_collections() const {
  constexpr uint64_t most = 1 << 20, share_of_memory = 6;
  return std::min(most, team_.watchdog.memory_limit() / share_of_memory / team_.options.jobs / bytes_a_term);
}

void Worker::enlist(State& state) {
  if (state.ticket != 0 || !state.lineage) return;
  if (free_places_.empty()) free_places_.push_back(unsaved_.size()), unsaved_.emplace_back();
  unsaved_[free_places_.back()] = &state;
  state.ticket = unsaved_mark | free_places_.back();
  free_places_.pop_back();
}

void Worker::close(State& state) {
  const uint64_t ticket = std::exchange(state.ticket, 0);
  if ((ticket & unsaved_mark) == 0) return ticket == 0 ? void() : closed_.push_back(ticket);
  unsaved_[ticket ^ unsaved_mark] = nullptr;
  free_places_.push_back(ticket ^ unsaved_mark);
}

std::vector<Bundle> Worker::bundle_unsaved() {
  // A few states that wait long would otherwise keep every bundle alive.
  constexpr size_t slack = 1 << 16;
  if (written_ > 16 * waiting_ + slack) {
    written_ = 0;
    for (State* state : strategy_->states()) close(*state), enlist(*state);
  }
  const std::vector<State*> states = std::exchange(unsaved_, {});
  free_places_.clear();
  RouteTree tree(states.size());
  const auto state_at = [&](size_t index) { return index < states.size() ? states[index] : nullptr; };
  for (size_t index = 0; index < states.size(); ++index) {
    // Most of the time would go to cache misses.
    constexpr size_t ahead = 8;
    if (const State* far = state_at(index + 2 * ahead)) __builtin_prefetch(&far->lineage);
    if (const State* near = state_at(index + ahead)) __builtin_prefetch(near->lineage.last());
    if (states[index]) tree.add(states[index]->lineage, index), ++written_;
  }
  for (const Lineage& cut : cut_short_) tree.add(cut, states.size());
  return bundled(tree, team_.depot, [&](uint64_t index, uint64_t ticket) {
    if (index < states.size()) states[index]->ticket = ticket;
  });
}

Reply Worker::exchange(Update update) {
  const double started = team_.watchdog.seconds(), cpu_started = thread_seconds();
  for (auto& fork : std::exchange(machine_.forks(), {})) add(std::move(fork), false);
  const size_t new_routes = unsaved_.size() - free_places_.size();
  if (follows_all_) update.held = bundle_unsaved();
  update.closed = std::exchange(closed_, {});
  cut_short_.clear();
  SearchStats done = stats();
  done.paths -= uncounted_;
  update.done = done;
  for (const auto count : lasting_counts) update.done.*count -= reported_.*count;
  reported_ = done;
  update.done.seconds = started;

  // Notes are taken under the lock, so that none is overtaken by the end of the path that showed it.
  const std::lock_guard lock(team_.depot_mutex);
  if (follows_all_) team_.analysis.take_notes(machine_, update.notes);
  const bool may_wait = update.is_idle;
  Reply reply = team_.depot.exchange(std::move(update));
  team_.has_stored = reply.has_more;
  if (reply.is_over) team_.is_finished = true;
  // An exchange is to take a small part of the time. New routes cost the same whenever they are written.
  constexpr double shortest_pause = 0.2, work_between = 50, waiting_between = 10, seconds_a_route = 1e-6;
  // One coordinator hears all the workers of a cluster.
  constexpr double pause_a_worker = 0.01;
  const double now = team_.watchdog.seconds(), spent = thread_seconds() - cpu_started;
  next_exchange_ =
      now + std::max({shortest_pause, pause_a_worker * static_cast<double>(team_.depot.others().workers),
                      may_wait ? 0 : waiting_between * (now - started - spent),
                      work_between * (spent - seconds_a_route * static_cast<double>(new_routes))});
  return reply;
}

void Worker::store(size_t count) {
  RouteTree tree(count);
  std::unique_ptr<State> state;
  for (; count > 0; --count, --waiting_) {
    state = strategy_->spare();
    close(*state);
    if (state->lineage && team_.options.repeats_paths) {
      tree.add(state->lineage, 0);
    } else {
      machine_.enter(*state);
      machine_.report(
          {Caveat::Kind::Gap, "paths were dropped because memory ran short", "raise --max-memory"});
    }
  }
  if (!state) return;
  try {
    exchange({.stored = bundled(tree, team_.depot, nullptr)});
  } catch (const UserError& error) {
    if (follows_all_) throw;
    machine_.enter(*state);
    machine_.report({Caveat::Kind::Gap,
                     std::string("paths were dropped because memory ran short: ") + error.what(),
                     "raise --max-memory, or let TMPDIR name a folder with room"});
  }
}

/// Returns whether the depot had any.
bool Worker::restore(bool is_idle) {
  const std::vector<Bundle> lent = exchange({.room = room_, .is_idle = is_idle}).lent;
  std::vector<uint64_t> tickets;
  for (const Bundle& bundle : lent)
    for (size_t index = 0; index < bundle.is_open.size(); ++index)
      if (bundle.is_open[index]) tickets.push_back(Bundle::ticket(bundle.id, index));
  if (tickets.empty()) return false;

  const uint64_t work_before = work_done(), instructions_before = machine_.stats().instructions;
  restorer_.begin(lent);
  bool is_whole = false;
  while (goes_on() && (tickets.size() == 1 || !is_short_of_memory()) && !(is_whole = !restorer_.step())) {
    if (machine_.terms().size() >= next_collection_ && can_collect()) collect_terms();
    if (follows_all_ && team_.watchdog.seconds() >= next_exchange_) exchange({});
  }
  States states = restorer_.finish();
  repeated_ += machine_.stats().instructions - instructions_before;
  // Stored paths come back slowly, or they might be stored again before they have run.
  constexpr uint64_t other_work = 8;
  next_restoring_ = work_done() + other_work * (work_done() - work_before);
  if (is_whole && !team_.stop.raised()) {
    closed_.insert(closed_.end(), tickets.begin(), tickets.end());
    for (auto& state : states) add(std::move(state), false);
    room_ = std::min(room_ + room_ / 4 + 1, Bundle::capacity);
  } else {
    states.clear();
    room_ = tickets.size() / 4 + 1;
    exchange({.returned = std::move(tickets)});
    tidy_memory();
  }
  return true;
}

bool Worker::find_stored() {
  while (waiting_ == 0 && goes_on() && (follows_all_ || team_.has_stored) && restore(true)) {
  }
  return waiting_ > 0;
}

void Worker::tend_depot() {
  if (!goes_on()) return;
  if (follows_all_ && team_.watchdog.seconds() >= next_exchange_) {
    const Reply::Demand demand = exchange({}).demand;
    if (demand != Reply::Demand::None)
      store(demand == Reply::Demand::All ? waiting_ : std::min(waiting_ / 2, Bundle::capacity));
  }
  // Stored paths get their turns too, since those in memory may never end.
  if (team_.has_stored.load(std::memory_order_relaxed) && waiting_ > 0 && work_done() >= next_restoring_ &&
      team_.watchdog.memory_used() < team_.watchdog.memory_limit() / 2)
    restore(false);
}

/// Collecting needs room for a second copy of all that is live, and the other workers may do the same.
bool Worker::can_collect() {
  return resident_bytes() + team_.options.jobs * machine_.terms().size() * bytes_a_term <
         team_.watchdog.memory_limit() / 10 * 9;
}

void Worker::collect_terms() {
  std::vector<State*> live = strategy_->states();
  for (const std::vector<State*>& more :
       {portfolio_ ? portfolio_->states() : std::vector<State*>(), reserve_.states(), restorer_.states()})
    live.insert(live.end(), more.begin(), more.end());
  machine_.collect_terms(live);
  next_collection_ = 2 * machine_.terms().size() + terms_between_collections() + 16 * waiting_;
}

void Worker::make_room() {
  constexpr size_t most_kept = 256;
  // Each of a few large states may need all the memory there is, and then loses its progress whenever it
  // goes.
  next_restoring_ = work_done() * (waiting_ < few_states ? 2 : 1);
  release_free_memory();
  store(waiting_ - std::min({waiting_, waiting_ / 16 + 1, most_kept}));
  templates_ = {};
  release_free_memory();
  if (!can_collect()) {
    // A state that has only just come back would fill the memory again.
    if (waiting_ > 0 && std::exchange(headway_, 0) == 0)
      return void(next_collection_ = 2 * machine_.terms().size());
    portfolio_.reset();
    store(waiting_);
  }
  collect_terms();
  release_free_memory();
  memory_warnings_ = team_.watchdog.memory_warnings();
}

void Worker::tidy_memory() {
  const bool is_short = is_short_of_memory(), is_due = machine_.terms().size() >= next_collection_;
  if ((!is_short && !is_due) || team_.stop.raised()) return;
  memory_warnings_ = team_.watchdog.memory_warnings();
  if (is_short) portfolio_.reset();
  if (team_.options.repeats_paths &&
      (is_short || !can_collect() ||
       (waiting_ >= few_states && resident_bytes() > team_.watchdog.memory_limit() / 3)))
    return make_room();
  if (is_short) store(waiting_ / 2);
  if (is_due) collect_terms();
}

} // namespace clew
