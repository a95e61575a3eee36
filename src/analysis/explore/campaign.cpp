#include "analysis/explore/campaign.h"

#include "analysis/explore/shrinking.h"
#include "os/input/input_list.h"

namespace clew {
namespace {

constexpr unsigned most_attempts = 8;

size_t hash_of(const Launch& launch) {
  uint64_t hash = 0;
  for_each_input(
      launch, [&](InputId, const Input& input) { hash = mix(hash, std::hash<std::string>()(input.bytes)); });
  for_each_numbers(launch, [&](InputId, const NumberInput& input) {
    for (const NumberInput::Entry& entry : input.values) hash = mix(hash, entry.value);
  });
  return hash;
}

} // namespace

bool Campaign::keep_test(Test test) {
  if (!inputs_.insert(hash_of(test.launch)).second) return false;
  test.number = ++test_count_;
  test.edges = coverage_.edges() + test.new_edges;
  if (wanted.on_test) wanted.on_test(test);
  // A test for every path can be more than memory holds. Each takes a few times its size in the reports.
  if (!test.ending) {
    test_bytes_ += sizeof test;
    for_each_input(test.launch, [&](InputId, const Input& input) {
      test_bytes_ += sizeof input + 4 * input.bytes.size();
    });
  }
  const bool has_room = test.ending || test_bytes_ < engine.watchdog.memory_limit() / 32;
  if (wanted.keeps_tests && has_room) result_.tests.push_back(std::move(test));
  if (wanted.keeps_tests && !has_room) ++result_.unlisted_tests;
  return true;
}

bool Campaign::keep_run(const Candidate& run, const Trial& trial, bool has_new_bug, double seconds) {
  const size_t new_edges = coverage_.count_new(trial);
  if (new_edges == 0 && !has_new_bug && !run.is_kept) return false;
  if (!keep_test({.launch = run.launch,
                  .ending = trial.outcome,
                  .new_edges = new_edges,
                  .seconds = seconds,
                  .is_seed = run.is_seed}))
    return false;
  coverage_.add(trial, test_count_);
  return true;
}

void Campaign::keep_bug(Bug bug) {
  bug.provenance.model = wanted.selection.consistency;
  if (wanted.on_bug) wanted.on_bug(bug);
  result_.bugs.push_back(std::move(bug));
}

Trial Campaign::trial_of(const Candidate& candidate) {
  if (!candidate.is_watched && !candidate.claim)
    if (std::optional<Trial> trial = short_trials_.run(candidate.launch, candidate.instructions))
      return std::move(*trial);
  const auto audience =
      candidate.is_watched ? std::optional<Audience>({for_replay(wanted.selection), plugins}) : std::nullopt;
  return run_trial(engine, code, candidate.launch, wanted.checks, candidate.claim, candidate.instructions,
                   audience ? &*audience : nullptr);
}

Trial Campaign::try_input(const Candidate& candidate) {
  Trial trial = trial_of(candidate);
  std::unique_lock lock(mutex_);
  for (const uint64_t edge : candidate.edges) coverage_.note_attempt(edge);
  const bool has_new_bug = trial.bug && sites_.emplace(trial.bug->kind, site_of(*trial.bug)).second;
  if (keep_run(candidate, trial, has_new_bug, engine.watchdog.seconds())) note_test(candidate);
  if (!has_new_bug) return trial;
  lock.unlock();
  // A program may loop for ever on an input that ends too soon.
  constexpr uint64_t margin = 100'000;
  Bug bug = *trial.bug;
  if (!candidate.is_exact)
    bug = shrunk(engine, code, wanted.checks, std::move(bug), 2 * trial.instructions + margin);
  lock.lock();
  bug.seconds = engine.watchdog.seconds();
  note_bug(bug, std::max(candidate.instructions, 2 * trial.instructions + margin));
  keep_bug(std::move(bug));
  if (wanted.stops_at_bug) engine.stop.raise(StopCause::Finished);
  return trial;
}

void Campaign::add_candidate(Bug bug) {
  bug.seconds = engine.watchdog.seconds();
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = candidates_.try_emplace({bug.kind, site_of(bug)}, bug);
  if (!is_new && bug.provenance.injected.size() < known->second.provenance.injected.size())
    known->second = std::move(bug);
  if (wanted.stops_at_bug) engine.stop.raise(StopCause::Finished);
}

void Campaign::add_test(Launch launch) {
  const std::lock_guard lock(mutex_);
  const Candidate unrun{std::move(launch)};
  if (keep_test({.launch = unrun.launch, .seconds = engine.watchdog.seconds()})) note_test(unrun);
}

bool Campaign::is_settled(uint64_t edge) const {
  std::atomic<uint64_t>& recent = settled_[edge % settled_.size()];
  if (recent.load(std::memory_order_relaxed) == edge) return true;
  const std::lock_guard lock(mutex_);
  if (!coverage_.is_settled(edge)) return false;
  recent.store(edge, std::memory_order_relaxed);
  return true;
}

size_t Campaign::edges() const {
  const std::lock_guard lock(mutex_);
  return coverage_.edges();
}

bool Campaign::is_open(BugKind kind, uint64_t pc) {
  const std::lock_guard lock(mutex_);
  unsigned& attempts = attempts_[{kind, pc}];
  return attempts < most_attempts && ++attempts != 0;
}

void Campaign::close(BugKind kind, uint64_t pc) {
  const std::lock_guard lock(mutex_);
  attempts_[{kind, pc}] = most_attempts;
}

Exploration Campaign::finish() {
  for (auto& [site, bug] : candidates_)
    if (!sites_.contains(site)) keep_bug(std::move(bug));
  result_.plugins = plugins.finish();
  result_.coverage = coverage_.report();
  result_.tree = coverage_.tree();
  result_.timeline = engine.timeline;
  return std::move(result_);
}

} // namespace clew
