#include "analysis/drivers/drivers.h"

#include "analysis/drivers/contracts.h"
#include "analysis/drivers/fork_queue.h"
#include "analysis/drivers/recorder.h"
#include "analysis/drivers/watch.h"
#include "analysis/drivers/workload.h"
#include "analysis/rig.h"
#include "analysis/stop_reason.h"
#include "analysis/vm/debian.h"
#include "analysis/vm/linux/failures.h"
#include "analysis/vm/snapshot.h"
#include "analysis/vm/vm.h"
#include "arch/x86.h"
#include "base/error.h"
#include "base/plural.h"

#include <filesystem>

namespace clew::drivers {
namespace {

constexpr uint64_t instructions_a_run = 1 << 18;
/// For one call by the workload, and for the kernel to load the modules.
constexpr uint64_t longest_call = 30'000'000, longest_loading = 5'000'000'000;
constexpr uint64_t most_work_a_path = 100'000'000;

Unit unit_of(const Options& options, const EngineOptions& engine, const StopFlag& stop,
             const vm::LinuxKernel& kernel) {
  if (options.modules.empty()) throw UserError("give a module");
  if (options.bars.size() > Device().bars.size()) throw UserError("a device has at most six BARs");
  return {kernel, modules_to_load(options.modules,
                                  [&] { return vm::GuestParts(engine.cache_folder, stop).modules(); })};
}

class Session final : public Observer {
public:
  Session(const Options& options, Purpose purpose, const EngineOptions& engine, StopFlag& stop)
      : options_(options), engine_(engine), stop_(stop),
        snapshot_(vm::Snapshot::open(options.snapshot.empty() || options.snapshot == "default"
                                         ? vm::default_snapshot(engine.cache_folder, stop)
                                         : options.snapshot)),
        kernel_(snapshot_.kernel_file()), pc_(snapshot_.machine()),
        bench_(options, purpose, unit_of(options, engine, stop, kernel_)), hardware_(bench_), checks_(bench_),
        workload_(bench_, hardware_, [this] { on_start(); }), translator_(pc::arch(), engine.cache_folder),
        machine_(
            {.translator = translator_,
             .kernel = pc_,
             .stop = stop,
             .hooks = &bench_.hooks,
             .observers = {this},
             .solver = engine.solver,
             .jit = engine.jit,
             .disassemble = instruction_at_pc,
             .make_monitor = [this](Machine&) { return make_watch(bench_, hardware_, checks_, seen_); }}),
        queue_(bench_.unit, options.tries, engine.search.seed), watchdog_(engine.limits, stop) {
    pc_.add(hardware_);
    vm::add_failure_hooks(kernel_, bench_.hooks);
    bench_.wants_choice = [this](uint64_t key) { return queue_.wants_choice(key); };
    bench_.wants_bug = [this](const std::string& kind, const std::string& place, unsigned detours) {
      constexpr unsigned most_attempts = 8;
      Known& known = known_[{place, kind}];
      return (!known.bug || detours < known.detours) && ++known.attempts <= most_attempts;
    };
    if (purpose == Purpose::Reversing) study_.recovery.emplace();
    load();
  }

  Study search() {
    for (auto state = origin_ ? std::make_unique<State>(*origin_) : nullptr; state && !stop_.raised();
         state = queue_.take()) {
      follow(std::move(state));
      confirm_suspects();
      tidy();
      if (options_.enough_coverage && bench_.unit.least_coverage() >= *options_.enough_coverage) {
        study_.assumptions.insert(
            fmt::format("the search stopped at a coverage of {}%", *options_.enough_coverage));
        break;
      }
    }
    return finish();
  }

  Study replay(const Scenario& scenario) {
    if (origin_) note_ending(*run_again(scenario, nullptr));
    study_.bugs = std::move(bench_.suspects);
    return finish();
  }

  void on_caveat(Machine& /*machine*/, const Caveat& caveat) override {
    (caveat.kind == Caveat::Kind::Gap ? study_.reasons : study_.assumptions).insert(caveat.what);
  }

private:
  struct Known {
    std::optional<Bug> bug; ///< from the path with the fewest detours
    unsigned detours = 0, attempts = 0;
  };

