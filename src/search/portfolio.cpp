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

Portfolio::Portfolio(Machine& machine, bool has_other_workers)
    : machine_(machine), portions_(has_other_workers ? 4 : 1) {}

void Portfolio::open_from_start(std::unique_ptr<Lane> lane, uint64_t delay) {
  for (const auto& state : first_) {
    auto copy = std::make_unique<State>(*state);
    copy->components.edit<Halt>();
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
  open_from_start(make_merging_lane(), head_start);
  open_from_start(make_novelty_lane(), 2 * head_start);
}

Lane* Portfolio::next() {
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
  if (lane.size() == 0 && lane.is_complete()) return true;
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
