#include "analysis/guess/guesser.h"

#include "analysis/guess/echo_check.h"
#include "analysis/guess/edits.h"
#include "analysis/guess/fields.h"
#include "analysis/guess/flipper.h"
#include "analysis/guess/mutation.h"
#include "analysis/guess/pool.h"
#include "analysis/solve/bounds.h"
#include "analysis/solve/replay.h"
#include "arch/windows.h"

#include <ranges>

namespace clew::guessing {
namespace {

constexpr size_t longest_guess = 400, most_tried = 1 << 20;

uint64_t hash_of(const Guess& guess) {
  uint64_t hash = 0;
  for (const std::string& part : guess) hash = mix(hash, std::hash<std::string>()(part));
  return hash;
}

class Guessing final : public Guesser {
public:
  Guessing(Engine& engine, const Launch& symbolic, const Goals& goals, const std::vector<InputId>& inputs)
      : engine_(engine), goals_(goals), inputs_(inputs),
        trials_(engine, symbolic, inputs, goals, vocabulary_.words), random_(engine.options.search.seed) {
    for (const InputId id : inputs)
      pending_.back().push_back(fresh_field("") + (extent_of(symbolic, id) == Extent::Stream ? "\n" : ""));
  }

  std::optional<Answers::Answer> go_on(uint64_t given) override;

private:
  /// Of the run that has just ended.
  using Test = std::function<bool(bool is_at_goal)>;

  uint64_t work() const { return trials_.work() + (flipper_ ? flipper_->work() : 0) + repeats_; }
  bool has_time() const;
  void take_turn();
  void attempt(Guess guess, bool is_pointed);
  void edit(Pool::Entry& entry);
  void flip(Guess guess);
  Guess mutated();
  void trim(Guess& guess, bool by_bytes, const Test& suffices);
  void fill(Guess& guess, const Test& suffices);
  void confirm(Guess guess);

