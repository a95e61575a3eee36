#include "analysis/solve/solve.h"

#include "analysis/caveat_log.h"
#include "analysis/solve/goal_watch.h"
#include "analysis/solve/polish.h"
#include "analysis/solve/replay.h"
#include "base/text.h"
#include "os/input/inputs.h"
#include "os/libc/summaries.h"
#include "search/search.h"

#include <algorithm>
#include <fmt/core.h>
#include <map>

namespace clew {
namespace {

constexpr size_t default_input_bound = 4096;

std::vector<std::string> bounds_of(const Launch& launch) {
  std::vector<std::string> sentences;
  const auto add = [&](const std::string& name, const Input& input) {
    if (input.bound) sentences.push_back(fmt::format("{} has at most {} bytes", name, *input.bound));
  };
  add("standard input", launch.standard_input);
  if (!launch.standard_input.bound && launch.standard_input.bytes.empty())
    sentences.emplace_back("standard input is empty");
  if (launch.has_symbolic_string())
    sentences.emplace_back(
        "the program does not depend on what lies after the NUL of a symbolic argument or variable");
  for (size_t i = 0; i < launch.arguments.size(); ++i)
    add(fmt::format("argument {}", i + 1), launch.arguments[i]);
  for (const auto& [name, input] : launch.environment) add("the variable " + escaped(name), input);
  for (const auto& [name, input] : launch.files) add("the file " + escaped(name), input);
  sentences.push_back(fmt::format("addresses are not randomised, and the seed is {}", launch.seed));
  return sentences;
}

class Solving final : public Analysis {
public:
  Solving(Engine& engine, const Launch& launch, const Goals& goals)
      : engine_(engine), launch_(launch), goals_(goals), watch_(goals, engine.kernel.system(), hooks_),
        caveats_(engine.kernel.system()) {}

  Solution run(bool with_summaries);
  bool has_shortcuts() const { return caveats_.has_shortcuts(); }
  std::unique_ptr<State> start(Machine& machine) override { return engine_.kernel.start(machine, launch_); }
  void on_end(Machine& machine) override;
  void on_unfinished(Machine& machine, size_t count) override;

private:
  struct Backlog {
    size_t paths = 0;
    Location location;
  };
  enum class Delay : uint8_t { Solver, Running, Waiting };

  void check_answer(Machine& machine);
  std::vector<std::string> describe_backlog() const;

