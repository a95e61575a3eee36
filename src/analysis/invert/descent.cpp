#include "analysis/invert/descent.h"

namespace clew {
namespace {

constexpr int64_t never_won_cost = 40; ///< in bytes of input
/// What a compared byte adds to the budget. Work that leads to a further byte of a preimage is free.
constexpr uint64_t work_a_byte = 40'000;
constexpr uint32_t settling_stride = 32;

} // namespace

int64_t Descent::cost_of(const Trail& trail) const {
  constexpr uint32_t free_tries = 2, most_tries = 100;
  const Progress& progress = trail.progress;
  const int64_t cost = progress.position - reward * progress.matched;
  const auto found = trail.choice == 0 ? records_.end() : records_.find(key_of(trail));
  if (found == records_.end()) return cost;
  const auto [tries, gap] = found->second;
  if (gap) return cost + progress.mark + *gap - progress.position;
  return tries < free_tries ? cost : cost + never_won_cost + std::min(tries, most_tries) / 4;
}

void Descent::credit(uint32_t surcharge) {
  const uint32_t gap = running_->position - running_->mark + surcharge;
  for (const uint64_t choice : running_->choices) {
    std::optional<uint32_t>& least = records_[choice].gap;
    least = std::min(least.value_or(gap), gap);
  }
}

void Descent::match(uint32_t matched) {
  Progress& progress = *running_;
  for (const uint64_t choice : progress.choices) winners_.insert(mix(choice, wanted(progress)));
  progress.choices.clear();
  progress.mark = progress.position;
  progress.matched = matched;
  if (matched <= most_matched_) return;
  bench_.grant(goal_size_ != 0 ? bench_.work() - last_advance_ : work_a_byte * (matched - most_matched_));
  most_matched_ = matched;
  furthest_ = progress.position;
  last_advance_ = bench_.work();
}

std::optional<Walk::Trail> Descent::search(Trail first) {
  last_advance_ = bench_.work();
  add(std::move(first));
  // After the last match, the later stages have yet to run.
  constexpr uint64_t sequel_work_a_byte = 4000;
  while (!waiting_.empty() && !bench_.is_spent() &&
         bench_.work() - last_advance_ <
             patience_ + sequel_work_a_byte * most_matched_ * (most_matched_ >= goal_size_)) {
    Trail trail = take();
    if (!admits(trail)) continue;
    if (trail.choice != 0) {
      ++records_[key_of(trail)].tries;
      trail.progress.choices.push_back(key_of(trail));
    }
    if (Progress& progress = trail.progress;
        trail.state->unchecked.is(1) && progress.matched >= progress.next_settling) {
      progress.next_settling = progress.matched + settling_stride;
      settle(trail, lag_);
    }
    std::vector<Trail> next = advance(trail);
    if (trail.state && bench_.is_at_goal()) return trail;
    if (trail.state && !outlasts(trail)) break;
    std::stable_partition(next.begin(), next.end(), [&](const Trail& onward) {
      return !winners_.contains(mix(key_of(onward), wanted(onward.progress)));
    });
    for (Trail& onward : next) {
      onward.cost = cost_of(onward);
      add(std::move(onward));
    }
  }
  return std::nullopt;
}

std::string Descent::numbers_of(Trail& trail, size_t needed) {
  PathCondition& path = trail.state->path;
  constexpr uint64_t conflicts = 2000;
  machine_.solver().assume(path, ule(Value(needed, 32), length()), conflicts);
  std::string bytes(std::min(machine_.solver().minimize(path, length(), conflicts), buffer_.size), 0);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(path.model().evaluate(variable(i)));
  return bytes;
}

} // namespace clew
