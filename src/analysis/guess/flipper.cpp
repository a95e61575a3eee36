#include "analysis/guess/flipper.h"

#include "os/input/stream.h"

#include <ranges>

namespace clew::guessing {
namespace {

constexpr uint64_t conflicts_a_flip = 3000, work_a_run = 4'000'000, work_a_flip = 8'000'000;
constexpr size_t most_forks = 200, most_flips = 12, most_terms = 100'000;

} // namespace

Flipper::Flipper(Engine& engine, const Launch& concrete, std::vector<InputId> inputs)
    : engine_(engine), inputs_(std::move(inputs)), launch_(concrete), rig_(engine, launch_),
      summaries_(*engine.platform->system(), rig_.hooks, rig_.resolvers, true),
      machine_(rig_.machine_setup({&summaries_})) {}

void Flipper::pin_separators(const Launch& tried) {
  const ByteSet inside = ByteSet::range('0', '9') | ByteSet::range('A', 'Z') | ByteSet::range('a', 'z');
  for (const InputId id : inputs_)
    for (uint32_t offset = 0; const uint8_t byte : find_input(tried, id)->bytes)
      machine_.assume(
          (inside.has(byte) ? inside : ByteSet::only(byte)).contains(input_byte(machine_, id, offset++)));
}

bool Flipper::goes_on() const { return !engine_.stop.raised() && work() < work_limit_; }

Flipper::States Flipper::follow(std::unique_ptr<State> state, uint64_t instructions) {
  constexpr uint64_t stride = 20'000;
  const Model guess = state->path.model();
  States forks;
  while (!state->ending && goes_on() && forks.size() < most_forks && state->instructions < instructions) {
    const Pause pause = machine_.run(*state, stride);
    bool has_strayed = false;
    for (std::unique_ptr<State>& fork : std::exchange(machine_.forks(), {})) {
      // A summary goes on with the usual case, whatever the guess is.
      has_strayed = guess.evaluate(fork->unchecked) != 0;
      if (has_strayed) {
        state = std::move(fork);
        break;
      }
      forks.push_back(std::move(fork));
    }
    if (!has_strayed && (pause == Pause::Infeasible || pause == Pause::Postponed)) break;
  }
  return forks;
}

std::vector<Guess> Flipper::flips_of(const Launch& tried, uint64_t instructions) {
  if (machine_.terms().size() > most_terms) machine_.collect_terms({});
  launch_ = traced(tried);
  std::unique_ptr<State> state = rig_.staging.start(machine_);
  // A socket's input is declared only once the program takes it.
  for (const InputId id : inputs_) set_traced(machine_, id, find_input(tried, id)->bytes);
  pin_separators(tried);
  work_limit_ = work() + instructions + work_a_run;
  const States forks = follow(std::move(state), instructions);
  work_limit_ = work() + work_a_flip;

  std::vector<Guess> guesses;
  for (const std::unique_ptr<State>& fork : forks | std::views::reverse) {
    const std::tuple way{fork->last_fork.address, fork->last_fork.outcome, fork->headway.forks};
    if (guesses.size() == most_flips || !goes_on()) break;
    if (fork->last_fork.deferred || flipped_.contains(way)) continue;
    const Verdict verdict = machine_.solver().assume(fork->path, fork->unchecked, conflicts_a_flip);
    // What is impossible here may be possible with other lengths.
    if (verdict != Verdict::Unsat) flipped_.insert(way);
    if (verdict != Verdict::Sat) continue;
    Guess& guess = guesses.emplace_back();
    for (const InputId id : inputs_) {
      std::string& bytes = guess.emplace_back();
      for (const Value byte : input_bytes(machine_, id, 0, find_input(tried, id)->bytes.size()))
        bytes += static_cast<char>(fork->path.model().evaluate(byte));
    }
  }
  return guesses;
}

} // namespace clew::guessing
