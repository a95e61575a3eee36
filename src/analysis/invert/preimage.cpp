// Each store into the output must equal the target, which ends most wrong paths at once. The rest is the
// order of the search.
#include "analysis/invert/preimage.h"

#include "analysis/invert/descent.h"
#include "analysis/invert/fields.h"

namespace clew {
namespace {

/// In bytes of input.
constexpr int64_t blameless_cost = 64, excess_cost = 40, trailer_cost = 4;
constexpr uint32_t pinned_cost = 5;
constexpr uint32_t most_excess = 3, last_stretch = 16, settling_lag = 160;
/// Each ending after the whole target has cost a run of the later stages.
constexpr size_t most_endings = 48, most_rerun_bytes = 20'000;
constexpr size_t longest_trailer = 8;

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
