// A search counts along every path, and only what a concrete run then confirms is reported.
#include "analysis/profile/measure.h"
#include "analysis/profile/survey.h"
#include "analysis/searching.h"
#include "analysis/solve/bounds.h"
#include "base/error.h"
#include "base/text.h"
#include "os/input/input_list.h"

#include <deque>
#include <fmt/format.h>

namespace clew {
namespace {

using namespace profiling;

/// What the second search may spend unless the user has asked for its metrics: about two seconds.
constexpr uint64_t work_for_other_metrics = 40'000'000;
/// A replay gets this many instructions beyond twice those of its path.
constexpr uint64_t replay_allowance = 300'000'000;

const std::string& function_of(const Launch& launch, const ProfileOptions& wanted) {
  return wanted.function.empty() ? launch.call : wanted.function;
}

std::string nothing_counted(const Launch& launch, const ProfileOptions& wanted) {
  const std::string& function = function_of(launch, wanted);
  return function.empty() ? "no run has counted anything and ended"
                          : fmt::format("no run has called {} and ended; if it is inlined, name its caller, "
                                        "or try a larger input bound",
                                        escaped(function));
}

bool same_inputs(const Launch& first, const Launch& second) {
  const auto listed = [](const Launch& launch) {
    std::pair<std::vector<std::string>, std::vector<std::vector<NumberInput::Entry>>> all;
    for_each_input(launch, [&](InputId, const Input& input) { all.first.push_back(input.bytes); });
    for_each_numbers(launch, [&](InputId, const NumberInput& input) { all.second.push_back(input.values); });
    return all;
  };
  return listed(first) == listed(second);
}

/// Runs what searches have found. That goes on after the time limit, since nothing else may be shown.
class Replayer {
public:
  Replayer(const Launch& origin, const ProfileOptions& wanted, const EngineOptions& options)
      : origin_(origin), wanted_(wanted), options_{.limits = {.memory = options.limits.memory},
                                                   .jit = options.jit,
                                                   .cache_folder = options.cache_folder},
        engine_(origin, options_, stop_) {}

