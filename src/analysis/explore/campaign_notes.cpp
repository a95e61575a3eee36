// Tests and bugs as notes. Only their inputs are kept, and running those gives the rest again.
#include "analysis/explore/campaign.h"

#include "analysis/input_packing.h"

namespace clew {
namespace {

/// How an input was run. A test with no instructions was not.
std::string body_of(const Campaign::Candidate& run, double seconds) {
  Packer body;
  body.number(static_cast<uint64_t>(seconds * 1000))
      .number(run.instructions)
      .number(run.is_kept)
      .number(run.is_seed);
  if (const std::optional<Claim>& claim = run.claim; body.number(claim.has_value()), claim)
    body.number(claim->pc).number(claim->address).number(claim->object).number(claim->is_on_stack);
  pack_inputs(body, run.launch);
  return body.bytes;
}

} // namespace

void Campaign::note_test(const Candidate& run) {
  if (engine.options.depot)
    notes_.push_back({"test", body_of(run, engine.watchdog.seconds()), run.instructions != 0});
}

void Campaign::note_bug(const Bug& bug, uint64_t instructions) {
  if (engine.options.depot)
    notes_.push_back({"bug", body_of({bug.launch, instructions, bug.claim}, engine.watchdog.seconds())});
}

void Campaign::take_notes(Notes& notes) {
  const std::lock_guard lock(mutex_);
  std::ranges::move(std::exchange(notes_, {}), std::back_inserter(notes));
}

bool Campaign::on_note(const Note& note, bool is_known, const Launch& symbolic) {
  Unpacker from(note.body);
  const double seconds = static_cast<double>(from.number()) / 1000;
  Candidate run{.instructions = from.number(), .is_kept = from.flag() || is_known, .is_seed = from.flag()};
  if (from.flag()) run.claim = {from.number(), from.number(), from.number(), from.flag()};
  run.launch = unpack_inputs(from, symbolic);
  if (run.instructions == 0) return keep_test({.launch = std::move(run.launch), .seconds = seconds});

  Trial trial = trial_of(run);
  if (is_known && engine.stop.raised())
    throw UserError(
        "{} while the tests and bugs found so far were run again, and the results are as they were",
        engine.stop_reason());
  const std::lock_guard lock(mutex_);
  const bool has_new_bug = trial.bug && !sites_.contains({trial.bug->kind, site_of(*trial.bug)});
  if (note.kind == "test") return keep_run(run, trial, has_new_bug, seconds);
  if (!has_new_bug) return false;
  sites_.emplace(trial.bug->kind, site_of(*trial.bug));
  trial.bug->seconds = seconds;
  keep_bug(std::move(*trial.bug));
  if (wanted.stops_at_bug && !is_known) engine.stop.raise(StopCause::Finished);
  return true;
}

} // namespace clew
