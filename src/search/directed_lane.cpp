// Follows the side of a fork that is nearest to a goal, and never one that seems to lead to none. A place
// counts as one branch further each time that its turns double, so a loop near the goal cannot hold the lane.
#include "search/compass.h"
#include "search/lane.h"
#include "search/strategy.h"

namespace clew {
namespace {

class Directed final : public Lane {
public:
  explicit Directed(const Compass& compass) : compass_(compass) {}

  std::unique_ptr<State> take() override {
    if (ready_.empty()) return nullptr;
    const Place place = ready_.extract(ready_.begin()).value().second;
    Group& group = groups_[place];
    ++turns_since_nearer_;
    --size_;
    // The newest goes deep, and the oldest keeps that from starving the others.
    std::unique_ptr<State> state = take_from(group.states, ++group.turns % 4 != 0);
    if (!group.states.empty()) enlist(place);
    return state;
  }

  void add(std::unique_ptr<State> state, Machine& /*machine*/) override {
    const uint32_t distance = compass_.distance(*state);
    if (distance == Compass::astray) return;
    if (distance < nearest_ && state->unchecked.is(1)) {
      nearest_ = distance;
      turns_since_nearer_ = 0;
    }
    constexpr uint32_t setback = 6;
    const Place place{distance + setback * (state->postponements + state->last_fork.deferred),
                      state->thread().pc};
    StateQueue& waiting = groups_[place].states;
    if (waiting.empty()) enlist(place);
    waiting.push_back(std::move(state));
    ++size_;
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    for (const auto& [place, group] : groups_)
      for (const auto& state : group.states) all.push_back(state.get());
    return all;
  }
  size_t size() const override { return size_; }
  bool halts() const override { return false; }
  bool is_productive() const override {
    constexpr uint64_t patience = 1000;
    return turns_since_nearer_ < patience;
  }

private:
  using Place = std::pair<uint32_t, uint64_t>; ///< a distance and a pc
  struct Group {
    StateQueue states;
    uint64_t turns = 0;
  };

  void enlist(Place place) { ready_.emplace(place.first + std::bit_width(groups_[place].turns), place); }

  const Compass& compass_;
  std::map<Place, Group> groups_;
  std::set<std::pair<uint32_t, Place>> ready_;
  size_t size_ = 0;
  uint32_t nearest_ = Compass::astray;
  uint64_t turns_since_nearer_ = 0;
};

} // namespace

std::unique_ptr<Lane> make_directed_lane(const Compass& compass) {
  return std::make_unique<Directed>(compass);
}

} // namespace clew