  Engine& engine_;
  const Goals& goals_;
  std::vector<InputId> inputs_;
  Vocabulary vocabulary_;
  Trials trials_;
  std::optional<Flipper> flipper_;
  Random random_;
  Pool pool_;
  std::vector<Guess> pending_{1}; ///< the next comes last
  boost::unordered_flat_set<uint64_t> tried_;
  uint64_t turns_ = 0, repeats_ = 0;
  unsigned idle_slices_ = 0; ///< calls of `go_on` that have begun since the last novel guess
  // Of the current call of `go_on`:
  uint64_t given_ = 0, slice_start_ = 0;
  uint64_t earned_ = 0; ///< beyond its share
  bool has_misled_ = false;
  std::optional<Answers::Answer> answer_;
};

void Guessing::attempt(Guess guess, bool is_pointed) {
  constexpr uint64_t work_a_repeat = 100, runs_a_reward = 100;
  if (tried_.size() == most_tried) tried_.clear();
  if (size_of(guess) > longest_guess || !tried_.insert(hash_of(guess)).second) {
    repeats_ += work_a_repeat;
  } else if (trials_.run(guess, false)) {
    confirm(std::move(guess));
  } else if (const Pool::Entry* kept = pool_.offer(std::move(guess), trials_.sighting())) {
    if (kept->is_novel) idle_slices_ = 0;
    // Progress that the program itself has pointed to earns more work.
    if (is_pointed && !kept->news.empty()) earned_ += runs_a_reward * trials_.usual_work();
  }
}

/// Drops runs of fields, and then single bytes, for as long as a run without them `suffices`.
void Guessing::trim(Guess& guess, bool by_bytes, const Test& suffices) {
  for (size_t part = 0; part < guess.size(); ++part) {
    const std::string& text = guess[part];
    const auto drop = [&](Field field) {
      Guess shorter = guess;
      shorter[part] = replaced(text, field, "");
      if (field.size == 0 || (by_bytes ? engine_.stop.raised() : !has_time()) ||
          !suffices(trials_.run(shorter, false)))
        return false;
      return guess[part] = std::move(shorter[part]), true;
    };
    for (const size_t count : {4, 2, 1})
      for (size_t i = 0, total = 0;
           i + count <= (total = fields_of(text).size()) && (by_bytes || count < total);) {
        const std::vector<Field> fields = fields_of(text);
        i += !drop(with_separator(text, {fields[i].start, fields[i + count - 1].end() - fields[i].start}));
      }
    for (size_t place = text.size() - text.ends_with('\n'); place-- > 0;)
      if (by_bytes || (!is_in_field(text[place]) && (place == 0 || !is_in_field(text[place - 1]))))
        drop({place, 1});
  }
}

/// An empty field cannot be recognised when it is compared.
void Guessing::fill(Guess& guess, const Test& suffices) {
  for (size_t part = 0; part < guess.size(); ++part)
    for (const std::vector<size_t> gaps = gaps_of(guess[part]);
         const size_t place : gaps | std::views::reverse) {
      if (!has_time()) return;
      Guess fuller = guess;
      fuller[part].insert(place, fresh_field(guess[part]));
      if (suffices(trials_.run(fuller, false)) && fuller[part].ends_with(guess[part].substr(place)))
        guess = std::move(fuller);
    }
}

void Guessing::edit(Pool::Entry& entry) {
  Guess& guess = entry.guess;
  if (entry.is_novel) {
    const auto is_as_good = [&](bool /*is_at_goal*/) { return entry.is_equalled_by(trials_.sighting()); };
    trim(guess, false, is_as_good);
    fill(guess, is_as_good);
  }
  if (trials_.run(guess, true)) return confirm(guess);
  for (size_t part = 0; part < guess.size(); ++part) {
    vocabulary_.learn(guess[part], trials_.sighting());
    for (std::string& edited : pointed_edits(guess[part], trials_.sighting()))
      pending_.emplace_back(guess)[part] = std::move(edited);
  }
  std::ranges::reverse(pending_);
}

void Guessing::flip(Guess guess) {
  if (size_of(guess) == 0) return;
  trials_.run(guess, false);
  if (!flipper_) flipper_.emplace(engine_, trials_.launch(), inputs_);
  pending_ = flipper_->flips_of(trials_.launch(), trials_.instructions());
  std::ranges::reverse(pending_);
}

Guess Guessing::mutated() {
  Guess guess = pool_.any(random_);
  const size_t part = random_.below(guess.size());
  do guess[part] = random_edit(guess[part], pool_.any(random_)[part], vocabulary_, random_);
  while (random_.one_in(3));
  return guess;
}

void Guessing::confirm(Guess guess) {
  trim(guess, true, std::identity());
  // People end a line that they type.
  if (Guess ended = guess; inputs_[0].is_typed() && !guess[0].empty() && !guess[0].ends_with('\n')) {
    ended[0] += '\n';
    if (trials_.run(ended, false)) guess = std::move(ended);
  }
  trials_.run(guess, false);
  const uint64_t instructions = 4 * trials_.instructions() + 1'000'000;
  Replay replay = replay_on(engine_, trials_.launch(), goals_, instructions, false);
  has_misled_ = !replay.reached || !is_more_than_echo(engine_, trials_.launch(), goals_, instructions);
  if (!has_misled_) answer_ = {trials_.launch(), std::move(replay)};
}

void Guessing::take_turn() {
  constexpr uint64_t random_turns = 16;
  if (!pending_.empty()) {
    Guess next = std::move(pending_.back());
    pending_.pop_back();
    return attempt(std::move(next), true);
  }
  const bool may_flip = !flipper_ || 2 * flipper_->work() < work();
  if (const Pool::Entry* entry = may_flip ? pool_.next_to_flip() : nullptr) return flip(entry->guess);
  if (++turns_ % random_turns == 0)
    if (Pool::Entry* entry = pool_.next_to_edit(turns_ % (4 * random_turns) != 0)) return edit(*entry);
  attempt(mutated(), false);
}

bool Guessing::has_time() const {
  constexpr uint64_t most_earned_runs = 600, most_earned_shares = 8;
  // A unit takes a fraction of the time that one of the search does. A program that has no words to match
  // mostly has no fields either.
  const uint64_t share = (pool_.has_words() ? 2 * given_ : given_ / 8) / (idle_slices_ < 2 ? 1 : 4);
  const uint64_t most_earned = std::min(most_earned_runs * trials_.usual_work(), most_earned_shares * given_);
  return !engine_.stop.raised() && work() < slice_start_ + share + std::min(earned_, most_earned);
}

std::optional<Answers::Answer> Guessing::go_on(uint64_t given) {
  if (!trials_.prepare(given)) return std::nullopt;
  given_ = given;
  ++idle_slices_;
  slice_start_ = work();
  earned_ = 0;
  // The check of a false answer costs far more than it counts, so it ends the slice.
  has_misled_ = false;
  while (!answer_ && !has_misled_ && has_time() && !(pending_.empty() && pool_.empty())) take_turn();
  return std::move(answer_);
}

} // namespace
} // namespace clew::guessing

namespace clew {

std::unique_ptr<Guesser> Guesser::of(Engine& engine, const Launch& symbolic, const Goals& goals,
                                     const std::vector<InputId>& used) {
  std::vector<InputId> inputs;
  bool suits = engine.platform->system() != nullptr;
  for_each_numbers(symbolic,
                   [&](InputId, const NumberInput& input) { suits = suits && !input.is_symbolic(); });
  for_each_input(symbolic, [&](InputId id, const Input& input) {
    if (input.bound.value_or(0) == 0 || (is_on_offer(id, input) && std::ranges::count(used, id) == 0)) return;
    const bool is_on_command_line =
        extent_of(symbolic, id) == Extent::Terminated && is_windows(engine.platform->arch());
    suits = suits && input.shape.is_free() && guessing::Trials::suits(id) && !is_on_command_line;
    inputs.push_back(id);
  });
  if (inputs.empty() || !suits) return nullptr;
  return std::make_unique<guessing::Guessing>(engine, symbolic, goals, inputs);
}

} // namespace clew
