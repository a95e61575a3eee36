#include "search/portfolio.h"

#include <algorithm>

namespace clew {
namespace {

/// Most searches are over before the lanes start, and so pay nothing for them.
constexpr uint64_t head_start = 1'000'000;
constexpr uint64_t idle_weight = 8;
constexpr size_t most_states = 20'000;

} // namespace

Portfolio::Portfolio(States first, Machine& machine, bool has_other_workers)
    : first_(std::move(first)), machine_(machine), plain_weight_(has_other_workers ? 3 : 1) {
  shares_.push_back({make_merging_lane(), head_start});
  shares_.push_back({make_novelty_lane(), 2 * head_start});
}

Lane* Portfolio::next() {
  const auto least = std::ranges::min_element(shares_, {}, &Share::work);
  running_ = least != shares_.end() && least->work < plain_work_ ? &*least : nullptr;
  if (!running_) return nullptr;
  if (!std::exchange(running_->has_started, true))
    for (const auto& state : first_) {
      auto copy = std::make_unique<State>(*state);
      copy->components.edit<Halt>();
      running_->lane->add(std::move(copy), machine_);
    }
  return running_->lane.get();
}

bool Portfolio::end_turn(uint64_t work) {
  if (!running_) {
    plain_work_ += work * (plain_work_ < head_start ? 1 : plain_weight_);
    return false;
  }
  Lane& lane = *running_->lane;
  running_->work += work * (lane.is_productive() ? 1 : idle_weight);
  if (lane.size() == 0 && lane.is_complete()) return true;
  Share rival{lane.take_rival(), plain_work_};
  if (lane.size() == 0 || lane.size() > most_states)
    shares_.erase(shares_.begin() + (running_ - shares_.data()));
  if (rival.lane) shares_.push_back(std::move(rival));
  return false;
}

std::vector<State*> Portfolio::states() const {
  std::vector<State*> all;
  all.reserve(first_.size());
  for (const auto& state : first_) all.push_back(state.get());
  for (const Share& share : shares_) std::ranges::copy(share.lane->states(), std::back_inserter(all));
  return all;
}

} // namespace clew
