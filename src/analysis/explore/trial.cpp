#include "analysis/explore/trial.h"

#include "analysis/explore/harness.h"
#include "analysis/output_log.h"
#include "analysis/select/selecting.h"
#include "base/text.h"

#include <fmt/core.h>
#include <unordered_set>

namespace clew {
namespace {

class Recorder final : public Tracker {
public:
  explicit Recorder(Trial& trial) : trial_(trial) {}

  void on_block(const ir::Block& block, uint64_t from) override {
    constexpr size_t longest_route = 1 << 16;
    const Edge edge{from, block.address};
    if (from != 0 && trial_.route.size() < longest_route) trial_.route.push_back(edge);
    if (!seen_.insert(mix(edge.key(), block.bytes.size())).second) return;
    if (from != 0) trial_.edges.push_back(edge);
    uint16_t& size = trial_.blocks[block.address];
    size = std::max<uint16_t>(size, block.bytes.size());
    newest_ = block.address;
  }

  /// A block that a bug ends has run only up to there.
  void cut_at(uint64_t pc) {
    if (const auto last = trial_.blocks.find(newest_);
        last != trial_.blocks.end() && pc - newest_ < last->second)
      last->second = pc - newest_ + 1;
  }

private:
  Trial& trial_;
  std::unordered_set<uint64_t> seen_;
  uint64_t newest_ = 0;
};

Backtrace backtrace_of(const Engine& engine, const CodeMap& code, const State& state, Trace trace) {
  std::erase(trace, 0);
  // What starts the program is of no interest.
  const auto outermost = std::find_if(trace.rbegin(), trace.rend(), [&](uint64_t pc) {
    return code.is_program(pc) && !code.is_entry_code(pc);
  });
  if (outermost != trace.rend()) trace.erase(outermost.base(), trace.end());
  Backtrace frames;
  for (const uint64_t pc : trace) {
    const Location location = engine.platform->locate(state, engine.platform->arch().code_address(pc));
    StackFrame& frame = frames.emplace_back();
    frame.address = engine.places.shown(location);
    frame.place = engine.places.describe(location);
    frame.module = location.module ? escaped(location.module->name) : "";
    frame.function = engine.places.function_of(location);
    if (const std::optional<SourceLine> line = engine.places.line_of(location))
      frame.file = line->file, frame.line = line->line;
    frame.is_in_program = code.is_program(pc);
  }
  return frames;
}

Trial run_once(Engine& engine, CodeMap& code, const Launch& launch, const Checks& checks,
               const std::optional<Claim>& claim, uint64_t instructions, const Audience* audience,
               bool replaces_heap) {
  Trial trial;
  Rig rig(engine, launch);
  Checkers checkers(rig, launch, code, checks, claim);
  if (!replaces_heap) checkers.keep_real_heap();
  Harness harness(rig, launch, code, checkers);
  OutputLog output;
  std::vector<Observer*> observers = {&checkers, &harness, &output};
  std::optional<Selecting> selecting;
  if (audience)
    observers.push_back(&selecting.emplace(audience->selection, launch, rig, audience->plugins, false));
  MachineSetup setup = rig.machine_setup(observers);
  Recorder* recorder = nullptr;
  setup.make_monitor = [&](Machine& machine) {
    auto made = std::make_unique<Recorder>(trial);
    recorder = made.get();
    return checkers.make_monitor(machine, std::move(made));
  };
  if (selecting) selecting->equip(setup);
  Machine machine(std::move(setup));
  const std::unique_ptr<State> state = rig.staging.start(machine);
  // Only memory that was never written is symbolic here, and the run goes on as if it held zeros.
  while (!state->ending && state->instructions < instructions && !engine.stop.raised() &&
         machine.run(*state, instructions - state->instructions) != Pause::Infeasible)
    machine.forks().clear();

  if (selecting && state->ending) selecting->on_end(machine);
  trial.instructions = state->instructions;
  trial.outcome = engine.outcome(machine);
  // The function had blocks of the heap in their place.
  trial.outcome.buffers.clear();
  if (const Finding* finding = state->ending ? checkers.judge_ending(machine) : nullptr) {
    trial.bug = bug_of(engine, code, machine, *finding, launch);
    trial.bug->claim = claim;
    if (selecting) trial.bug->provenance = selecting->provenance(*state);
    const bool has_died =
        trial.outcome.kind == Outcome::Kind::Crashed || trial.outcome.kind == Outcome::Kind::Exited;
    if (!has_died)
      trial.outcome = {Outcome::Kind::Ended, 0,
                       fmt::format("was stopped at a bug ({})", bug_name(finding->kind))};
    recorder->cut_at(machine.pc());
  }
  trial.output = std::move(output.text);
  trial.assumptions = rig.describe(Caveat::Kind::Assumption);
  if (auto missed = selecting ? selecting->missed_injections(*state) : std::nullopt)
    trial.assumptions.push_back(std::move(*missed));
  trial.gaps = rig.describe(Caveat::Kind::Gap);
  return trial;
}

} // namespace

Bug bug_of(const Engine& engine, const CodeMap& code, Machine& machine, const Finding& finding,
           Launch launch) {
  const auto frames = [&](const Trace& trace) { return backtrace_of(engine, code, machine.state(), trace); };
  return {finding.kind,
          describe(machine, finding),
          frames(finding.trace.empty() ? trace_of(machine) : finding.trace),
          frames(finding.allocated),
          frames(finding.freed),
          std::move(launch)};
}

const StackFrame& Bug::site() const {
  static const StackFrame unknown{.place = "an unknown place"};
  const auto own = std::ranges::find_if(backtrace, &StackFrame::is_in_program);
  return own != backtrace.end() ? *own : backtrace.empty() ? unknown : backtrace[0];
}

Trial run_trial(Engine& engine, CodeMap& code, const Launch& launch, const Checks& checks,
                const std::optional<Claim>& claim, uint64_t instructions, const Audience* audience) {
  Trial trial = run_once(engine, code, launch, checks, claim, instructions, audience, true);
  // A function of the allocator that was not recognised cannot make sense of the checked heap's blocks.
  const bool is_doubtful = code.has_unnamed_library() && trial.bug && !trial.bug->backtrace.empty() &&
                           !trial.bug->backtrace[0].is_in_program &&
                           trial.outcome.kind == Outcome::Kind::Crashed;
  return is_doubtful ? run_once(engine, code, launch, checks, claim, instructions, audience, false) : trial;
}

} // namespace clew
