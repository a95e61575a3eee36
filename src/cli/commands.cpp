#include "cli/commands.h"

#include "base/files.h"

#include <csignal>

namespace clew {
namespace {

Report solve_command(const Invocation& invocation, StopFlag& stop) {
  if (!invocation.output_folder.empty()) make_folder(invocation.output_folder);
  const Solution solution = solve(invocation.launch, invocation.goals, invocation.options, stop);
  std::optional<SavedAnswer> saved;
  std::string warning;
  try {
    if (solution.status == Solution::Status::Found && invocation.saves)
      saved = save_result(solution, invocation.goals, invocation.output_folder);
  } catch (const UserError& error) {
    warning = fmt::format("clew: the answer is not saved: {}\n", error.what());
  }
  const int status = solution.status == Solution::Status::Found         ? success
                     : solution.status == Solution::Status::Unreachable ? negative
                                                                        : incomplete;
  return {status, to_json(solution, saved), to_text(solution, saved), warning};
}

SavedResult open_result(const Invocation& invocation) {
  SavedResult saved = load_result(invocation.launch.program);
  saved.launch.sysroot = invocation.launch.sysroot;
  saved.launch.mounts = invocation.launch.mounts;
  return saved;
}

int status_of(const Replay& replay) {
  return replay.reached ? success : replay.outcome.kind == Outcome::Kind::Incomplete ? incomplete : negative;
}

Report replay_command(const Invocation& invocation, StopFlag& stop) {
  const SavedResult saved = open_result(invocation);
  const Replay result = replay(saved.launch, saved.goals, invocation.options, stop);
  return {status_of(result), to_json(result), to_text(result)};
}

Report explain_command(const Invocation& invocation, StopFlag& stop) {
  const SavedResult saved = open_result(invocation);
  const Explanation result = explain(saved.launch, saved.goals, invocation.options, stop, saved.given);
  return {result.cut_short ? incomplete : status_of(result.replay), to_json(result), to_text(result)};
}

Report run_command(const Invocation& invocation, StopFlag& stop) {
  const RunResult result = run_program(invocation.launch, invocation.options, stop);
  const Outcome& outcome = result.outcome;
  Report report{.json = to_json(result), .text = result.output};
  if (outcome.kind != Outcome::Kind::Exited && outcome.code != SIGPIPE)
    report.remark = fmt::format("clew: the program {}\n{}", outcome.description, buffers_text(outcome));
  if (outcome.kind == Outcome::Kind::Exited) report.status = outcome.code;
  if (outcome.kind == Outcome::Kind::Incomplete) report.status = incomplete;
  if (outcome.kind == Outcome::Kind::Crashed) {
    report.signal = outcome.code;
    report.status = 128 + outcome.code;
  }
  return report;
}

} // namespace

Report perform(const Invocation& invocation, StopFlag& stop) {
  switch (invocation.command) {
  case Invocation::Command::Solve: return solve_command(invocation, stop);
  case Invocation::Command::Replay: return replay_command(invocation, stop);
  case Invocation::Command::Explain: return explain_command(invocation, stop);
  case Invocation::Command::Run: return run_command(invocation, stop);
  default: return {.text = invocation.help};
  }
}

} // namespace clew
