#include "analysis/solve/solve.h"

#include "analysis/conditions/target.h"
#include "analysis/guess/guesser.h"
#include "analysis/invert/invert.h"
#include "analysis/searching.h"
#include "analysis/select/injections.h"
#include "analysis/select/selecting.h"
#include "analysis/solve/answers.h"
#include "analysis/solve/bearing.h"
#include "analysis/solve/bounds.h"
#include "analysis/solve/goal_watch.h"
#include "analysis/solve/misplaced.h"
#include "analysis/solve/replay.h"
#include "analysis/stuck_report.h"
#include "analysis/vm/on_machine.h"
#include "base/error.h"
#include "base/text.h"
#include "os/input/inputs.h"
#include "os/libc/summaries.h"
#include "search/search.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {
namespace {

/// A search with fewer is held up by something that guessing does not help with.
constexpr unsigned many_paths = 8;

/// What the searches for one verdict share.
struct Task {
  Engine& engine;
  PluginHost plugins;
  bool widens = false; ///< whether the environment forks too
  std::mutex mutex;
  std::optional<Solution> candidate; ///< the one that needs the fewest injections
};

/// One search, with or without summaries.
class Solving final : public Analysis {
public:
  /// Without `answers`, it looks for a path that misses the goal.
  Solving(Task& task, const Launch& launch, const Goals& goals, Answers* answers)
      : task_(task), engine_(task.engine), launch_(launch), goals_(goals), answers_(answers),
        rig_(engine_, launch), watch_(goals, launch, rig_),
        selecting_(goals.selection, launch, rig_, task.plugins, task.widens), stuck_(engine_) {
    watch_.seeks_miss = answers == nullptr;
  }

  /// The solution has no answers yet, and its reasons say why there may be more.
  Solution run(bool with_summaries);
  bool has_shortcuts() const { return rig_.caveats.has_shortcuts(); }
  bool can_widen() const { return selecting_.can_widen(); }
  bool resumes(Machine& machine) override { return selecting_.resumes(machine); }
  void on_merge(Machine& machine, State& both) override { selecting_.on_merge(machine, both); }
  bool has_miss() const { return has_miss_; }
  std::unique_ptr<State> start(Machine& machine) override { return rig_.staging.start(machine); }
  void on_end(Machine& machine) override;
  void on_unfinished(Machine& machine, size_t count) override;
  void on_lull(uint64_t work) override;
  void on_cost(Machine& machine, Cost cost, uint64_t branch, uint64_t amount) override {
    stuck_.on_cost(machine, cost, branch, amount);
  }
  std::optional<Bearing> bearing(const State& state) override {
    return answers_ ? bearing_of(goals_, engine_, state) : std::nullopt;
  }
  std::unique_ptr<Strategy> strategy(uint64_t seed) override {
    return goals_.prunes() ? make_target_strategy(seed) : selecting_.strategy(seed);
  }
  std::string name() const override { return name_; }
  void take_notes(Machine& machine, Notes& notes) override;
  bool on_note(const Note& note, bool is_known) override;

private:
  void consider_candidate(Machine& machine);
  void try_guessing(uint64_t work);
  void try_inverting(uint64_t work);

