// Firmware has no bound on its input. It asks its devices again and again whether they are ready, and serves
// one command after the other. A path that repeats itself so is mostly like one that does not, and so are all
// its descendants. They are kept in tiers of their own, which get less of the work.
#include "cpu/bus.h"
#include "search/strategy.h"

#include <algorithm>

namespace clew {
namespace {

class Tiered final : public Strategy {
public:
  Tiered(StrategyKind kind, uint64_t seed) {
    for (Tier& tier : tiers_) tier.strategy = make_strategy(kind, seed);
  }

  void add(std::unique_ptr<State> state, bool has_run) override {
    const size_t number = tier_of(*state);
    const bool keeps = keeps_turn(*state);
    Tier& tier = tiers_[number];
    // A tier that has been empty has no claim to the work that it missed.
    if (tier.waiting++ == 0 && number != taken_) tier.work = std::max(tier.work, tiers_[taken_].work);
    tier.strategy->add(std::move(state), has_run && keeps);
    ++added_;
  }

  std::unique_ptr<State> take() override {
    taken_ = std::ranges::min_element(
                 tiers_, {}, [](const Tier& tier) { return std::pair(tier.waiting == 0, tier.work); }) -
             tiers_.begin();
    --tiers_[taken_].waiting;
    added_ = 0;
    return tiers_[taken_].strategy->take();
  }

  bool keeps_turn(const State& state) const override {
    // A path that runs on just reads more and more.
    constexpr size_t forks_a_turn = 16;
    return tier_of(state) == taken_ && added_ < forks_a_turn;
  }

  void end_turn(const State& state, uint64_t work) override {
    // A retry leaves a sixteenth of the share, and a round a half.
    tiers_[taken_].work += work << (taken_ / levels * 4 + taken_ % levels);
    tiers_[taken_].strategy->end_turn(state, work);
  }

  std::unique_ptr<State> spare() override {
    Tier& last =
        *std::find_if(tiers_.rbegin(), tiers_.rend(), [](const Tier& tier) { return tier.waiting != 0; });
    --last.waiting;
    return last.strategy->spare();
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    for (const Tier& tier : tiers_) std::ranges::copy(tier.strategy->states(), std::back_inserter(all));
    return all;
  }

private:
  struct Tier {
    std::unique_ptr<Strategy> strategy;
    size_t waiting = 0;
    uint64_t work = 0;
  };

  size_t tier_of(const State& state) const {
    const Repeats* repeats = state.components.find<Repeats>();
    return repeats ? std::min(repeats->retries, levels - 1) * levels + std::min(repeats->rounds, levels - 1)
                   : 0;
  }

  static constexpr uint64_t levels = 3;
  std::array<Tier, levels * levels> tiers_;
  size_t taken_ = 0;
  size_t added_ = 0; ///< in this turn
};

} // namespace

std::unique_ptr<Strategy> make_tiered_strategy(StrategyKind kind, uint64_t seed) {
  return std::make_unique<Tiered>(kind, seed);
}

} // namespace clew
