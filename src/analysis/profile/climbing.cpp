#include "analysis/profile/climbing.h"

#include "analysis/profile/region.h"
#include "base/random.h"

#include <set>

namespace clew::profiling {
namespace {

class Climbing final : public Strategy {
public:
  Climbing(Metric metric, uint64_t seed) : metric_(metric), random_(seed) {}

  void add(std::unique_ptr<State> state, bool has_run) override {
    if (!has_run) return unranked_.push_back(std::move(state));
    // A path that may never end must not keep the others waiting.
    constexpr unsigned most_turns = 16;
    if (state->unchecked.is(1) && ++turns_ < most_turns) return void(running_ = std::move(state));
    unranked_.push_back(std::move(state));
  }

  void end_turn(const State& state, uint64_t /*work*/) override {
    const Account* const account = state.components.find<Account>();
    rank_ = account ? Rank(account->costs[metric_], account->costs[Event::Ir]) : Rank();
  }

  std::unique_ptr<State> take() override {
    if (running_) return std::move(running_);
    turns_ = 0;
    rank_forks();
    // Some turns go to the best case, and some to any path, which leads away from a local peak.
    const uint64_t choice = random_.below(8);
    return remove(choice < 5 ? by_rank_.rbegin()->second : choice == 5 ? by_rank_.begin()->second : any());
  }

  std::unique_ptr<State> spare() override {
    rank_forks();
    return waiting_.empty() ? std::move(running_) : remove(any());
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    if (running_) all.push_back(running_.get());
    for (const std::unique_ptr<State>& state : unranked_) all.push_back(state.get());
    for (const auto& [lot, entry] : waiting_) all.push_back(entry.second.get());
    return all;
  }

private:
  using Rank = std::pair<uint64_t, uint64_t>;

  void rank_forks() {
    for (std::unique_ptr<State>& state : std::exchange(unranked_, {})) {
      uint64_t lot = random_.next();
      while (waiting_.contains(lot)) ++lot;
      waiting_[lot] = {rank_, std::move(state)};
      by_rank_.emplace(rank_, lot);
    }
  }

  uint64_t any() {
    const auto found = waiting_.lower_bound(random_.next());
    return (found == waiting_.end() ? waiting_.begin() : found)->first;
  }

  std::unique_ptr<State> remove(uint64_t lot) {
    auto entry = std::move(waiting_.extract(lot).mapped());
    by_rank_.erase({entry.first, lot});
    return std::move(entry.second);
  }

  Metric metric_;
  Random random_;
  std::unique_ptr<State> running_;
  unsigned turns_ = 0;
  Rank rank_;                                                           ///< of the path that has run last
  std::vector<std::unique_ptr<State>> unranked_;                        ///< its forks
  std::map<uint64_t, std::pair<Rank, std::unique_ptr<State>>> waiting_; ///< by a random lot
  std::set<std::pair<Rank, uint64_t>> by_rank_;
};

} // namespace

std::unique_ptr<Strategy> make_climbing_strategy(Metric metric, uint64_t seed) {
  return std::make_unique<Climbing>(metric, seed);
}

} // namespace clew::profiling
