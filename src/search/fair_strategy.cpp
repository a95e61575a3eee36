// The default strategy. States are grouped by the branch that made them, and the group that has had the
// least work goes next. So a branch that is new runs at once, and a loop that forks or runs without end
// gets only its share.
#include "base/random.h"
#include "search/strategy.h"

#include <map>
#include <set>

namespace clew {
namespace {

class Fair final : public Strategy {
public:
  explicit Fair(uint64_t seed) : random_(seed) {}

  void add(std::unique_ptr<State> state, bool has_run) override {
    const ForkPoint& fork = state->last_fork;
    const Kind kind = state->postponements > 0 ? Kind::Hard
                      : fork.deferred          ? Kind::Deferred
                      : has_run                ? Kind::Long
                                               : Kind::Fresh;
    const Key key = kind == Kind::Hard ? Key{kind, 0, false} : Key{kind, fork.address, fork.outcome};
    const auto [place, is_new] = numbers_.try_emplace(key, groups_.size());
    if (is_new)
      groups_.push_back({kind, kind == Kind::Fresh      ? 0
                               : kind == Kind::Deferred ? deferred_handicap
                                                        : last_work()});
    Group& group = groups_[place->second];
    if (group.states.empty()) ready_.insert(rank_of(place->second));
    group.states.push_back(std::move(state));
  }

  std::unique_ptr<State> take() override {
    taken_ = number_of(*ready_.begin());
    // Going deep finishes a check that works through its input; the oldest states keep that from starving
    // them.
    const Kind kind = groups_[taken_].kind;
    return remove(taken_, (kind == Kind::Fresh || kind == Kind::Deferred) && !random_.one_in(4));
  }

  void charge(uint64_t work) override {
    const bool is_ready = ready_.erase(rank_of(taken_)) != 0;
    groups_[taken_].work += groups_[taken_].kind == Kind::Deferred ? work * deferred_weight : work;
    if (is_ready) ready_.insert(rank_of(taken_));
  }

  std::unique_ptr<State> spare() override {
    return remove(number_of(*std::next(ready_.begin(), random_.below(ready_.size()))), false);
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    for (const Group& group : groups_)
      for (const auto& state : group.states) all.push_back(state.get());
    return all;
  }

private:
  enum class Kind : uint8_t { Fresh, Long, Deferred, Hard };
  using Key = std::tuple<Kind, uint64_t, bool>;
  /// Least work first, and then the group that was made last.
  using Rank = std::pair<uint64_t, size_t>;
  struct Group {
    Kind kind;
    uint64_t work;
    StateQueue states;
  };
  static constexpr uint64_t deferred_weight = 8, deferred_handicap = 1 << 20;

  Rank rank_of(size_t number) const { return {groups_[number].work, ~number}; }
  static size_t number_of(Rank rank) { return ~rank.second; }
  uint64_t last_work() const { return groups_.empty() ? 0 : groups_[taken_].work; }

  std::unique_ptr<State> remove(size_t number, bool newest) {
    if (groups_[number].states.size() == 1) ready_.erase(rank_of(number));
    return take_from(groups_[number].states, newest);
  }

  Random random_;
  std::deque<Group> groups_;
  std::map<Key, size_t> numbers_;
  std::set<Rank> ready_;
  size_t taken_ = 0;
};

} // namespace

std::unique_ptr<Strategy> make_fair_strategy(uint64_t seed) { return std::make_unique<Fair>(seed); }

} // namespace clew