  /// Runs up to where the last module starts, which is the same on every path.
  void load() {
    constexpr uint64_t getpid = 39, usual_flags = 0x202;
    std::unique_ptr<State> state = pc_.start(machine_);
    bench_.begin(machine_, workload_.routine());
    if (pc::privilege(*state) != 0) {
      machine_.registers().set(x86_slot::ax, getpid);
      machine_.registers().set(x86_slot::cx, machine_.pc());
      machine_.registers().set(x86_slot::r11, usual_flags);
      pc_.system_call(machine_, ir::Jump::SystemCall);
    }
    for (const uint64_t start = state->instructions; !state->ending && !stop_.raised();) {
      machine_.run(*state, instructions_a_run);
      if (state->instructions - start > longest_loading)
        bench_.abandon("no process makes a system call, or the kernel hangs");
    }
    if (!bench_.is_started && stop_.raised()) return;
    if (!bench_.is_started)
      throw UserError("the snapshot's kernel did not load the modules: {}", state->ending->detail);
    state->ending.reset();
    bench_.begin_request();
    origin_ = std::move(state);
  }

  void on_start() {
    add_resource_contracts(bench_, checks_);
    add_context_contracts(bench_, checks_, hardware_);
    bench_.is_started = true;
    machine_.end({Ending::Kind::Goal});
  }

  Pause run(State& state) {
    const Pause pause = machine_.run(state, instructions_a_run);
    if (pause == Pause::Budget && state.instructions - bench_.path().call_began > longest_call)
      bench_.abandon(fmt::format("a request had not ended after {} million instructions, after {}",
                                 longest_call / 1'000'000, bench_.unit.describe(bench_.site())));
    if (pause == Pause::Ended) check_for_oops(bench_);
    return pause;
  }

  void follow(std::unique_ptr<State> state) {
    // A path that is given up in a polling loop hands on to the last that left the loop.
    constexpr unsigned most_handovers = 8;
    std::unique_ptr<State> heir;
    const uint64_t work_before = machine_.work(), instructions_before = state->instructions;
    for (unsigned handovers = 0; !stop_.raised();) {
      const Pause pause = run(*state);
      for (std::unique_ptr<State>& fork : std::exchange(machine_.forks(), {})) {
        if (fork->components.find<Path>()->chosen == 0) heir = std::make_unique<State>(*fork);
        queue_.add(std::move(fork));
      }
      if (pause == Pause::Infeasible && state->instructions == instructions_before) queue_.note_infeasible();
      if (pause == Pause::Infeasible) return;
      if (pause == Pause::Postponed && (state->postponements > 2 || !bench_.unit.is_new_block(machine_.pc())))
        bench_.abandon(fmt::format("a condition near {} was too hard for the solver",
                                   bench_.unit.describe(bench_.site())));
      if (machine_.work() - work_before > most_work_a_path)
        bench_.abandon(
            fmt::format("a path took too much work, after {}", bench_.unit.describe(bench_.site())));
      if (!state->ending) continue;
      ++study_.stats.paths;
      note_ending(*state);
      if (state->ending->kind == Ending::Kind::Exited) return record();
      if (!heir || !bench_.path().device.is_polled || ++handovers > most_handovers) return;
      state = std::move(heir);
    }
  }

  void note_ending(const State& state) {
    if (!state.ending || stop_.raised()) return;
    const auto& [kind, code, detail] = *state.ending;
    if (kind == Ending::Kind::Exhausted || kind == Ending::Kind::Stuck)
      study_.assumptions.insert("given up: " + detail);
    if (kind == Ending::Kind::Unsupported || kind == Ending::Kind::Crashed)
      study_.reasons.insert(
          fmt::format("a path ended at {}: {}", bench_.unit.describe(state.thread().pc), detail));
  }

  std::unique_ptr<State> run_again(const Scenario& scenario, Recorder* recorder) {
    bench_.replay.emplace(scenario).recorder = recorder;
    auto state = std::make_unique<State>(*origin_);
    while (!state->ending && !stop_.raised()) run(*state);
    bench_.replay.reset();
    return state;
  }

