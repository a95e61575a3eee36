#include "search/worker.h"

#include <algorithm>
#include <fmt/core.h>
#include <map>

namespace clew {
namespace {

/// Work is counted in units of about one interpreted instruction, never by the clock.
constexpr uint64_t work_a_turn = 100'000, work_before_sharing = 400'000, work_before_lull = 2'000'000;
/// In plain turns, for comparing and merging states.
constexpr uint64_t lane_turn_cost = 6, bytes_a_turn = 32 * page_size;
constexpr uint64_t instructions_a_run = 1 << 18;

} // namespace

Worker::Worker(Search::Team& team, size_t number)
    : team_(team), number_(number), machine_(team.setup),
      strategy_((team.setup.bus ? make_tiered_strategy : make_strategy)(team.options.strategy,
                                                                        mix(team.options.seed, number))),
      next_sharing_(work_before_sharing), next_lull_(work_before_lull),
      next_collection_(terms_between_collections()),
      restorer_(machine_, team.analysis, templates_, team.options.path_instructions),
      follows_all_(team.depot.follows_all()) {}

uint64_t Worker::work_done() const { return machine_.work() + 200 * turns_; }

uint64_t Worker::effort() const { return work_done() + 20 * machine_.solver_stats().simplified; }

void Worker::add(std::unique_ptr<State> state, bool has_run) {
  if (state->unchecked.is(0)) return;
  if (state->components.find<Spare>()) return reserve_.add(std::move(state));
  if (follows_all_) enlist(*state);
  added_.push_back(state.get());
  strategy_->add(std::move(state), has_run);
  ++waiting_;
}

bool Worker::resume_spare() {
  while (std::unique_ptr<State> state = team_.stop.raised() ? nullptr : reserve_.take()) {
    machine_.enter(*state);
    if (team_.analysis.resumes(machine_)) add(std::move(state), false);
    if (waiting_ > 0) break;
  }
  return waiting_ > 0;
}

Pause Worker::run_state(State& state, bool is_plain) {
  const bool is_watched = portfolio_ && is_plain && number_ == 0;
  if (is_watched) portfolio_->before_run(state);
  Pause pause = machine_.run(state, instructions_a_run);
  if (is_watched && portfolio_->after_run(state, pause)) send_origins();
  if (pause == Pause::Budget &&
      state.instructions - state.last_fork.instructions > team_.options.path_instructions)
    machine_.end({Ending::Kind::Exhausted,
                  {},
                  fmt::format("a path ran {} instructions without a fork", team_.options.path_instructions)});
  if (pause == Pause::Ended && !is_plain &&
      (state.ending->kind == Ending::Kind::Unsupported || state.ending->kind == Ending::Kind::Exhausted)) {
    // The engine may well manage each of the paths that the state stands for.
    portfolio_->note_lost_path();
  } else if (pause == Pause::Ended) {
    team_.analysis.on_end(machine_);
    if (!state.unchecked.is(1)) pause = Pause::Budget;
  }
  return pause;
}

void Worker::take_turn(Lane& lane) {
  for (const uint64_t start = effort();
       effort() - start < work_a_turn && !team_.stop.raised() && !is_short_of_memory();) {
    std::unique_ptr<State> state = lane.take();
    if (!state) return;
    const Pause pause = lane.run(*state, [&] { return run_state(*state, false); });
    States next = std::exchange(machine_.forks(), {});
    turns_ += lane_turn_cost + state->memory().resident_bytes() / bytes_a_turn;
    paths_ += pause == Pause::Ended;
    if (pause != Pause::Ended && pause != Pause::Infeasible) next.push_back(std::move(state));
    for (auto& successor : next) lane.add(std::move(successor), machine_);
  }
}

void Worker::share_turn() {
  if (!portfolio_) return take_turn();
  if (awaits_origins_ && team_.has_origins) {
    awaits_origins_ = false;
    portfolio_->open(unwrap(std::move(team_.origins[number_ - 1])));
  }
  const uint64_t start = effort(), requests = machine_.stats().term_requests,
                 queries = machine_.solver().stats().queries;
  Lane* lane = portfolio_->next();
  if (lane)
    take_turn(*lane);
  else
    take_turn();
  if (portfolio_->is_enumerating() ||
      (!lane && machine_.stats().term_requests == requests && machine_.solver().stats().queries == queries))
    work_on_numbers_ += effort() - start;
  // A path that the stop flag has cut short ends too, so a lane that is empty then has proved nothing.
  if (portfolio_->end_turn(effort() - start) && !team_.stop.raised()) team_.is_finished = true;
}

void Worker::sample(Cost cost, uint64_t branch, uint64_t amount) {
  // Primes, so that the samples do not keep step with a loop.
  constexpr uint64_t periods[] = {251, 200'003};
  uint64_t& unsampled = unsampled_[static_cast<int>(cost)];
  if ((unsampled += amount) >= periods[static_cast<int>(cost)])
    team_.analysis.on_cost(machine_, cost, branch, std::exchange(unsampled, 0));
}

void Worker::take_turn() {
  std::unique_ptr<State> state = strategy_->take();
  added_.clear();
  --waiting_;
  close(*state);
  const uint64_t start = work_done();
  ++turns_;
  // The textbook strategies choose again at each fork.
  const bool stays = team_.options.strategy == StrategyKind::Fair;
  Pause pause = Pause::Budget;
  do {
    const std::optional<uint64_t> asked_at =
        state->unchecked.is(1) ? std::nullopt : std::optional(state->last_fork.address);
    const uint64_t solved = machine_.solver().stats().work();
    pause = run_state(*state, true);
    headway_ += machine_.forks().size() + (pause == Pause::Ended);
    sample(Cost::Forks, state->last_fork.address, machine_.forks().size());
    sample(Cost::Solving, asked_at.value_or(state->last_fork.address),
           machine_.solver().stats().work() - solved);
    for (auto& fork : std::exchange(machine_.forks(), {})) add(std::move(fork), false);
  } while ((pause == Pause::Budget || (pause == Pause::Forked && stays)) &&
           work_done() - start < work_a_turn && !team_.stop.raised() && strategy_->keeps_turn(*state) &&
           !is_short_of_memory());

  strategy_->end_turn(*state, work_done() - start);
  paths_ += pause == Pause::Ended;
  const bool is_over = pause == Pause::Ended || pause == Pause::Infeasible || state->unchecked.is(0);
  if (is_over && follows_all_ && state->lineage && team_.stop.raised()) {
    cut_short_.push_back(state->lineage);
    uncounted_ += pause == Pause::Ended;
  }
  if (!is_over) add(std::move(state), true);
  pack_added();
}

States Worker::unwrap(Parcel parcel) {
  Relocator relocator(machine_.terms());
  for (auto& state : parcel.states) state->relocate(relocator);
  return std::move(parcel.states);
}

void Worker::send_origins() {
  team_.origins.resize(Portfolio::workers_with_lanes(team_.options) - 1);
  for (Parcel& parcel : team_.origins) {
    Relocator relocator(*parcel.terms);
    for (const auto& state : portfolio_->origins())
      parcel.states.emplace_back(std::make_unique<State>(*state))->relocate(relocator);
  }
  team_.has_origins = true;
}

void Worker::share() {
  if (waiting_ < 2 || team_.wanted.load(std::memory_order_relaxed) <= 0 || work_done() < next_sharing_)
    return;
  if (team_.wanted-- <= 0) {
    ++team_.wanted;
    return;
  }
  // The other worker can then close what it is given, whichever of the two is heard from next.
  if (follows_all_) exchange({});
  constexpr size_t most_states = 256;
  Parcel parcel;
  {
    Relocator relocator(*parcel.terms);
    for (size_t count = std::min(waiting_ / 2, most_states); count > 0; --count, --waiting_)
      parcel.states.emplace_back(strategy_->spare())->relocate(relocator);
  }
  // Copying must stay a small part of the work, even if the other worker soon wants more.
  next_sharing_ = work_done() + 10 * parcel.terms->size() + 500 * parcel.states.size() +
                  (follows_all_ ? work_before_sharing + 100 * waiting_ : 0);
  team_.hand_over(std::move(parcel));
}

/// While few states wait, each soon runs, and packing would only cost time.
void Worker::pack_added() {
  constexpr size_t many = 500;
  if (waiting_ < many) return;
  for (State* state : added_) state->pack(templates_);
}

void Worker::report_unfinished() {
  std::map<std::pair<uint64_t, bool>, std::pair<size_t, State*>> groups;
  for (State* state : strategy_->states()) {
    auto& [count, example] = groups[{state->last_fork.address, state->postponements > 0}];
    ++count;
    example = state;
  }
  for (const auto& [key, group] : groups) {
    machine_.enter(*group.second);
    team_.analysis.on_unfinished(machine_, group.first);
  }
}

SearchStats Worker::stats() const {
  const SolverStats solved = machine_.solver_stats();
  return {.paths = paths_,
          .waiting = waiting_,
          .instructions = machine_.stats().instructions,
          .compiled_instructions = machine_.stats().compiled_instructions,
          .solver_queries = solved.queries,
          .sat_calls = solved.sat_calls,
          .repeated = repeated_};
}

void Worker::publish_stats() {
  const std::lock_guard lock(team_.mutex);
  team_.stats[number_] = stats();
  next_publishing_ = work_done() + 10 * work_a_turn;
}

void Worker::begin() {
  if (team_.opening.has_begun) team_.analysis.on_resume();
  std::unique_ptr<State> first = team_.analysis.start(machine_);
  if (!first->lineage && team_.options.repeats_paths) first->lineage = Lineage::origin(0);
  if (!team_.opening.has_begun) return add(std::move(first), false);
  // The depot has what is left of them.
  machine_.forks().clear();
  // Lanes start afresh, from the first fork.
  State start = restorer_.origin(0);
  if (portfolio_) portfolio_->after_run(start, machine_.run(start, instructions_a_run + start.instructions));
  if (machine_.forks().empty()) portfolio_.reset();
  machine_.forks().clear();
  repeated_ = machine_.stats().instructions;
}

void Worker::run() {
  if (team_.options.strategy == StrategyKind::Fair && !team_.setup.bus) {
    if (auto own = team_.analysis.strategy(mix(team_.options.seed, number_))) strategy_ = std::move(own);
    if (number_ < Portfolio::workers_with_lanes(team_.options) && team_.options.merges)
      portfolio_.emplace(machine_, team_.analysis, team_.options, number_);
    awaits_origins_ = number_ != 0;
  }
  if (number_ == 0) begin();
  for (bool is_new = number_ != 0;; is_new = false) {
    while (goes_on() && (waiting_ > 0 || resume_spare() || find_stored())) {
      share_turn();
      share();
      tidy_memory();
      tend_depot();
      if (work_done() >= next_publishing_) publish_stats();
      if (const uint64_t work = effort() - work_on_numbers_;
          number_ == 0 && waiting_ > 0 && work >= next_lull_ && goes_on() && team_.opening.leads) {
        team_.analysis.on_lull(work);
        next_lull_ = 2 * work;
      }
    }
    if (follows_all_ && !goes_on()) exchange({});
    publish_stats();
    if (!is_new) ++team_.wanted;
    std::optional<Parcel> parcel = team_.wait_for_parcel();
    if (!parcel) break;
    for (auto& state : unwrap(std::move(*parcel))) add(std::move(state), false);
  }
  if (team_.stop.cause() != StopCause::Finished && !team_.is_finished) report_unfinished();
}

} // namespace clew
