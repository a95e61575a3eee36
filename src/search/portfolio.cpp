#include "search/portfolio.h"

#include <algorithm>

namespace clew {
namespace {

/// Before that, lanes would only repeat the plain search's long runs and hard queries.
constexpr uint64_t many_forks = 500;
/// Most searches are over before a lane has had a turn, and so pay nothing for it.
constexpr uint64_t head_start = 1'000'000;
constexpr uint64_t idle_weight = 8;
constexpr size_t most_states = 20'000;
/// Of terms, with no fork between them.
constexpr uint64_t heavy_run = 300'000;

} // namespace

Portfolio::Portfolio(Machine& machine, Analysis& analysis, const SearchOptions& options)
    : machine_(machine), analysis_(analysis), compass_(machine.setup().translator),
      portions_(options.jobs > 1 ? 4 : 1), proves_(options.lanes_prove) {}

void Portfolio::open_from_start(std::unique_ptr<Lane> lane, uint64_t delay) {
  for (const auto& state : first_) {
    auto copy = std::make_unique<State>(*state);
    if (lane->halts()) copy->components.edit<Halt>();
    lane->add(std::move(copy), machine_);
  }
  shares_.push_back({std::move(lane), plain_work_ + delay, portions_});
}

void Portfolio::before_run(const State& state) {
  if (forks_ == 0 || forks_ >= many_forks || has_enumerated_) return;
  const uint64_t requests = machine_.stats().term_requests;
  const auto is_same_fork = [](const ForkPoint& a, const ForkPoint& b) {
    return a.address == b.address && a.instructions == b.instructions && a.outcome == b.outcome;
  };

  if (!last_forked_ || !is_same_fork(last_forked_->last_fork, state.last_fork)) {
    last_forked_ = std::make_unique<State>(state);
    requests_at_fork_ = requests;
  } else if (state.unchecked.is(1) && requests - requests_at_fork_ > heavy_run) {
    // The plain search would meanwhile only fill memory with terms.
    constexpr uint64_t portions = 16;
    shares_.push_back({make_enumerating_lane(std::move(last_forked_), machine_), plain_work_, portions});
    has_enumerated_ = true;
  }
}

void Portfolio::after_run(const State& state, Pause pause) {
  if (forks_ >= many_forks) return;
  if (forks_ == 0 && !machine_.forks().empty()) {
    if (pause != Pause::Infeasible) first_.push_back(std::make_unique<State>(state));
    for (const auto& fork : machine_.forks()) first_.push_back(std::make_unique<State>(*fork));
  }
  forks_ += machine_.forks().size();

  if (forks_ < many_forks) return;
  open_from_start(make_merging_lane(compass_), head_start);
  open_from_start(make_novelty_lane(compass_), 2 * head_start);
  if (proves_) open_from_start(make_pruning_lane(machine_), 3 * head_start);
}

/// Recovers code for about a quarter of the plain search's work.
void Portfolio::survey() {
  constexpr uint64_t work_a_block = 8000;
  if (next_survey_ == 0)
    if (std::optional<Bearing> bearing = analysis_.bearing(*first_[0]))
      compass_.aim(std::move(*bearing), first_[0]->memory());
  compass_.survey(plain_work_ / work_a_block);
  next_survey_ = 2 * plain_work_;
  if (compass_.has_goals() && !std::exchange(is_directed_, true))
    open_from_start(make_directed_lane(compass_), 0);
}

Lane* Portfolio::next() {
  if (forks_ >= many_forks && plain_work_ >= std::max(next_survey_, 2 * head_start)) survey();
  const auto least = std::ranges::min_element(shares_, {}, &Share::work);
  running_.reset();
  if (least == shares_.end() || least->work >= plain_work_) return nullptr;
  running_ = least - shares_.begin();
  return least->lane.get();
}

bool Portfolio::end_turn(uint64_t work) {
  if (!running_) {
    plain_work_ += work;
    return false;
  }
  Share& share = shares_[*running_];
  Lane& lane = *share.lane;
  share.work += lane.is_productive() ? work / share.portions : work * idle_weight;
  if (lane.size() == 0 && lane.is_complete() && proves_) return true;
  if (std::unique_ptr<Lane> rival = lane.take_rival()) open_from_start(std::move(rival), 0);
  if (lane.size() == 0 || lane.size() > most_states) shares_.erase(shares_.begin() + *running_);
  return false;
}

std::vector<State*> Portfolio::states() const {
  std::vector<State*> all;
  if (last_forked_) all.push_back(last_forked_.get());
  for (const auto& state : first_) all.push_back(state.get());
  for (const Share& share : shares_) std::ranges::copy(share.lane->states(), std::back_inserter(all));
  return all;
}

} // namespace clew