  Task& task_;
  Engine& engine_;
  const Launch& launch_;
  const Goals& goals_;
  Answers* answers_;
  std::atomic<bool> has_miss_{false};
  Rig rig_;
  GoalWatch watch_;
  Selecting selecting_;
  StuckReport stuck_;
  Search* search_ = nullptr;
  bool may_invert_ = is_plain(goals_.selection), may_have_stages_ = true;
  uint64_t inversion_work_ = 0;
  std::atomic<unsigned> paths_{0}; ///< that have ended, up to `many_paths`
  bool may_guess_ = false;
  std::unique_ptr<Guesser> guesser_;
  UsedInputs used_{launch_};
  std::string name_;
};

void Solving::consider_candidate(Machine& machine) {
  Solution found{.status = Solution::Status::Candidate,
                 .launch = rig_.staging.answer(machine),
                 .reached = machine.state().ending->detail,
                 .provenance = selecting_.provenance(machine.state())};
  const std::lock_guard lock(task_.mutex);
  if (!task_.candidate || found.provenance.injected.size() < task_.candidate->provenance.injected.size())
    task_.candidate = std::move(found);
}

void Solving::on_end(Machine& machine) {
  if (paths_ < many_paths) ++paths_;
  used_.note(machine);
  watch_.judge_ending(machine);
  if (!machine.state().unchecked.is(1) || !selecting_.on_end(machine)) return;
  const Ending& ending = *machine.state().ending;
  if (!answers_ && ending.kind != Ending::Kind::Goal) {
    has_miss_ = true;
    return search_->finish();
  }
  if (answers_ && ending.kind == Ending::Kind::Goal) {
    answers_->consider(machine, rig_.staging);
    if (is_injected(machine.state())) consider_candidate(machine);
  }
  report_cut_path(machine, engine_);
  // That is far more often a wrong library or a fault of ours than what the program does for real.
  if (ending.kind == Ending::Kind::Crashed && machine.state().last_fork.address == 0 &&
      machine.state().path.variable_bits() == 0)
    machine.report({Caveat::Kind::Gap, "the program crashes before any input matters, with " + ending.detail,
                    "see whether clew run does what the real program does"});
  if (machine.state().unchecked.is(1)) machine.require(Value::truth(!is_repeat(machine.state())));
}

void Solving::on_lull(uint64_t work) {
  // Up to there, the search goes on for an input that replays.
  constexpr uint64_t work_after_candidate = 32'000'000;
  if (const std::lock_guard lock(task_.mutex); task_.candidate)
    return work >= work_after_candidate ? search_->finish() : void();
  try_guessing(work);
  try_inverting(work);
}

void Solving::try_guessing(uint64_t work) {
  if (paths_ + search_->stats().waiting < many_paths) return;
  if (std::exchange(may_guess_, false)) guesser_ = Guesser::of(engine_, launch_, goals_, used_.list());
  if (std::optional<Answers::Answer> answer = guesser_ ? guesser_->go_on(work) : std::nullopt)
    answers_->accept(std::move(*answer));
}

void Solving::try_inverting(uint64_t work) {
  if (!may_invert_ || !answers_ || answers_->wanted() != 1 || engine_.stop.raised()) return;
  // What looks like a stage earns far more than was given, so the search first catches up.
  if (work < inversion_work_) return;
  // Most programs with stages have shown one by then.
  constexpr uint64_t long_search = 40'000'000, idle_share = 8;
  Inversion inversion;
  try {
    inversion = invert(engine_, launch_, goals_, may_have_stages_ ? work : work / idle_share);
  } catch (const UserError&) {
    // A run on its own samples may come to a function that a library lacks.
    if (goals_.inversion.is_asked_for()) throw;
  }
  may_have_stages_ = inversion.has_stages || 2 * work < long_search;
  may_invert_ = inversion.wants_more;
  inversion_work_ += inversion.work;
  if (inversion.answer) answers_->accept(std::move(*inversion.answer));
}

void Solving::on_unfinished(Machine& machine, size_t count) {
  used_.note(machine);
  stuck_.on_unfinished(machine, count);
}

void Solving::take_notes(Machine& /*machine*/, Notes& notes) {
  rig_.take_notes(notes);
  used_.take_notes(notes);
  answers_->take_notes(notes);
}

bool Solving::on_note(const Note& note, bool /*is_known*/) {
  return note.kind == "answer" ? answers_->on_note(note) : rig_.on_note(note) || used_.on_note(note);
}

Solution Solving::run(bool with_summaries) {
  if (answers_)
    name_ = fmt::format("solve{}{}{}", goals_.prunes() ? " pruned" : "",
                        with_summaries ? "" : " without summaries",
                        answers_->cuts_at_lines() ? "" : " with later lines");
  const EngineOptions& options = engine_.options;
  std::vector<Observer*> observers = {&watch_, &selecting_};
  std::optional<Summaries> summaries;
  if (const System* system = engine_.platform->system(); system) {
    observers.push_back(&summaries.emplace(*system, rig_.hooks, rig_.resolvers, goals_.avoid_output.empty()));
    if (!with_summaries) summaries->only_watch();
  }
  // Units and plugins are to see the kernel's part in reading and printing.
  if (launch_.guest && with_summaries && is_plain(goals_.selection))
    if (auto program = static_cast<vm::OnMachine&>(*engine_.platform).prepare_summaries(launch_, rig_.hooks))
      observers.push_back(
          &summaries.emplace(std::move(*program), rig_.hooks, rig_.resolvers, goals_.avoid_output.empty()));
  MachineSetup setup = rig_.machine_setup(observers);
  SearchOptions searching = options.search;
  selecting_.equip(setup, searching);
  may_guess_ = answers_ && answers_->wanted() == 1 && is_plain(goals_.selection) && searching.merges &&
               searching.strategy == StrategyKind::Fair && searching.allows(LaneKind::Guessing);
  const SearchStats stats = run_search(engine_, std::move(setup), searching, *this, [&](Search& search) {
    search_ = &search;
    constexpr uint64_t work_on_request = 50'000'000;
    if (with_summaries == options.summaries && goals_.inversion.is_asked_for())
      try_inverting(work_on_request);
  });

  Solution solution{.assumptions = describe_bounds(launch_, used_.list()), .stats = stats};
  append_new(solution.assumptions, selecting_.describe(Caveat::Kind::Assumption));
  if (answers_ && answers_->found().size() == answers_->wanted()) return solution;
  append_new(solution.assumptions, rig_.describe(Caveat::Kind::Assumption));
  if (!options.solver.command.empty())
    solution.assumptions.emplace_back("the solver that was named is right where it answers unsat");
  append_new(solution.reasons, stuck_.describe({"if it cannot lead to the goal, --avoid it",
                                                "try a smaller input bound, --avoid or --avoid-output"}));
  append_new(solution.reasons, rig_.describe(Caveat::Kind::Gap));
  append_new(solution.reasons, selecting_.describe(Caveat::Kind::Gap));
  if (answers_ && answers_->has_left_out_note())
    solution.reasons.emplace_back("an answer that was found earlier or elsewhere had not been run again");
  if (task_.candidate && stats.waiting > 0)
    append_new(solution.reasons, {"the search stopped after a candidate"});
  if (solution.reasons.empty() && answers_ && answers_->found().empty())
    solution.reasons = describe_misplaced(engine_, goals_);
  if (engine_.stop.raised() && (solution.stats.waiting > 0 || !solution.reasons.empty()))
    solution.reasons.insert(solution.reasons.begin(), engine_.stop_reason());
  return solution;
}

Solution search(Task& task, const Launch& launch, const Goals& goals, Answers& answers) {
  const Engine& engine = task.engine;
  Solving quick(task, launch, goals, &answers);
  Solution first = quick.run(engine.options.summaries);
  if (first.reasons.empty() || engine.stop.raised() || task.candidate) return first;
  if (quick.can_widen()) {
    task.widens = true;
    Solution whole = search(task, launch, goals, answers);
    whole.stats += first.stats;
    whole.assumptions.emplace_back("the unit's paths did not settle it, so the environment forked too");
    return whole;
  }
  if (!engine.options.summaries || !quick.has_shortcuts()) return first;

  // The summaries have left out inputs that this program can tell apart.
  Solution second = Solving(task, launch, goals, &answers).run(false);
  second.stats += first.stats;
  if (answers.wanted() > 1)
    second.assumptions.emplace_back("summaries were not enough, so each spelling of a number counts");
  // An input that failed its replay may work with the code that the library picks for another processor.
  if ((!second.reasons.empty() && !launch.guest) || answers.has_failed_replay())
    append_new(second.reasons, first.reasons);
  return second;
}

/// Whether what follows an answer's last line can keep the program from the goal.
bool later_lines_matter(Task& task, const Goals& goals, const Answers& answers, Solution& solution) {
  for (const Launch& launch : answers.continuations()) {
    Solving check(task, launch, goals, nullptr);
    const Solution checked = check.run(task.engine.options.summaries);
    solution.stats += checked.stats;
    if (check.has_miss()) return true;
    append_new(solution.reasons, checked.reasons);
  }
  return false;
}

/// Pruning for a target may lose answers, so it only ever comes before a whole search.
Solution search_pruned_first(Task& task, const Launch& launch, Goals goals, Answers& answers) {
  Solution pruned = Solving(task, launch, goals, &answers).run(task.engine.options.summaries);
  if (pruned.reasons.empty() || task.engine.stop.raised()) return pruned;
  goals.may_prune = false;
  Solution whole = search(task, launch, goals, answers);
  whole.stats += pruned.stats;
  return whole;
}

} // namespace

