#include "base/text.h"
#include "report/exploration.h"
#include "report/text.h"

#include "base/plural.h"

#include <fmt/core.h>

namespace clew {
namespace {

std::string frames_text(std::string_view title, const Backtrace& frames) {
  std::string text = frames.empty() || title.empty() ? "" : fmt::format("  {}\n", title);
  for (size_t depth = 0; const StackFrame& frame : frames)
    text += fmt::format("    #{} {}\n", depth++, frame.place);
  return text;
}

} // namespace

std::string to_text(const Bug& bug) {
  std::string text =
      fmt::format("{}{}: {}\n{}{}{}{}", bug_name(bug.kind), bug.is_candidate() ? " (candidate)" : "",
                  bug.description, frames_text("", bug.backtrace), frames_text("freed at", bug.freed),
                  frames_text("allocated at", bug.allocated), inputs_text(bug.launch));
  text += provenance_text(bug.provenance);
  if (!bug.command.empty()) text += fmt::format("  run it:    {}\n", bug.command);
  if (!bug.replay.empty()) text += fmt::format("  replay it: {}\n", bug.replay);
  return text;
}

std::string verdict_text(const Exploration& exploration) {
  const CoverageReport& coverage = exploration.coverage;
  const auto [covered, lines] = coverage.line_counts();
  return fmt::format(
      "{}: {}; {} covered {}{} and {}", exploration.is_complete() ? "complete" : "incomplete",
      exploration.bugs.empty() ? "no bugs were found" : counted(exploration.bugs.size(), "bug"),
      exploration.tests.empty() ? "the search"
                                : counted(exploration.tests.size() + exploration.unlisted_tests, "test"),
      lines == 0 ? "" : fmt::format("{} of {}, ", covered, counted(lines, "line")),
      counted(coverage.block_count(), "block"), counted(coverage.edges, "edge"));
}

std::string to_text(const Exploration& exploration) {
  std::string text;
  for (const Bug& bug : exploration.bugs) text += to_text(bug) + '\n';
  text += verdict_text(exploration) + '\n';
  if (!exploration.folder.empty())
    text += fmt::format("see {}\n", shell_word(exploration.folder + "/report.html"));
  return text + plugins_text(exploration.plugins) + list("reasons", exploration.reasons) +
         list("assumptions", exploration.assumptions) + '\n' + progress_text(exploration.stats) + '\n';
}

Replay as_replay(const Exploration& run, std::string output) {
  Replay replay{.outcome = run.tests.at(0).ending.value_or(Outcome()),
                .output = std::move(output),
                .assumptions = run.assumptions,
                .plugins = run.plugins};
  if (run.bugs.empty()) return replay;
  replay.reached = fmt::format("{} at {}", bug_name(run.bugs[0].kind), run.bugs[0].site().place);
  replay.provenance = run.bugs[0].provenance;
  return replay;
}

} // namespace clew
