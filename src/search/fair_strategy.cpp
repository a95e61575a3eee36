// The default strategy. States are grouped by the branch that made them and by their headway, and the group
// that has had the least work goes next. So a branch that is new runs at once, and a loop that forks or runs
// without end gets only its share.
//
// A check that first digests its input and then compares the results shows progress in no branch on the
// input, only in how long the path runs after its last fork. A path with a length not seen before is a
// lead: the states that forked off it, and their children, get half of the work, nearest relatives first.
#include "base/random.h"
#include "search/stage.h"
#include "search/strategy.h"

#include <algorithm>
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
    const unsigned digression = std::bit_width(state->headway.inner_forks / 32);
    const Key key =
        kind == Kind::Hard || kind == Kind::Long
            ? Key{kind, 0, false, 0, 0}
            : Key{kind, fork.address, fork.outcome,
                  kind == Kind::Fresh && digression == 0 ? stage_of(state->headway) : 0, digression};
    const auto [place, is_new] = numbers_.try_emplace(key, groups_.size());
    if (is_new)
      groups_.push_back({kind, kind == Kind::Deferred ? deferred_weight : 1 + std::get<4>(key),
                         kind == Kind::Fresh      ? 0
                         : kind == Kind::Deferred ? deferred_handicap
                                                  : last_work_});
    if (is_in_turn_ && kind == Kind::Fresh && !is_new)
      born_.emplace_back(place->second, std::move(state));
    else
      put(place->second, std::move(state));
  }

  std::unique_ptr<State> take() override {
    is_in_turn_ = true;
    lead_ = !leads_.empty() && (ready_.empty() || lead_balance_ <= 0) ? std::optional(leads_.size() - 1)
                                                                      : std::nullopt;
    if (lead_) return take_from(leads_.back().states, false);
    taken_ = number_of(*ready_.begin());
    // Going deep finishes a check that works through its input; the oldest states keep that from starving
    // them.
    const Kind kind = groups_[taken_].kind;
    return remove(taken_, (kind == Kind::Fresh || kind == Kind::Deferred) && !random_.one_in(4));
  }

  void end_turn(const State& state, uint64_t work) override {
    is_in_turn_ = false;
    charge(work);
    if (state.ending && is_lead(state)) {
      lead_ = leads_.size();
      leads_.emplace_back();
    }
    for (auto& [group, child] : born_) {
      if (lead_ && leads_[*lead_].admitted++ < largest_lead)
        leads_[*lead_].states.push_back(std::move(child));
      else
        put(group, std::move(child));
    }
    born_.clear();
    drop_empty_leads();
  }

  std::unique_ptr<State> spare() override {
    if (!ready_.empty()) {
      // A state near the root has the most work below it.
      const auto depth = [&](size_t number) {
        const Headway& headway = groups_[number].states.front()->headway;
        return headway.forks + headway.inner_forks;
      };
      const auto any = [&] { return number_of(*std::next(ready_.begin(), random_.below(ready_.size()))); };
      return remove(std::min({any(), any(), any()}, [&](size_t a, size_t b) { return depth(a) < depth(b); }),
                    false);
    }
    std::unique_ptr<State> state = take_from(leads_.back().states, true);
    drop_empty_leads();
    return state;
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    const auto append = [&](const auto& holders) {
      for (const auto& holder : holders)
        for (const auto& state : holder.states) all.push_back(state.get());
    };
    append(groups_);
    append(leads_);
    return all;
  }

private:
  enum class Kind : uint8_t { Fresh, Long, Deferred, Hard };
  using Key = std::tuple<Kind, uint64_t, bool, unsigned, unsigned>;
  /// Least work first, and then the group that was made last.
  using Rank = std::pair<uint64_t, size_t>;
  struct Group {
    Kind kind;
    uint64_t weight; ///< of its work
    uint64_t work;
    StateQueue states;
  };
  struct Lead {
    StateQueue states;
    size_t admitted = 0;
  };
  static constexpr uint64_t deferred_weight = 8, deferred_handicap = 1 << 20;
  static constexpr size_t largest_lead = 2000;

  Rank rank_of(size_t number) const { return {groups_[number].work, ~number}; }
  static size_t number_of(Rank rank) { return ~rank.second; }

  void put(size_t number, std::unique_ptr<State> state) {
    if (groups_[number].states.empty()) ready_.insert(rank_of(number));
    groups_[number].states.push_back(std::move(state));
  }

  std::unique_ptr<State> remove(size_t number, bool newest) {
    if (groups_[number].states.size() == 1) ready_.erase(rank_of(number));
    return take_from(groups_[number].states, newest);
  }

  void drop_empty_leads() {
    std::erase_if(leads_, [](const Lead& lead) { return lead.states.empty(); });
  }

  void charge(uint64_t work) {
    if (lead_ || !leads_.empty())
      lead_balance_ += lead_ ? static_cast<int64_t>(work) : -static_cast<int64_t>(work);
    if (lead_) return;
    const bool is_ready = ready_.erase(rank_of(taken_)) != 0;
    last_work_ = groups_[taken_].work += work * groups_[taken_].weight;
    if (is_ready) ready_.insert(rank_of(taken_));
  }

  bool is_lead(const State& ended) {
    constexpr size_t most_lengths = 256;
    std::set<uint64_t>& seen = tails_[{ended.last_fork.address, ended.last_fork.outcome}];
    return seen.size() < most_lengths &&
           seen.insert(ended.instructions - ended.last_fork.instructions).second && seen.size() > 1;
  }

  Random random_;
  std::deque<Group> groups_;
  std::map<Key, size_t> numbers_;
  std::set<Rank> ready_;
  std::deque<Lead> leads_;
  std::map<std::pair<uint64_t, bool>, std::set<uint64_t>>
      tails_;                ///< the lengths that paths ran after each fork
  int64_t lead_balance_ = 0; ///< how much more work leads have had than groups
  uint64_t last_work_ = 0;

  // Of the current turn:
  bool is_in_turn_ = false;
  size_t taken_ = 0;
  std::optional<size_t> lead_;
  std::vector<std::pair<size_t, std::unique_ptr<State>>> born_; ///< with their groups
};

} // namespace

std::unique_ptr<Strategy> make_fair_strategy(uint64_t seed) { return std::make_unique<Fair>(seed); }

} // namespace clew