  const Measurement& replay(const Candidate& candidate) {
    for (const Measurement& known : runs_)
      if (same_inputs(known.run.launch, candidate.launch)) return known;
    longest_ = std::max(longest_, candidate.path_length);
    return runs_.emplace_back(run(candidate.launch, {}));
  }
  Measurement run(const Launch& launch, MeasuringPlan plan) {
    plan.most_instructions = 2 * longest_ + replay_allowance;
    return measure(engine_, launch, origin_, wanted_, plan);
  }
  const std::deque<Measurement>& runs() const { return runs_; }

private:
  const Launch& origin_;
  const ProfileOptions& wanted_;
  EngineOptions options_;
  StopFlag stop_;
  Engine engine_;
  std::deque<Measurement> runs_;
  uint64_t longest_ = 0;
};

void measure_one_run(Engine& engine, const Launch& launch, const ProfileOptions& wanted, Profile& result) {
  if (!wanted.secrets.empty())
    throw UserError("--secret needs a symbolic input, such as --stdin N or --param @buf:N");
  Measurement measured =
      measure(engine, launch, launch, wanted, {.finds_hot_code = true, .is_only_run = true});
  result.is_concrete = true;
  result.stats = measured.stats;
  result.assumptions = measured.assumptions;
  append_new(result.assumptions, measured.gaps);
  if (!measured.is_finished()) result.reasons.push_back("the program " + measured.run.outcome.description);
  if (!measured.has_counted) return result.reasons.push_back(nothing_counted(launch, wanted));
  result.hot_code = std::move(measured.hot_code);
  for (const Metric metric : metrics_of(wanted.hardware))
    result.ranges.push_back(
        {metric, measured.run, measured.run, measured.is_finished(), {{measured.run.costs[metric], 1}}});
}

/// Each range reaches from the least to the most that any replay has cost.
void add_ranges(std::span<const Survey> surveys, Replayer& replayer, Profile& result) {
  const std::vector<Metric> metrics = metrics_of(result.hardware);
  for (const Survey& survey : surveys)
    for (const Survey::Range& range : survey.ranges)
      if (range.best) replayer.replay(*range.best), replayer.replay(*range.worst);
  const Measurement* const longest =
      surveys[0].longest && !surveys[0].reasons.empty() ? &replayer.replay(*surveys[0].longest) : nullptr;
  std::vector<const MeasuredRun*> runs;
  for (const Measurement& measured : replayer.runs())
    if (measured.has_counted && measured.is_finished()) runs.push_back(&measured.run);

  for (const Metric metric : runs.empty() ? std::vector<Metric>() : metrics) {
    const auto cost = [metric](const MeasuredRun* run) { return run->costs[metric]; };
    CostRange range{metric, **std::ranges::min_element(runs, {}, cost),
                    **std::ranges::max_element(runs, {}, cost)};
    const Survey& survey = surveys[0].ranges[static_cast<int>(metric)].is_exact ? surveys[0] : surveys.back();
    const Survey::Range& counted = survey.ranges[static_cast<int>(metric)];
    if (counted.is_exact && counted.best) {
      const auto is_confirmed = [&](const Candidate& candidate, const MeasuredRun& extreme) {
        const Measurement& replayed = replayer.replay(candidate);
        if (replayed.is_finished() && cost(&replayed.run) == candidate.count)
          return cost(&extreme) == candidate.count;
        append_new(result.reasons,
                   {fmt::format("a path has counted {} for {}, but its replay {}; try --no-summaries",
                                candidate.count, name_of(metric), cost(&replayed.run))});
        return false;
      };
      const bool is_best = is_confirmed(*counted.best, range.best),
                 is_worst = is_confirmed(*counted.worst, range.worst);
      range.is_proved = survey.reasons.empty() && is_best && is_worst;
      range.paths = counted.paths;
    }
    result.ranges.push_back(std::move(range));
  }
  if (longest && !longest->is_finished() &&
      (runs.empty() || longest->run.costs[Event::Ir] > result.ranges[0].worst.costs[Event::Ir]))
    result.unfinished = longest->run;
}

/// Keeps the leaks whose two inputs really part. `lack` is what the search lacks for a proof, if anything.
Secrecy confirmed(Secrecy secrecy, std::string_view lack, Replayer& replayer) {
  std::erase_if(secrecy.leaks, [&](const Leak& leak) {
    const Footprint first = replayer.run(leak.inputs[0], {.keeps_footprint = true}).footprint,
                    second = replayer.run(leak.inputs[1], {.keeps_footprint = true}).footprint;
    if (leak.kind == Leak::Kind::Branch ? first != second : first.addresses != second.addresses) return false;
    secrecy.reasons.push_back(
        fmt::format("a secret seems to matter at {}, but replays do not show it", leak.place));
    return true;
  });
  const auto settle = [&](Secrecy::Verdict& verdict, Leak::Kind kind) {
    if (std::ranges::count(secrecy.leaks, kind, &Leak::kind) != 0) return;
    if (!lack.empty()) append_new(secrecy.reasons, {std::string(lack)});
    if (!lack.empty() || verdict == Secrecy::Verdict::Dependent) verdict = Secrecy::Verdict::Unknown;
  };
  settle(secrecy.branches, Leak::Kind::Branch);
  settle(secrecy.addresses, Leak::Kind::Address);
  return secrecy;
}

void search_all_inputs(Engine& engine, const Launch& launch, const ProfileOptions& wanted, Profile& result) {
  std::vector<Survey> surveys;
  surveys.push_back(
      survey(engine, launch, wanted,
             {.watches_secrets = !wanted.secrets.empty() || !function_of(launch, wanted).empty()}));
  // Instructions are proved without a fork for each line that an address can reach, which is often too much.
  const bool is_asked_for = !surveys[0].ranges[static_cast<int>(wanted.metric)].is_exact;
  if (!surveys[0].inexact_place.empty() && surveys[0].reasons.empty())
    surveys.push_back(survey(
        engine, launch, wanted,
        {.splits_addresses = true, .most_work = is_asked_for ? ~uint64_t{0} : work_for_other_metrics}));
  const Survey& first = surveys[0];
  result.reasons = first.reasons;
  result.assumptions = first.assumptions;
  for (const Survey& survey : surveys) result.stats += survey.stats;
  if (!first.inexact_place.empty() && !surveys.back().reasons.empty()) {
    result.reasons.push_back(fmt::format(
        "the address at {} depends on the input, and misses were not counted for every line that it can "
        "reach{}",
        first.inexact_place,
        is_asked_for || surveys.size() == 1 ? "" : "; to go on with that, name a --metric of misses"));
    if (is_asked_for) append_new(result.reasons, surveys.back().reasons);
  }
  if (launch.has_symbolic_string())
    result.assumptions.emplace_back(
        "a symbolic argument or variable takes all of its bound on the stack, in replays too");

  engine.translator.save();
  Replayer replayer(launch, wanted, engine.options);
  add_ranges(surveys, replayer, result);
  if (result.ranges.empty()) result.reasons.push_back(nothing_counted(launch, wanted));
  const CostRange* const range = result.range(wanted.metric);
  if (range && !range->is_proved && result.reasons.empty())
    result.reasons.emplace_back("a replay has cost more or less than any path of the search");
  if (range || result.unfinished)
    result.hot_code =
        replayer.run(range ? range->worst.launch : result.unfinished->launch, {.finds_hot_code = true})
            .hot_code;
  if (!first.secrecy) return;
  const std::string_view lack = !first.reasons.empty() ? "not every path has been followed"
                                : range                ? ""
                                                       : "nothing has counted";
  result.secrecy = confirmed(*first.secrecy, lack, replayer);
  result.assumptions.emplace_back("the length of a stream or a buffer is no secret");
}

} // namespace

const CostRange* Profile::range(Metric wanted) const {
  const auto found = std::ranges::find(ranges, wanted, &CostRange::metric);
  return found == ranges.end() ? nullptr : &*found;
}

Profile profile(Launch launch, const ProfileOptions& wanted, const EngineOptions& options, StopFlag& stop) {
  wanted.hardware.check();
  if (std::ranges::count(metrics_of(wanted.hardware), wanted.metric) == 0)
    throw UserError("the metric {} needs that level of cache; add it with --cache", name_of(wanted.metric));
  if (wanted.calls != 0 && function_of(launch, wanted).empty()) throw UserError("--calls needs --function");
  launch = with_board(std::move(launch));
  const bool is_symbolic = launch.has_symbolic_input() || launch.board || launch.guest;
  if (!is_symbolic && !wanted.shapes.empty()) throw UserError("there is no symbolic text to shape");
  if (is_symbolic) {
    // What a skipped function returns is input enough here.
    const Launch given = launch;
    launch = for_search(std::move(launch), {.shapes = wanted.shapes});
    if (launch.standard_input.default_bound) launch = given;
  }
  Engine engine(launch, options, stop);
  Profile result{.metric = wanted.metric, .hardware = wanted.hardware};
  (is_symbolic ? search_all_inputs : measure_one_run)(engine, launch, wanted, result);
  if (launch.no_libs || !launch.skipped.empty())
    result.assumptions.emplace_back("functions that are skipped or have stand-ins cost nothing");
  result.stats.seconds = engine.watchdog.seconds();
  return result;
}

} // namespace clew
