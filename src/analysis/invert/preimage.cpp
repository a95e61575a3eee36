// Each store into the output must equal the target, which ends most wrong paths at once. The rest is the
// order of the search, in which a trail costs the input that it takes, less a reward for the output matched.
#include "analysis/invert/preimage.h"

#include "analysis/invert/fields.h"
#include "analysis/invert/walk.h"
#include "solver/path_listing.h"

#include <unordered_set>

namespace clew {
namespace {

/// In bytes of input.
constexpr int64_t reward = 16, never_won_cost = 40, blameless_cost = 64, excess_cost = 40, trailer_cost = 4;
/// What a compared byte adds to the budget. Work that leads to a further byte of a preimage is free.
constexpr uint64_t work_a_byte = 40'000;
constexpr uint32_t pinned_cost = 5;
constexpr uint32_t most_excess = 3, last_stretch = 16, settling_stride = 32, settling_lag = 160;
/// Each ending after the whole target has cost a run of the later stages.
constexpr size_t most_endings = 48, most_rerun_bytes = 20'000;
constexpr size_t longest_trailer = 8;

/// Runs from a boundary to a goal, and learns which sides of forks lead on.
class Descent : public Walk {
protected:
  Descent(Workbench& bench, const Boundary& from, uint64_t patience, uint32_t lag)
      : Walk(bench, from), patience_(patience), lag_(lag) {}

  std::optional<Trail> search(Trail first);
  virtual int64_t cost_of(const Trail& trail) const;
  /// Whether a trail is still worth its turn.
  virtual bool admits(const Trail& /*trail*/) { return true; }
  /// Whether to go on after the trail has ended without a goal.
  virtual bool outlasts(const Trail& /*trail*/) { return true; }
  /// A hash of what is to be matched next.
  virtual uint64_t wanted(const Progress& /*progress*/) const { return 0; }
  /// The running trail's choices have led to a byte of output, right or wrong.
  void credit(uint32_t surcharge);
  /// The running trail has come to match this much.
  void match(uint32_t matched);
  /// The variables' values, with the least length of at least `needed` that the path allows.
  std::string numbers_of(Trail& trail, size_t needed);

  uint32_t goal_size_ = 0; ///< how much is to be matched, if that is known
  uint32_t most_matched_ = 0;
  uint32_t furthest_ = 0; ///< the position at which that was

private:
  struct Record {
    uint32_t tries = 0;
    std::optional<uint32_t> gap; ///< the least input that a byte of output has taken by way of this choice
  };
  static uint64_t key_of(const Trail& trail) {
    return mix(trail.choice, trail.progress.position - trail.progress.mark);
  }

  uint64_t patience_;
  uint32_t lag_;
  uint64_t last_advance_ = 0;
  std::unordered_map<uint64_t, Record> records_;
  std::unordered_set<uint64_t> winners_; ///< choices, each with what it has matched
};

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

/// In a comparison, to read on is to have matched.
class TargetSearch final : public Descent {
public:
  TargetSearch(Workbench& bench, const Boundary& last, uint64_t patience)
      : Descent(bench, last, patience, ~0U) {
    buffer_ = {last.start, last.capacity};
  }

  std::optional<std::string> run(bool frees_result) {
    std::vector<Value> bytes;
    bytes.reserve(buffer_.size);
    for (size_t i = 0; i < buffer_.size; ++i) bytes.push_back(variable(i));
    bench_.watch(this, {buffer_});
    Trail first = begin(bytes, std::nullopt, from_.size);
    if (frees_result) first.state->thread().registers.set(machine_.arch().calls.result, result());
    std::optional<Trail> found = search(std::move(first));
    if (!found) return std::nullopt;
    const PathCondition& path = found->state->path;
    uint32_t needed = found->progress.settled;
    for (const Constraint* constraint : constraints_of(path))
      needed = std::max(needed, reach_of(constraint->term));
    // A stage puts the NUL after a string by itself.
    if (needed != 0 && path.model().evaluate(variable(needed - 1)) == 0) --needed;
    return needed == 0 ? std::nullopt : std::optional(numbers_of(*found, needed));
  }

private:
  void on_load(uint64_t address, unsigned size) override {
    const uint32_t before = running_->position;
    Walk::on_load(address, size);
    if (running_->position == before) return;
    const uint32_t matched = running_->matched + std::min(running_->position - before, size);
    running_->mark = running_->position;
    credit(0);
    if (matched <= most_passes * buffer_.size) match(matched);
  }
  int64_t cost_of(const Trail& trail) const override {
    return Descent::cost_of(trail) - trail.progress.position;
  }