Solution solve(Launch launch, const Goals& goals, const EngineOptions& options, StopFlag& stop) {
  return solve(std::move(launch), goals, options, stop, nullptr);
}

Solution solve(Launch launch, const Goals& goals, const EngineOptions& options, StopFlag& stop,
               const Confirmer& confirmer) {
  launch =
      as_model_has_it(for_search(with_variables(std::move(launch), goals.selection), goals), goals.selection);
  Engine engine(launch, options, stop);
  Task task{engine, {goals.selection, stop}};
  std::optional<Answers> answers(std::in_place, engine, launch, goals, true, confirmer);
  Solution solution = goals.prunes() ? search_pruned_first(task, launch, goals, *answers)
                                     : search(task, launch, goals, *answers);
  if (answers->found().size() < answers->wanted() && solution.reasons.empty() &&
      later_lines_matter(task, goals, *answers, solution))
    solution = search(task, launch, goals, answers.emplace(engine, launch, goals, false, confirmer));
  const std::span<const Answers::Answer> found = answers->found();
  solution.plugins = task.plugins.finish();
  solution.provenance.model = goals.selection.consistency;
  solution.in_qemu = found.empty() ? answers->miss() : found[0].confirmation;
  if (found.empty() && task.candidate) {
    solution.status = Solution::Status::Candidate;
    solution.launch = std::move(task.candidate->launch);
    solution.reached = std::move(task.candidate->reached);
    solution.provenance = std::move(task.candidate->provenance);
    return solution;
  }
  if (solution.plugins.error) append_new(solution.reasons, {*solution.plugins.error});
  if (found.empty()) {
    if (answers->miss() && solution.reasons.empty())
      solution.reasons.emplace_back("the answer that was found earlier misses the goal in QEMU");
    solution.status = solution.reasons.empty() ? Solution::Status::Unreachable : Solution::Status::Unknown;
    return solution;
  }
  solution.status = Solution::Status::Found;
  solution.launch = found[0].launch;
  solution.reached = *found[0].replay.reached;
  for (const Answers::Answer& other : found.subspan(1)) solution.others.push_back(other.launch);
  if (answers->wanted() > 1) {
    solution.is_exhaustive = found.size() < answers->wanted() && solution.reasons.empty();
    solution.assumptions.emplace_back(
        "answers do not differ by bytes that are not read, by what follows the end of the last line that "
        "matters, or by spellings that scanf reads alike");
  }
  solution.assumptions.push_back(fmt::format("the input was run again from {}, with no summaries",
                                             !launch.call.empty() ? "the call of " + escaped(launch.call)
                                             : launch.guest       ? "the snapshot"
                                                                  : "the program's start"));
  for (const Answers::Answer& answer : found) append_new(solution.assumptions, answer.replay.assumptions);
  return solution;
}

} // namespace clew
