#include "analysis/explore/explore.h"

#include "analysis/explore/exploring.h"
#include "analysis/searching.h"
#include "analysis/solve/bounds.h"
#include "base/error.h"

#include <fmt/core.h>
#include <thread>

namespace clew {
namespace {

Launch prepared(Launch launch) {
  launch = with_board(std::move(launch));
  if (launch.board || launch.guest) return for_search(std::move(launch), {});
  const Image image(Blob::of_file(launch.program), launch.program);

  if (launch.call.empty() && launch.start.empty() && !image.symbols_named(fuzz_target).empty())
    launch.call = fuzz_target;
  return for_search(std::move(launch), {});
}

void add_limits_of_checks(const CodeMap& code, Exploration& result) {
  if (code.own_modules().empty()) return;
  const Image& program = *code.own_modules()[0].image;
  result.assumptions.emplace_back("an access that goes straight to another live object may pass unseen, "
                                  "unless the input chooses its address");
  if (!program.has_lines())
    result.assumptions.emplace_back(
        program.stripped()
            ? "with no symbols, globals are not checked, and the stack only at return addresses"
            : "with no DWARF, the stack is checked only at return addresses");
}

/// Waits for the fuzzers whenever there is nothing else to do, until the stop flag is raised.
void follow_fuzzers(Campaign& campaign, std::span<const Launch> launches, Seeds& seeds, Exploration& result) {
  while (!campaign.engine.stop.raised()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    if (seeds.poll()) Exploring(campaign, launches, seeds, false).run(result);
  }
}

Exploration conclude(Campaign& campaign, const Launch& launch, Exploration searched) {
  Exploration result = campaign.finish();
  result.program = launch.program;
  result.reasons = std::move(searched.reasons);
  if (result.plugins.error) result.reasons.push_back(*result.plugins.error);
  result.assumptions = std::move(searched.assumptions);
  result.stats = searched.stats;
  result.stats.seconds = campaign.engine.watchdog.seconds();
  if (result.unlisted_tests != 0)
    result.assumptions.push_back(fmt::format(
        "to stay within --max-memory, only tests.jsonl lists the last {} tests that cover nothing new",
        result.unlisted_tests));
  if (launch.guest)
    result.assumptions.emplace_back(
        "in a whole machine, a bug is an oops, a BUG, a panic or a crash of the command");
  else
    add_limits_of_checks(campaign.code, result);
  return result;
}

void note_trial(const Trial& trial, Exploration& result) {
  ++result.stats.paths;
  append_new(result.assumptions, trial.assumptions);
  append_new(result.reasons, trial.gaps);
  if (!trial.bug && trial.outcome.kind == Outcome::Kind::Incomplete)
    append_new(result.reasons, {"a run " + trial.outcome.description});
}

} // namespace

Exploration explore(Launch launch, const ExploreOptions& wanted, const EngineOptions& options,
                    StopFlag& stop) {
  // Seeds are the concrete inputs then.
  const bool runs_seeds = wanted.selection.consistency == Consistency::ScCe && !wanted.seeds.empty();
  launch = prepared(with_variables(std::move(launch), wanted.selection));
  if (!runs_seeds) launch = as_model_has_it(std::move(launch), wanted.selection);
  const std::vector<Launch> launches = launches_for(launch, wanted.argument_ranges);
  Engine engine(launch, options, stop);
  Seeds seeds(launches, wanted);
  ExploreOptions sharing = wanted;
  sharing.on_test = [&](const Test& test) {
    if (wanted.on_test && wanted.keeps_tests) wanted.on_test(test);
    seeds.share(test);
  };
  Campaign campaign(engine, sharing);
  Exploration result;
  if (runs_seeds) result.reasons.emplace_back("under sc-ce the program runs on the seeds only");
  if (wanted.only_seeds || runs_seeds) {
    while (const std::optional<Seed> seed = seeds.take())
      note_trial(campaign.try_input({.launch = seed->concrete,
                                     .instructions = ~uint64_t{0},
                                     .is_kept = true,
                                     .is_seed = true,
                                     .is_watched = true}),
                 result);
    result.assumptions.emplace_back("only the seeds were run");
  } else {
    Exploring(campaign, launches, seeds, true).run(result);
  }
  if (!wanted.sync_folder.empty()) follow_fuzzers(campaign, launches, seeds, result);
  if (stop.cause() == StopCause::Finished)
    result.reasons.insert(result.reasons.begin(), "it stopped at the first bug");
  else if (stop.raised() && (result.stats.waiting > 0 || !result.reasons.empty()))
    result.reasons.insert(result.reasons.begin(), engine.stop_reason());
  if (!options.solver.command.empty())
    result.assumptions.emplace_back("the solver that was named is right where it answers unsat");
  return conclude(campaign, launch, std::move(result));
}

Exploration examine(const Launch& launch, const Checks& checks, const std::optional<Claim>& claim,
                    const EngineOptions& options, StopFlag& stop, std::string* output,
                    const Selection& selection) {
  if (launch.has_symbolic_input()) throw UserError("a replay cannot have symbolic input");
  Engine engine(launch, options, stop);
  const ExploreOptions wanted{.checks = checks, .selection = selection};
  Campaign campaign(engine, wanted);
  // Many programs ask for more input for ever once it has run out.
  constexpr uint64_t longest_run = 2'000'000'000;
  Trial trial = campaign.try_input({.launch = launch,
                                    .instructions = std::min(longest_run, options.search.path_instructions),
                                    .claim = claim,
                                    .is_kept = true,
                                    .is_exact = true,
                                    .is_watched = true});
  if (output) *output = std::move(trial.output);
  Exploration result;
  note_trial(trial, result);
  return conclude(campaign, launch, std::move(result));
}

} // namespace clew