  void confirm_suspects() {
    for (const Bug& suspect : std::exchange(bench_.suspects, {})) {
      const unsigned detours = run_again(suspect.scenario, nullptr)->components.find<Path>()->detours;
      for (Bug& bug : std::exchange(bench_.suspects, {}))
        if (bug.is_like(suspect)) {
          Known& known = known_[{bug.backtrace[0], bug.kind}];
          known.bug = std::move(bug);
          known.detours = detours;
        }
    }
  }

  /// If the path that has just ended runs code that no recording does.
  void record() {
    const uint64_t block = bench_.path().unrecorded;
    if (!study_.recovery || block == 0 || seen_.recorded.contains(block)) return;
    Recorder recorder(bench_);
    run_again(bench_.scenario(machine_.state().path.model()), &recorder);
    if (stop_.raised() || !recorder.is_whole()) return;
    seen_.recorded.insert(recorder.blocks().begin(), recorder.blocks().end());
    study_.recovery->paths.push_back(recorder.text());
    for (IoSequence& sequence : recorder.sequences()) study_.recovery->sequences.insert(std::move(sequence));
  }

  void tidy() {
    constexpr size_t fewest_terms = 1 << 21;
    if (std::exchange(memory_warnings_, watchdog_.memory_warnings()) != memory_warnings_) {
      queue_.drop_half();
      study_.reasons.insert("paths were dropped because memory ran short; raise --max-memory");
    }
    if (machine_.terms().size() > 2 * live_terms_ + fewest_terms) {
      std::vector<State*> live = queue_.states();
      live.push_back(origin_.get());
      machine_.collect_terms(live);
      live_terms_ = machine_.terms().size();
    }
    constexpr double between_reports = 0.25; // seconds
    if (engine_.on_progress && watchdog_.seconds() > study_.stats.seconds + between_reports)
      engine_.on_progress(update_stats());
  }

  const SearchStats& update_stats() {
    const SolverStats solved = machine_.solver_stats();
    return study_.stats = {study_.stats.paths,
                           queue_.states().size(),
                           machine_.stats().instructions,
                           machine_.stats().compiled_instructions,
                           solved.queries,
                           solved.sat_calls,
                           watchdog_.seconds()};
  }

  Study finish() {
    for (auto& [key, known] : known_)
      if (known.bug)
        study_.bugs.push_back(std::move(*known.bug));
      else
        study_.reasons.insert(fmt::format("a suspected {} at {} did not replay", key.second, key.first));
    if (stop_.raised()) study_.reasons.insert(describe_stop(stop_, engine_.limits, watchdog_));
    if (queue_.left_out() != 0)
      study_.assumptions.insert(
          fmt::format("each side of a branch was followed at most {}, which left out {}",
                      counted(options_.tries, "time"), counted(queue_.left_out(), "fork")));
    study_.snapshot = std::filesystem::absolute(snapshot_.folder);
    study_.modules = bench_.unit.flow();
    study_.entries = bench_.entries;
    study_.registers = hardware_.registers();
    if (study_.recovery) study_.recovery->source = as_c(bench_.unit, seen_.blocks);
    update_stats();
    translator_.save();
    return std::move(study_);
  }

  const Options& options_;
  const EngineOptions& engine_;
  StopFlag& stop_;
  vm::Snapshot snapshot_;
  vm::LinuxKernel kernel_;
  pc::Pc pc_;
  Bench bench_;
  Hardware hardware_;
  MemoryChecks checks_;
  SeenCode seen_;
  Workload workload_;
  Translator translator_;
  Machine machine_;
  ForkQueue queue_;
  Watchdog watchdog_;
  std::unique_ptr<State> origin_;
  std::map<std::pair<std::string, std::string>, Known> known_; ///< by place and kind
  uint32_t memory_warnings_ = 0;
  size_t live_terms_ = 0;
  Study study_;
};

} // namespace

Study test(const Options& options, const EngineOptions& engine, StopFlag& stop) {
  return Session(options, Purpose::Testing, engine, stop).search();
}

Study reverse(const Options& options, const EngineOptions& engine, StopFlag& stop) {
  return Session(options, Purpose::Reversing, engine, stop).search();
}

Study replay(const Options& options, const Scenario& scenario, const EngineOptions& engine, StopFlag& stop) {
  return Session(options, Purpose::Testing, engine, stop).replay(scenario);
}

} // namespace clew::drivers
