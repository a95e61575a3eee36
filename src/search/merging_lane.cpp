// Merges paths that are about to ask the same question. Two states before one branch with one condition are
// in the same round of the same loop on the same input, whatever the compiler has made of the code between,
// and whichever functions it calls. So no graph of the code is needed. The state that has seen least of the
// input goes first, which lets the others wait for it.
#include "base/random.h"
#include "cpu/merging.h"
#include "search/compass.h"
#include "search/loop_summary.h"
#include "search/search.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace clew {
namespace {

class Merging final : public Lane {
public:
  /// A wary one keeps states apart whose local numbers differ, so that addresses stay concrete and queries
  /// easy. It takes no summary that leaves inputs out.
  Merging(const Compass& compass, Analysis* analysis, bool is_wary)
      : compass_(compass), analysis_(analysis), is_wary_(is_wary) {}

  std::unique_ptr<State> take() override {
    if (queue_.empty()) return nullptr;
    Entry entry = std::move(queue_.extract(queue_.begin()).mapped());
    for (auto [place, end] = meetings_.equal_range(entry.question); place != end; ++place)
      if (place->second.second == entry.state.get()) {
        meetings_.erase(place);
        break;
      }
    taken_ = std::move(entry.progress);
    ++turns_since_merge_;
    return std::move(entry.state);
  }

  Pause run(State& state, const std::function<Pause()>& go) override {
    const Pause pause = go();
    has_misjudged_ = has_misjudged_ || state.components.find<Halt>()->needs_own_path;
    return pause;
  }

  void add(std::unique_ptr<State> state, Machine& machine) override {
    is_hurt_ = is_hurt_ ||
               (has_merged_ && (state->components.find<Halt>()->has_scattered || state->postponements > 0));
    Entry entry{std::move(state), taken_};
    if (const Value condition = awaited(*entry.state); condition.is_symbolic()) {
      machine.enter(*entry.state);
      const bool is_back = entry.progress.branches == std::vector{machine.pc()};
      advance(entry.progress, machine.pc(), condition);
      if (is_back && entry.progress.round > 1 && summarise(*entry.state, machine)) return;
      machine.enter(*entry.state);
      entry.question = question_of(machine, condition);
      if (join(entry, machine)) return;
    }
    const State& added = *entry.state;
    const bool lags = added.postponements > 0 || (added.last_fork.deferred && !added.unchecked.is(1)) ||
                      (entry.question != 0 && compass_.distance(added) == Compass::astray);
    const Rank rank{lags ? 1 + added.postponements : 0, entry.progress.reach, entry.progress.round,
                    added.instructions, arrivals_++};
    if (entry.question != 0) meetings_.emplace(entry.question, std::pair(rank, &added));
    queue_.emplace(rank, std::move(entry));
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    all.reserve(queue_.size());
    for (const auto& [rank, entry] : queue_) all.push_back(entry.state.get());
    return all;
  }
  size_t size() const override { return queue_.size(); }
  bool is_productive() const override {
    constexpr uint64_t patience = 2000;
    return turns_since_merge_ < patience;
  }
  bool is_complete() const override { return is_complete_ && !has_misjudged_; }
  std::unique_ptr<Lane> take_rival() override {
    return (is_hurt_ || !is_complete_) && !is_wary_ && !std::exchange(has_rival_, true)
               ? std::make_unique<Merging>(compass_, analysis_, true)
               : nullptr;
  }

private:
  struct Progress {
    uint32_t reach = 0;             ///< the furthest byte of input that a branch has tested
    uint32_t round = 0;             ///< how often it has come back to a branch since then
    std::vector<uint64_t> branches; ///< of this round
  };
  struct Entry {
    std::unique_ptr<State> state;
    Progress progress;
    uint64_t question = 0; ///< a hash, or 0 if the state has not halted
  };
  using Rank = std::tuple<unsigned, uint32_t, uint32_t, uint64_t, uint64_t>;

  static void advance(Progress& progress, uint64_t branch, Value condition) {
    // The bytes of an input are numbered in the low half of their ids.
    const Term byte = condition.term()->sole_variable;
    if (const auto offset = static_cast<uint32_t>(byte && byte->width() == 8 ? byte->variable : 0);
        offset > progress.reach) {
      progress = {offset};
    } else if (std::ranges::count(progress.branches, branch) != 0) {
      ++progress.round;
      progress.branches.clear();
    }
    progress.branches.push_back(branch);
  }

  uint64_t question_of(Machine& machine, Value condition) const {
    const Value top = machine.registers().get(machine.arch().stack_pointer);
    uint64_t hash = mix(mix(machine.pc(), top.is_concrete() ? top.number() : 0), condition.term()->hash);
    if (is_wary_)
      for_each_local(machine, [&](uint64_t cell, uint64_t number) { hash = mix(mix(hash, cell), number); });
    return hash | 1;
  }

  /// Puts a summary of the loop in the state's place.
  bool summarise(const State& state, Machine& machine) {
    constexpr unsigned most_failures = 2;
    unsigned& failures = failures_[state.thread().pc];
    std::optional<LoopSummary> summary =
        failures < most_failures ? summarise_loop(state, machine) : std::nullopt;
    if (!summary || (is_wary_ && !summary->is_complete)) return ++failures, false;
    is_complete_ = is_complete_ && summary->is_complete;
    turns_since_merge_ = 0;
    for (auto& leaving : summary->states) add(std::move(leaving), machine);
    return true;
  }

  /// Merges the entry into one that waits with the same question.
  bool join(Entry& entry, Machine& machine) {
    constexpr unsigned most_tries = 4;
    auto [place, end] = meetings_.equal_range(entry.question);
    for (unsigned tries = 0; place != end && tries < most_tries; ++place, ++tries) {
      Entry& host = queue_.at(place->second.first);
      if (differ_in_code_pointers(*entry.state, *host.state, machine.arch())) continue;
      // The newcomer's own conditions are fewer than those of a host that stands for many.
      std::unique_ptr<State> both = merged(*entry.state, *host.state, machine.solver());
      if (!both) continue;
      if (analysis_) analysis_->on_merge(machine, *both);
      place->second.second = both.get();
      host.state = std::move(both);
      has_merged_ = true;
      turns_since_merge_ = 0;
      return true;
    }
    return false;
  }

  const Compass& compass_;
  Analysis* analysis_; ///< that is told of merges, if any
  bool is_wary_;
  std::map<Rank, Entry> queue_;
  std::unordered_multimap<uint64_t, std::pair<Rank, const State*>> meetings_;
  Progress taken_;
  uint64_t arrivals_ = 0, turns_since_merge_ = 0;
  bool has_merged_ = false, is_hurt_ = false, has_rival_ = false, is_complete_ = true, has_misjudged_ = false;
  std::unordered_map<uint64_t, unsigned> failures_; ///< to summarise the loop of each branch
};

} // namespace

std::unique_ptr<Lane> make_merging_lane(const Compass& compass, Analysis* told) {
  return std::make_unique<Merging>(compass, told, false);
}

} // namespace clew