  static constexpr uint64_t most_passes = 3;
};

class PreimageSearch final : public Descent {
public:
  PreimageSearch(Workbench& bench, const Transformation& stage, std::string_view target,
                 const PreimageWishes& wishes, uint64_t patience);

  /// The input starts with `known`. Without a `size`, it may fill the buffer.
  std::optional<std::string> run(std::string_view known, std::optional<size_t> size);
  Preimage failure() const { return {std::nullopt, most_matched_, furthest_ + last_stretch >= buffer_.size}; }

  /// Where the input is to hold the target itself.
  std::optional<size_t> literal_at;
  /// What had been read when the whole target was first written.
  std::optional<std::string> stem;

private:
  void on_load(uint64_t address, unsigned size) override {
    if (!is_complete(*running_) || address >= buffer_.start + running_->position)
      Walk::on_load(address, size);
  }
  Value on_store(uint64_t address, Value value) override;
  int64_t cost_of(const Trail& trail) const override;
  bool admits(const Trail& trail) override;
  bool outlasts(const Trail& trail) override {
    return !is_complete(trail.progress) || ++endings_ < most_endings + most_rerun_bytes / target_.size();
  }
  uint64_t wanted(const Progress& progress) const override {
    return progress.matched < target_.size() ? target_[progress.matched] : 0;
  }
  bool is_complete(const Progress& progress) const { return progress.matched >= goal_size_; }
  bool impose(Value byte, size_t offset);
  void blame(uint32_t least);
  std::string spelt(std::string numbers) const;

