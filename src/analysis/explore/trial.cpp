#include "analysis/explore/trial.h"

#include "analysis/explore/trial_run.h"
#include "base/text.h"

#include <fmt/core.h>

namespace clew {
namespace {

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

/// A line may have been compiled several times over, and a stack may run out anywhere in a recursion.
std::string site_of(const Bug& bug) {
  const StackFrame& site = bug.site();
  if (bug.kind == BugKind::StackOverflow) return "";
  return site.line != 0 ? fmt::format("{}:{}", site.file, site.line) : site.place;
}

Trial run_trial(Engine& engine, CodeMap& code, const Launch& launch, const Checks& checks,
                const std::optional<Claim>& claim, uint64_t instructions, const Audience* audience) {
  const auto run = [&](bool replaces_heap) {
    return TrialRun(engine, code, launch, checks, {claim, audience, replaces_heap}).run(instructions);
  };
  Trial trial = run(true);
  // A function of the allocator that was not recognised cannot make sense of the checked heap's blocks.
  const bool is_doubtful = code.has_unnamed_library() && trial.bug && !trial.bug->backtrace.empty() &&
                           !trial.bug->backtrace[0].is_in_program &&
                           trial.outcome.kind == Outcome::Kind::Crashed;
  return is_doubtful ? run(false) : trial;
}

} // namespace clew
