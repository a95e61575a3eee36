// Follows the side of a fork that is nearest to a goal, and never one that seems to lead to none. A place
// counts as one branch further each time that its turns double, so a loop near the goal cannot hold the lane.
//
// A program with several stages may seem as near to the goal in each. So a function is another place for each
// chain of callers, and every other turn goes by how lately that chain has turned up instead.
#include "search/compass.h"
#include "search/lane.h"
#include "search/stage.h"
#include "search/strategy.h"

#include <bit>
#include <map>
#include <set>

namespace clew {
namespace {

class Directed final : public Lane {
public:
  explicit Directed(const Compass& compass) : compass_(compass) {}

  std::unique_ptr<State> take() override {
    if (size_ == 0) return nullptr;
    const Place place = (++turns_ % 2 != 0 ? nearest_first_ : latest_first_).begin()->second;
    Group& group = groups_[place];
    nearest_first_.erase(rank(place.distance, place));
    latest_first_.erase(rank(-place.context, place));
    // A loop that is entered again and again would never come to its later rounds.
    Stage& stage = std::ranges::min_element(group.stages, {}, [](const auto& entry) {
                     return std::pair(entry.second.states.empty(), entry.second.turns);
                   })->second;
    // The newest goes deep, and the oldest keeps that from starving the others.
    std::unique_ptr<State> state = take_from(stage.states, ++stage.turns % 4 != 0);
    ++group.turns;
    --size_;
    if (--group.waiting != 0) enlist(place);
    return state;
  }

  void add(std::unique_ptr<State> state, Machine& /*machine*/) override {
    const uint32_t distance = compass_.distance(*state);
    if (distance == Compass::astray) return;
    if (distance < nearest_ && state->unchecked.is(1)) {
      nearest_ = distance;
      last_news_ = turns_;
    }
    constexpr uint32_t setback = 6;
    const int64_t delay = setback * (state->postponements + state->last_fork.deferred);
    const Place place{distance + delay, context_of(*state) - delay, state->thread().pc};
    Group& group = groups_[place];
    if (group.waiting++ == 0) enlist(place);
    StateQueue& waiting = group.stages[stage_of(state->headway)].states;
    waiting.push_back(std::move(state));
    ++size_;
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    for (const auto& [place, group] : groups_)
      for (const auto& [number, stage] : group.stages)
        for (const auto& state : stage.states) all.push_back(state.get());
    return all;
  }
  size_t size() const override { return size_; }
  bool halts() const override { return false; }
  bool is_productive() const override {
    constexpr uint64_t patience = 2000;
    return turns_ - last_news_ < patience;
  }

private:
  struct Place {
    int64_t distance, context;
    uint64_t pc;
    auto operator<=>(const Place&) const = default;
  };
  struct Stage {
    StateQueue states;
    uint64_t turns = 0;
  };
  struct Group {
    std::map<unsigned, Stage, std::greater<>> stages;
    uint64_t turns = 0;
    size_t waiting = 0;
  };
  using Rank = std::pair<int64_t, Place>;

  /// Chains of callers count from 1 as they turn up. Recursion has no end of them, so the rest are all 0.
  int64_t context_of(const State& state) {
    constexpr size_t most_contexts = 256;
    const uint64_t callers = compass_.callers(state);
    if (const auto known = contexts_.find(callers); known != contexts_.end()) return known->second;
    if (contexts_.size() == most_contexts) return 0;
    last_news_ = turns_;
    return contexts_.emplace(callers, contexts_.size() + 1).first->second;
  }

  Rank rank(int64_t base, Place place) {
    return {base + static_cast<int64_t>(std::bit_width(groups_[place].turns)), place};
  }
  void enlist(Place place) {
    nearest_first_.insert(rank(place.distance, place));
    latest_first_.insert(rank(-place.context, place));
  }

  const Compass& compass_;
  std::map<Place, Group> groups_;
  std::set<Rank> nearest_first_, latest_first_; ///< of the places where states wait
  std::map<uint64_t, int64_t> contexts_;
  size_t size_ = 0;
  uint32_t nearest_ = Compass::astray;
  uint64_t turns_ = 0, last_news_ = 0;
};

} // namespace

std::unique_ptr<Lane> make_directed_lane(const Compass& compass) {
  return std::make_unique<Directed>(compass);
}

} // namespace clew