  const Transformation& stage_;
  std::string_view target_;
  bool is_frugal_;
  std::vector<uint64_t> spelling_; ///< the byte that each value of a variable stands for; empty if itself
  std::string_view known_;
  size_t endings_ = 0;
  std::unordered_map<uint32_t, uint32_t> best_at_; ///< the most that was matched at each position
  std::unordered_map<uint64_t, uint32_t> visits_;
  std::unordered_map<uint64_t, uint32_t> taken_after_; ///< the whole target was written, for each choice
};

PreimageSearch::PreimageSearch(Workbench& bench, const Transformation& stage, std::string_view target,
                               const PreimageWishes& wishes, uint64_t patience)
    : Descent(bench, stage.input, wishes.is_frugal ? 4 * patience : patience, settling_lag), stage_(stage),
      target_(target), is_frugal_(wishes.is_frugal) {
  goal_size_ = target.size() - stage.rewrites;
  std::bitset<256> banned = wishes.banned;
  if (from_.is_text) banned.set(0);
  if (from_.is_line) banned.set('\n');
  // A condition on every byte would have to be carried along, and a table need not.
  if (banned.none()) return;
  uint64_t substitute = '0';
  while (banned[substitute]) ++substitute;
  for (uint64_t byte = 0; byte < banned.size(); ++byte) spelling_.push_back(banned[byte] ? substitute : byte);
}

std::string PreimageSearch::spelt(std::string numbers) const {
  if (!spelling_.empty())
    for (char& byte : numbers) byte = static_cast<char>(spelling_[static_cast<uint8_t>(byte)]);
  if (literal_at && *literal_at < numbers.size()) numbers.replace(*literal_at, target_.size(), target_);
  return numbers.replace(0, known_.size(), known_);
}

std::optional<std::string> PreimageSearch::run(std::string_view known, std::optional<size_t> size) {
  constexpr size_t most_a_byte = 8, header = 256;
  known_ = known;
  buffer_ = {from_.start,
             size.value_or(std::min(from_.capacity - from_.is_text, most_a_byte * target_.size() + header))};
  std::vector<Value> bytes = values_of(known);
  for (size_t i = known.size(); i < buffer_.size; ++i)
    bytes.push_back(spelling_.empty() ? variable(i) : lookup(spelling_, 8, variable(i)));
  if (literal_at) std::ranges::copy(values_of(target_), bytes.begin() + *literal_at);
  if (from_.is_text) size = buffer_.size;
  bench_.watch(this, {buffer_, {stage_.output, target_.size() + most_excess + 1}});
  Trail first = begin(bytes, size, buffer_.size);
  first.progress.settled = known.size();
  std::optional<Trail> found = search(std::move(first));
  return found ? std::optional(
                     spelt(numbers_of(*found, std::max<size_t>(found->progress.position, known.size()))))
               : std::nullopt;
}

/// A byte that is made of input before `least` does not match. A fork on later input would only meet that
/// again.
void PreimageSearch::blame(uint32_t least) {
  if (least == 0 || is_frugal_) return;
  uint32_t reach = running_->position;
  // A pinned byte may have left a number in the term.
  while (reach > least && !machine_.state().path.domain(variable(reach - 1).term()).is_single()) --reach;
  for (Trail& trail : waiting_)
    if (trail.progress.position > reach && !std::exchange(trail.is_blameless, true))
      trail.cost += blameless_cost;
}

bool PreimageSearch::impose(Value byte, size_t offset) {
  constexpr uint64_t conflicts = 2000;
  PathCondition& path = machine_.state().path;
  const uint8_t number = target_[offset];
  // A byte that branches have pinned, such as padding or an escape, carries no data.
  uint32_t surcharge = 0;
  for (uint32_t at = running_->mark; at < std::min(running_->position, running_->mark + last_stretch); ++at)
    surcharge += path.domain(variable(at).term()).is_single() ? pinned_cost : 0;
  credit(surcharge);
  const std::optional<Fields> fields = equal_by_fields(machine_.solver(), path, byte, number);
  const auto holds = [&](Value condition) {
    return machine_.solver().assume(path, condition, conflicts) == Verdict::Sat;
  };
  if ((!fields || holds(fields->condition)) &&
      ((fields && path.model().evaluate(byte) == number) || holds(eq(byte, number))))
    return true;
  uint32_t reach = !fields && byte.is_symbolic() ? reach_of(byte.term()) : 0;
  if (fields)
    for (const Term source : fields->sources) reach = std::max(reach, reach_of(source));
  blame(reach);
  abandon();
  return false;
}

Value PreimageSearch::on_store(uint64_t address, Value value) {
  if (address + value.width() / 8 <= stage_.output || address > stage_.output + target_.size() + most_excess)
    return value;
  Progress& progress = *running_;
  Value stored;
  for (unsigned i = 0; i < value.width() / 8; ++i) {
    if (is_abandoned_) return value;
    const uint64_t offset = address + i - stage_.output;
    Value byte = extract(value, 8 * i, 8);
    if (offset >= target_.size()) {
      if (offset - target_.size() <= most_excess && byte.is_symbolic())
        progress.excess = std::max<uint32_t>(progress.excess, offset - target_.size() + 1);
      if (progress.excess > most_excess) abandon();
    } else if (stage_.rewrites) {
      // A byte is final once the next one is begun.
      if (const uint64_t last = stage_.output + progress.matched;
          offset == progress.matched + 1 && !byte.is(0) &&
          impose(machine_.memory().read(last, 1), progress.matched)) {
        machine_.memory().write(last, Value(target_[progress.matched], 8));
        match(offset);
      }
    } else if (byte.is_concrete() && (is_complete(progress) ||
                                      (byte.is(0) && (offset != progress.matched || target_[offset] != 0)))) {
      // That is a later stage, or the clearing of a buffer, or a terminator.
    } else if (impose(byte, offset)) {
      byte = Value(target_[offset], 8);
      if (offset >= progress.matched) match(offset + 1);
    }
    stored = i == 0 ? byte : concat(byte, stored);
  }
  if (!stem && !is_abandoned_ && is_complete(progress)) {
    std::string numbers(std::max<size_t>(progress.position, known_.size()), 0);
    for (size_t i = 0; i < numbers.size(); ++i)
      numbers[i] = static_cast<char>(machine_.state().path.model().evaluate(variable(i)));
    stem = spelt(std::move(numbers));
  }
  return stored;
}

int64_t PreimageSearch::cost_of(const Trail& trail) const {
  const Progress& progress = trail.progress;
  const int64_t position = progress.position, matched = progress.matched;
  // All that have read as much take their turns together, so the first to finish has read least.
  if (is_frugal_ && !is_complete(progress))
    return position * static_cast<int64_t>(target_.size() + 1) - matched;
  if (!is_complete(progress)) return Descent::cost_of(trail);
  // The way out of a stage is by code that has not run much.
  const auto taken = taken_after_.find(trail.choice);
  return position +
         trailer_cost * (position - progress.mark + (taken == taken_after_.end() ? 0 : taken->second)) +
         excess_cost * progress.excess - reward * matched;
}

bool PreimageSearch::admits(const Trail& trail) {
  constexpr uint32_t slack = 2, most_visits = 2;
  const Progress& progress = trail.progress;
  if (is_complete(progress) && trail.choice != 0) ++taken_after_[trail.choice];
  if (!is_frugal_ || is_complete(progress)) return true;
  uint32_t& best = best_at_[progress.position];
  best = std::max(best, progress.matched);
  return progress.matched + slack >= best &&
         (trail.choice == 0 ||
          ++visits_[mix(mix(trail.choice, progress.position), progress.matched)] <= most_visits);
}

/// Many formats can store their data as it is. Somewhere in the header is then its size, and the search finds
/// what follows from that.
std::optional<std::string> find_literal(Workbench& bench, const Transformation& stage,
                                        std::string_view target) {
  constexpr size_t longest_header = 32;
  constexpr uint64_t patience = 1'500'000;
  const std::string& header = stage.literal_header;
  const size_t least = header.size() + target.size(),
               most = std::min(least + longest_trailer, stage.input.capacity - stage.input.is_text);
  std::optional<std::string> found;
  // Returns whether the target is written.
  const auto attempt = [&](const std::string& known) {
    for (size_t size = least; size <= most && !found; ++size) {
      PreimageSearch search(bench, stage, target, {}, patience);
      search.literal_at = header.size();
      found = search.run(std::string_view(known).substr(0, header.size()), size);
      if (!search.stem) return false;
    }
    return least <= most;
  };
  const char low = static_cast<char>(target.size()), high = static_cast<char>(target.size() >> 8);
  for (size_t place = 0; place < header.size() && header.size() <= longest_header && !found; ++place)
    for (const std::string& field : {std::string{low, high}, std::string{high, low}}) {
      const std::string known = header.substr(0, place) + field;
      if (!attempt(known) || place == 0) continue;
      // The byte before a size often has flags, such as that no block follows.
      for (unsigned bit = 0; bit < 8; ++bit) {
        std::string flagged = known;
        flagged[place - 1] ^= static_cast<char>(1 << bit);
        attempt(flagged);
      }
    }
  return found;
}

} // namespace

std::optional<std::string> find_target(Workbench& bench, const Boundary& last, uint64_t patience) {
  std::optional<std::string> target = TargetSearch(bench, last, patience).run(false);
  // The library may have rejected the sample, for its checksum say. It need only accept the preimage.
  if (!target && last.follows_call) target = TargetSearch(bench, last, patience).run(true);
  return target;
}

Preimage find_preimage(Workbench& bench, const Transformation& stage, std::string_view target,
                       const PreimageWishes& wishes, uint64_t patience) {
  if (!wishes.is_frugal && wishes.banned.none())
    if (std::optional<std::string> bytes = find_literal(bench, stage, target)) return {std::move(bytes)};
  Preimage result;
  std::optional<std::string> stem;
  {
    PreimageSearch search(bench, stage, target, wishes, patience);
    if (std::optional<std::string> bytes = search.run("", std::nullopt)) return {std::move(bytes)};
    result = search.failure();
    stem = std::move(search.stem);
  }
  // The stage may have settled on its length before it began. Now it is known about how long the input is.
  constexpr size_t open_end = 12;
  for (size_t more = 0; stem && more <= longest_trailer + 1 && !result.bytes; ++more) {
    const size_t size = more <= longest_trailer ? stem->size() + more : stem->size() - 1;
    if (size + stage.input.is_text > stage.input.capacity) continue;
    result.bytes =
        PreimageSearch(bench, stage, target, wishes, patience / 4)
            .run(std::string_view(*stem).substr(0, stem->size() - std::min(stem->size(), open_end)), size);
  }
  return result;
}

} // namespace clew