  Engine& engine_;
  const Launch& launch_;
  const Goals& goals_;
  HookTable hooks_;
  GoalWatch watch_;
  CaveatLog caveats_;
  std::mutex mutex_;
  std::optional<std::pair<Launch, Replay>> answer_;
  std::map<std::pair<Delay, uint64_t>, Backlog> backlog_;
};

void Solving::check_answer(Machine& machine) {
  const Launch rough = concrete_launch(machine, launch_);
  polish_inputs(machine);
  // Summaries count as one instruction, so the real run is longer.
  const uint64_t instructions = 4 * machine.state().instructions + 100'000'000;
  for (const Launch& candidate : {concrete_launch(machine, launch_), rough}) {
    Replay checked = replay_on(engine_, candidate, goals_, instructions, false);
    if (!checked.reached) continue;
    const std::lock_guard lock(mutex_);
    if (!answer_) answer_.emplace(candidate, std::move(checked));
    return engine_.stop.raise(StopCause::Finished);
  }
  if (engine_.stop.raised())
    machine.report({Caveat::Kind::Gap, "an input was found, but the search was stopped while it was checked",
                    "raise --timeout"});
  else
    machine.report({Caveat::Kind::Gap, "a path reached the goal, but its input does not when it is run again",
                    "the program may read past the end of an input; or try --no-summaries"});
}

void Solving::on_end(Machine& machine) {
  watch_.judge_ending(machine);
  if (!machine.state().unchecked.is(1)) return;
  const Ending& ending = *machine.state().ending;
  if (ending.kind == Ending::Kind::Goal) check_answer(machine);
  if (ending.kind == Ending::Kind::Unsupported) machine.report({Caveat::Kind::Gap, ending.detail, ""});
  if (ending.kind == Ending::Kind::Exhausted)
    machine.report(
        {Caveat::Kind::Gap, ending.detail,
         engine_.stop.raised() ? "" : "if it would finish, raise --max-memory or give a --timeout"});
}

void Solving::on_unfinished(Machine& machine, size_t count) {
  State& state = machine.state();
  constexpr uint64_t long_run = 10'000'000;
  const Delay delay = state.postponements > 0                                        ? Delay::Solver
                      : state.instructions - state.last_fork.instructions > long_run ? Delay::Running
                                                                                     : Delay::Waiting;
  const Location location = program_location(engine_.kernel.system(), state);
  const std::lock_guard lock(mutex_);
  Backlog& backlog = backlog_[{delay, location.address}];
  backlog = {backlog.paths + count, location};
}

/// The place that holds up the most paths, for each kind of delay.
std::vector<std::string> Solving::describe_backlog() const {
  constexpr std::string_view causes[] = {"the solver had not decided a condition for",
                                         "a long run without a fork had not ended for",
                                         "the search had not yet come to"};
  constexpr std::string_view advice[] = {"give it more time, or see the query with --dump-queries DIR",
                                         "if it cannot lead to the goal, --avoid it",
                                         "try a smaller input bound, --avoid or --avoid-output"};
  std::map<Delay, Backlog> largest;
  for (const auto& [key, backlog] : backlog_)
    if (backlog.paths > largest[key.first].paths) largest[key.first] = backlog;
  std::vector<std::string> sentences;
  sentences.reserve(largest.size());
  for (const auto& [delay, backlog] : largest)
    sentences.push_back(fmt::format("{} {} path{} at {}; {}", causes[static_cast<int>(delay)], backlog.paths,
                                    backlog.paths == 1 ? "" : "s", backlog.location.describe(),
                                    advice[static_cast<int>(delay)]));
  return sentences;
}

Solution Solving::run(bool with_summaries) {
  const EngineOptions& options = engine_.options;
  std::vector<Observer*> observers = {&watch_, &caveats_};
  std::optional<Summaries> summaries;
  if (with_summaries)
    observers.push_back(
        &summaries.emplace(engine_.kernel.system(), hooks_, watch_.resolvers(), goals_.avoid_output.empty()));
  SearchOptions search_options = options.search;
  // With no time limit, a loop that never ends must still end its path.
  constexpr uint64_t patience = 20'000'000'000;
  if (!options.limits.seconds)
    search_options.path_instructions = std::min(search_options.path_instructions, patience);
  const auto search = std::make_shared<Search>(engine_.machine_setup(hooks_, observers), search_options,
                                               *this, engine_.stop, engine_.watchdog);
  if (options.on_progress)
    engine_.watchdog.on_tick([&options, watched = std::weak_ptr(search)] {
      if (const auto running = watched.lock()) options.on_progress(running->stats());
    });
  search->run();
  engine_.watchdog.on_tick(nullptr);
  static auto* const kept = new std::vector<std::shared_ptr<Search>>;
  if (!options.frees_states) kept->push_back(search);

  Solution solution{.assumptions = bounds_of(launch_), .stats = search->stats()};
  const auto append = [](std::vector<std::string>& list, const std::vector<std::string>& more) {
    list.insert(list.end(), more.begin(), more.end());
  };
  if (answer_) {
    solution.status = Solution::Status::Found;
    solution.launch = answer_->first;
    solution.reached = *answer_->second.reached;
    solution.assumptions.emplace_back("the input was run again from the program's start, with no summaries");
    append(solution.assumptions, answer_->second.assumptions);
    return solution;
  }
  append(solution.assumptions, caveats_.describe(Caveat::Kind::Assumption));

  append(solution.reasons, describe_backlog());
  append(solution.reasons, caveats_.describe(Caveat::Kind::Gap));
  if (engine_.stop.raised() && (solution.stats.waiting > 0 || !solution.reasons.empty()))
    solution.reasons.insert(solution.reasons.begin(), engine_.stop_reason());
  solution.status = solution.reasons.empty() ? Solution::Status::Unreachable : Solution::Status::Unknown;
  return solution;
}

} // namespace

Solution solve(Launch launch, const Goals& goals, const EngineOptions& options, StopFlag& stop) {
  if (!launch.has_symbolic_input()) {
    const Input by_default{.bound = default_input_bound, .default_bound = true};
    launch.standard_input = by_default;
    if (!launch.connection) launch.connection = by_default;
    if (launch.datagrams.empty()) launch.datagrams = {by_default};
  }
  Engine engine(launch, options, stop);
  Solving quick(engine, launch, goals);
  Solution first = quick.run(options.summaries);
  if (first.status != Solution::Status::Unknown || stop.raised() || !quick.has_shortcuts()) return first;

  // The summaries have left out inputs that this program can tell apart.
  Solution second = Solving(engine, launch, goals).run(false);
  second.stats += first.stats;
  if (second.status == Solution::Status::Unknown)
    for (const std::string& reason : first.reasons)
      if (std::ranges::count(second.reasons, reason) == 0) second.reasons.push_back(reason);
  return second;
}

} // namespace clew
