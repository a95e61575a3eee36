#include "analysis/explore/trial_run.h"

#include "arch/windows.h"
#include "os/linux/input_files.h"

#include <fmt/core.h>

namespace clew {

class TrialRun::Recorder final : public Tracker {
public:
  explicit Recorder(TrialRun& run) : run_(run) {}

  void on_block(const ir::Block& block, uint64_t from) override {
    constexpr size_t longest_route = 1 << 16;
    auto& [trial, seen, newest_block] = run_.record_;
    const Edge edge{from, block.address};
    if (from != 0 && trial.route.size() < longest_route) trial.route.push_back(edge);
    if (!seen.insert(mix(edge.key(), block.bytes.size())).second) return;
    if (from != 0) trial.edges.push_back(edge);
    uint16_t& size = trial.blocks[block.address];
    size = std::max<uint16_t>(size, block.bytes.size());
    newest_block = block.address;
  }
  bool may_miss_blocks() const override { return !run_.options_.is_repeated; }

private:
  TrialRun& run_;
};

TrialRun::TrialRun(Engine& engine, CodeMap& code, Launch launch, const Checks& checks, const Options& options)
    : code_(code), launch_(std::move(launch)), options_(options), rig_(engine, launch_),
      checkers_(rig_, launch_, code, checks, options.claim), harness_(rig_, launch_, code, checkers_),
      machine_(machine_setup()) {}

MachineSetup TrialRun::machine_setup() {
  if (!options_.replaces_heap) checkers_.keep_real_heap();
  std::vector<Observer*> observers = {&checkers_, &harness_, &output_};
  if (const Audience* audience = options_.audience)
    observers.push_back(&selecting_.emplace(audience->selection, launch_, rig_, audience->plugins, false));
  MachineSetup setup = rig_.machine_setup(observers);
  setup.make_monitor = [this](Machine& machine) {
    return checkers_.make_monitor(machine, std::make_unique<Recorder>(*this));
  };
  if (selecting_) selecting_->equip(setup);
  return setup;
}

bool TrialRun::can_repeat(const Engine& engine, const Launch& launch, const Checks& checks) {
  const Platform& platform = *engine.platform;
  // Uninitialised memory is made of terms, which would pile up.
  return platform.system() && !is_windows(platform.arch()) && !launch.pass_through && !checks.uninitialized;
}

Trial TrialRun::run(uint64_t instructions) {
  const std::unique_ptr<State> state = rig_.staging.start(machine_);
  if (options_.is_repeated) {
    watch_input_files(*state, launch_);
    const auto keep = [this](Machine& machine) {
      if (!at_entry_) at_entry_ = {machine.state(), record_, output_.text};
    };
    rig_.hooks.add({rig_.engine.platform->entry(), keep});
  }
  return finish(*state, instructions);
}

std::optional<Trial> TrialRun::again(const Launch& launch, uint64_t instructions) {
  if (!at_entry_) return std::nullopt;
  State state = at_entry_->state;
  if (!replace_input_files(state, launch)) return std::nullopt;
  launch_.standard_input = launch.standard_input;
  launch_.files = launch.files;
  harness_.read_given_objects();
  record_ = at_entry_->record;
  output_.text = at_entry_->output;
  return finish(state, instructions);
}

Trial TrialRun::finish(State& state, uint64_t instructions) {
  const Engine& engine = rig_.engine;
  machine_.enter(state);
  // Only memory that was never written is symbolic here, and the run goes on as if it held zeros.
  while (!state.ending && state.instructions < instructions && !engine.stop.raised() &&
         machine_.run(state, instructions - state.instructions) != Pause::Infeasible)
    machine_.forks().clear();

  if (selecting_ && state.ending) selecting_->on_end(machine_);
  Trial trial = std::move(record_.trial);
  trial.instructions = state.instructions;
  trial.has_ended = state.ending.has_value();
  trial.outcome = engine.outcome(machine_);
  // The function had blocks of the heap in their place.
  trial.outcome.buffers.clear();
  if (const Finding* finding = state.ending ? checkers_.judge_ending(machine_) : nullptr) {
    trial.bug = bug_of(engine, code_, machine_, *finding, launch_);
    trial.bug->claim = options_.claim;
    if (selecting_) trial.bug->provenance = selecting_->provenance(state);
    const bool has_died =
        trial.outcome.kind == Outcome::Kind::Crashed || trial.outcome.kind == Outcome::Kind::Exited;
    if (!has_died)
      trial.outcome = {Outcome::Kind::Ended, 0,
                       fmt::format("was stopped at a bug ({})", bug_name(finding->kind))};
    // A block that a bug ends has run only up to there.
    const uint64_t reached = machine_.pc() - record_.newest_block;
    if (const auto last = trial.blocks.find(record_.newest_block);
        last != trial.blocks.end() && reached < last->second)
      last->second = reached + 1;
  }
  trial.output = std::move(output_.text);
  trial.assumptions = rig_.describe(Caveat::Kind::Assumption);
  if (auto missed = selecting_ ? selecting_->missed_injections(state) : std::nullopt)
    trial.assumptions.push_back(std::move(*missed));
  trial.gaps = rig_.describe(Caveat::Kind::Gap);
  return trial;
}

} // namespace clew
