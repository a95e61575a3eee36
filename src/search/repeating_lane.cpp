// A parser forks on the length of each field, and checks their values afterwards. The lengths multiply, but
// padding makes it enough to try one length for all. So this lane expects each fork to go as it did after the
// most similar stretch of the same path, and follows first the paths with the fewest surprises.
#include "search/lane.h"

#include <map>

namespace clew {
namespace {

struct Decision {
  uint32_t site : 31;
  uint32_t outcome : 1;
  bool operator==(const Decision&) const = default;
};

struct Past {
  std::vector<Decision> decisions;
  unsigned surprises = 0;

  /// Nothing if the path has not forked there before.
  std::optional<bool> expected_at(uint32_t site) const {
    constexpr size_t longest_match = 100;
    std::optional<bool> expected;
    for (size_t at = 0, best = 0; at < decisions.size() && best < longest_match; ++at) {
      if (decisions[at].site != site) continue;
      size_t match = 0;
      while (match < at && decisions[at - 1 - match] == decisions.end()[-1 - match]) ++match;
      if (!expected || match > best) expected = decisions[at].outcome, best = match;
    }
    return expected;
  }

  void add(Decision decision, std::optional<bool> expected) {
    decisions.push_back(decision);
    surprises += expected && *expected != decision.outcome;
  }
};

class Repeating final : public Lane {
public:
  std::unique_ptr<State> take() override {
    if (queue_.empty()) return nullptr;
    Entry entry = std::move(queue_.extract(queue_.begin()).mapped());
    past_ = std::move(entry.past);
    level_ = past_.surprises;
    taken_ = entry.state.get();
    ++turns_;
    return std::move(entry.state);
  }

  /// The forks come in their order, and before the state that made them.
  void add(std::unique_ptr<State> state, Machine& /*machine*/) override {
    constexpr size_t most_decisions = 1000, most_states = 5000;
    constexpr uint64_t long_run = 100'000;
    const ForkPoint& fork = state->last_fork;
    Past past = past_;
    if (state.get() == taken_) {
      past.surprises += state->postponements + (state->instructions - fork.instructions > long_run);
    } else if (taken_) {
      const uint32_t site = mix(fork.address, fork.deferred) >> 33;
      std::optional<bool> expected = past_.expected_at(site);
      if (!expected && fork.deferred) expected = !fork.outcome;
      past.add({site, fork.outcome}, expected);
      past_.add({site, !fork.outcome}, expected);
    }
    if (past.decisions.size() > most_decisions) return;
    // A path goes on at once until it is surprised. Then the earliest surprise, as the shortest field, is
    // next.
    ++arrivals_;
    const Rank rank{past.surprises, past.surprises == level_ ? -arrivals_ : arrivals_};
    queue_.emplace(rank, Entry{std::move(state), std::move(past)});
    if (queue_.size() > most_states) queue_.erase(std::prev(queue_.end()));
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    all.reserve(queue_.size());
    for (const auto& [rank, entry] : queue_) all.push_back(entry.state.get());
    return all;
  }
  size_t size() const override { return queue_.size(); }
  bool halts() const override { return false; }
  bool is_productive() const override {
    constexpr uint64_t patience = 10'000;
    return turns_ < patience;
  }

private:
  struct Entry {
    std::unique_ptr<State> state;
    Past past;
  };
  using Rank = std::pair<unsigned, int64_t>;

  std::map<Rank, Entry> queue_;
  const State* taken_ = nullptr;
  Past past_;          ///< of that state, up to its last fork
  unsigned level_ = 0; ///< its surprises when it was taken
  int64_t arrivals_ = 0;
  uint64_t turns_ = 0;
};

} // namespace

std::unique_ptr<Lane> make_repeating_lane() { return std::make_unique<Repeating>(); }

} // namespace clew
