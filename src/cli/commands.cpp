#include "cli/commands.h"

#include "analysis/trace/samples.h"
#include "base/files.h"
#include "cli/completion.h"
#include "cli/long_runs.h"
#include "cli/net.h"
#include "formats/streams.h"

#include <csignal>

namespace clew {
namespace {

void write_page(const Invocation& invocation, const Solution& solution) {
  // An answer has raised the search's flag, and many programs go on for ever after the goal.
  StopFlag fresh;
  EngineOptions options = invocation.options;
  options.search.path_instructions = 50'000'000;
  const bool is_found = solution.status == Solution::Status::Found;
  write_file(invocation.page,
             to_html(solution, invocation.launch.program,
                     is_found ? examine(solution.launch, {}, {}, options, fresh) : Exploration()));
}

/// The results so far are reported with the error.
Report with_error(Report report, const PluginResults& plugins) {
  if (!plugins.error) return report;
  report.status = failure;
  report.remark = fmt::format("clew: error: {}\n", *plugins.error);
  return report;
}

Report solve_command(const Invocation& invocation, StopFlag& stop) {
  if (!invocation.output_folder.empty()) make_folder(invocation.output_folder);
  const Solution solution =
      invocation.uses_qemu
          ? vm::solve_and_confirm(invocation.launch, invocation.goals, invocation.options, stop)
          : solve(invocation.launch, invocation.goals, invocation.options, stop);
  std::optional<SavedAnswer> saved;
  std::string warning;
  try {
    if ((solution.status == Solution::Status::Found || solution.status == Solution::Status::Candidate) &&
        invocation.saves)
      saved = save_result(solution, invocation.goals, invocation.output_folder);
  } catch (const UserError& error) {
    warning = fmt::format("clew: the answer is not saved: {}\n", error.what());
  }
  if (!invocation.page.empty()) write_page(invocation, solution);
  const int status = solution.status == Solution::Status::Found         ? success
                     : solution.status == Solution::Status::Unreachable ? negative
                                                                        : incomplete;
  return with_error({status, to_json(solution, saved), to_text(solution, saved), warning}, solution.plugins);
}

int status_of(const Exploration& result) {
  return !result.bugs.empty() ? negative : result.is_complete() ? success : incomplete;
}

Report explore_command(const Invocation& invocation, StopFlag& stop) {
  const Exploration result =
      invocation.saves ? explore_into(invocation.output_folder, invocation.writes_ktests, invocation.launch,
                                      invocation.exploring, invocation.options, stop)
                       : explore(invocation.launch, invocation.exploring, invocation.options, stop);
  const int status = status_of(result);
  return with_error({status == incomplete && invocation.allows_incomplete ? success : status, to_json(result),
                     to_text(result)},
                    result.plugins);
}

SavedResult open_result(const Invocation& invocation) {
  SavedResult saved = load_result(invocation.launch.program);
  saved.launch.sysroot = invocation.launch.sysroot;
  saved.launch.mounts = invocation.launch.mounts;
  saved.goals.selection.plugins = invocation.goals.selection.plugins;
  return saved;
}

int status_of(const Replay& replay) {
  return replay.reached ? success : replay.outcome.kind == Outcome::Kind::Incomplete ? incomplete : negative;
}

/// With the bug's report, if it is met again.
std::pair<Replay, std::string> replay_bug(const SavedResult& saved, const EngineOptions& options,
                                          StopFlag& stop) {
  std::string output;
  const Exploration run = examine(saved.launch, saved.bug->checks, saved.bug->claim, options, stop, &output,
                                  saved.goals.selection);
  return {as_replay(run, std::move(output)), run.bugs.empty() ? "" : '\n' + to_text(run.bugs[0])};
}

Report driver_command(const Invocation& invocation, StopFlag& stop) {
  const auto make = [&] {
    return (invocation.command == Invocation::Command::Reverse ? drivers::reverse : drivers::test)(
        invocation.driving, invocation.options, stop);
  };
  const drivers::Study result =
      invocation.saves ? study_into(invocation.output_folder, invocation.driving, make) : make();
  return {!result.bugs.empty()                                     ? negative
          : result.reasons.empty() || invocation.allows_incomplete ? success
                                                                   : incomplete,
          to_json(result), to_text(result)};
}

Report replay_driver_bug(const Invocation& invocation, StopFlag& stop) {
  const drivers::SavedBug saved = drivers::load_bug(invocation.launch.program);
  const drivers::Study run = replay(saved.options, saved.bug.scenario, invocation.options, stop);
  const auto bug =
      std::ranges::find_if(run.bugs, [&](const drivers::Bug& one) { return one.is_like(saved.bug); });
  Replay result{.outcome = {Outcome::Kind::Ended, 0, "has run its course"}};
  if (!run.reasons.empty())
    result.outcome = {Outcome::Kind::Incomplete, 0, "stopped: " + *run.reasons.begin()};
  if (bug != run.bugs.end()) result.reached = fmt::format("{} at {}", bug->kind, bug->backtrace[0]);
  return {status_of(result), to_json(result), to_text(result) + (result.reached ? '\n' + to_text(*bug) : "")};
}

Report replay_command(const Invocation& invocation, StopFlag& stop) {
  if (drivers::is_saved_bug(invocation.launch.program)) return replay_driver_bug(invocation, stop);
  const SavedResult saved = open_result(invocation);
  if (saved.bug) {
    const auto [result, report] = replay_bug(saved, invocation.options, stop);
    return with_error({status_of(result), to_json(result), to_text(result) + report}, result.plugins);
  }
  const Replay result = replay(saved.launch, saved.goals, invocation.options, stop);
  return with_error({status_of(result), to_json(result), to_text(result)}, result.plugins);
}

Report explain_command(const Invocation& invocation, StopFlag& stop) {
  const SavedResult saved = open_result(invocation);
  if (saved.goals.selection.recipes)
    throw UserError("explain cannot make the injections of a candidate; it is for clew replay");
  if (saved.bug && (saved.launch.call == fuzz_target || !harness_objects(saved.launch).empty()))
    throw UserError("explain cannot follow the inputs of a harness; its bugs are for clew replay");
  const auto [checked, report] =
      saved.bug ? replay_bug(saved, invocation.options, stop) : std::pair<Replay, std::string>();
  Explanation result = explain(saved.launch, saved.bug ? Goals{.find_crash = true} : saved.goals,
                               invocation.options, stop, saved.given);
  if (saved.bug) {
    result.replay = checked;
    result.replay.assumptions.emplace_back(
        "the steps are those of a run without checks, which goes on after the bug unless it dies there");
  }
  return {result.cut_short ? incomplete : status_of(result.replay), to_json(result),
          to_text(result) + report};
}

Report confirm_command(const Invocation& invocation, StopFlag& stop) {
  const SavedResult saved = open_result(invocation);
  const Replay result = vm::run_in_qemu(saved.launch, saved.bug ? Goals{.find_crash = true} : saved.goals,
                                        invocation.options.limits.seconds, stop);
  return {status_of(result), to_json(result), to_text(result)};
}

Report snapshot_command(const Invocation& invocation, StopFlag& stop) {
  vm::SnapshotOptions options = invocation.snapshot;
  options.cache_folder = invocation.options.cache_folder;
  for (const Input& argument : invocation.launch.arguments) options.arguments.push_back(argument.bytes);
  if (invocation.command == Invocation::Command::Snapshot) vm::make_snapshot(options, stop);
  const vm::Description made = vm::describe(options.folder);
  return {success, to_json(made), to_text(made, invocation.command == Invocation::Command::Describe)};
}

RunResult run_in_qemu(const Invocation& invocation, StopFlag& stop) {
  const bool is_printed = invocation.launch.pass_through;
  const Replay run = vm::run_in_qemu(
      invocation.launch, {}, invocation.options.limits.seconds, stop, [&](std::string_view text) {
        if (is_printed) std::fwrite(text.data(), 1, text.size(), stdout), std::fflush(stdout);
      });
  return {run.outcome, is_printed ? "" : run.output};
}

Report run_command(const Invocation& invocation, StopFlag& stop) {
  const RunResult result = invocation.uses_qemu ? run_in_qemu(invocation, stop)
                                                : run_program(invocation.launch, invocation.options, stop);
  const Outcome& outcome = result.outcome;
  Report report{.json = to_json(result), .text = result.output};
  if (outcome.kind != Outcome::Kind::Exited && outcome.code != SIGPIPE)
    report.remark = fmt::format("clew: the program {}\n{}", outcome.description, buffers_text(outcome));
  if (outcome.kind == Outcome::Kind::Exited) report.status = outcome.code;
  if (outcome.kind == Outcome::Kind::Incomplete) report.status = incomplete;
  if (outcome.kind == Outcome::Kind::Crashed) {
    report.signal = invocation.launch.guest ? 0 : outcome.code;
    report.status = 128 + outcome.code;
  }
  return report;
}

Report trace_command(const Invocation& invocation, StopFlag& stop) {
  const TraceResult result = trace(invocation.launch, invocation.tracing, invocation.options, stop);
  // Standard output may be the program's, or the trace's.
  const bool is_printed = invocation.launch.pass_through || invocation.tracing.output == "-";
  return {.status = result.reasons.empty() || invocation.allows_incomplete ? success : incomplete,
          .json = to_json(result),
          .text = is_printed ? "" : to_text(result),
          .remark = is_printed ? to_text(result) : ""};
}

Report stability_report(const Invocation& invocation, const Stability& result, const std::string& title) {
  using Status = Stability::Status;
  if (!invocation.page.empty()) write_file(invocation.page, to_html(result, title));
  const bool is_well = result.status == Status::Stable || invocation.allows_incomplete;
  return {result.status == Status::Unstable ? negative
          : is_well                         ? success
                                            : incomplete,
          to_json(result), to_text(result)};
}

Report profile_command(const Invocation& invocation, StopFlag& stop) {
  ProfileOptions wanted = invocation.profiling;
  wanted.shapes = invocation.goals.shapes;
  wanted.with_calls = !invocation.callgrind.empty();
  wanted.with_details = wanted.with_calls || !invocation.page.empty();
  const Profile result = profile(invocation.launch, wanted, invocation.options, stop);
  if (!invocation.page.empty()) write_file(invocation.page, to_html(result, invocation.launch.program));
  if (!invocation.callgrind.empty())
    write_file(invocation.callgrind, to_callgrind(result, invocation.launch.program));
  const Secrecy* const asked = wanted.secrets.empty() || !result.secrecy ? nullptr : &*result.secrecy;
  const bool is_settled = asked ? asked->branches == Secrecy::Verdict::Independent &&
                                      asked->addresses == Secrecy::Verdict::Independent
                                : result.is_complete();
  return {asked && !asked->leaks.empty()               ? negative
          : is_settled || invocation.allows_incomplete ? success
                                                       : incomplete,
          to_json(result), to_text(result)};
}

void guard_inputs(const Invocation& invocation) {
  std::vector<std::string> read = tracing::paths_given(invocation.launch, invocation.stabilising.inputs);
  read.insert(read.end(), invocation.comparing.traces.begin(), invocation.comparing.traces.end());
  for (const std::string& output :
       {invocation.page, invocation.goals.inversion.graph_file, invocation.callgrind})
    refuse_to_replace(output, read);
}

} // namespace

Report perform(const Invocation& invocation, StopFlag& stop) {
  guard_inputs(invocation);
  if (invocation.long_run.is_asked_for() && !invocation.options.depot)
    return perform_long_run(invocation, stop);
  switch (invocation.command) {
  case Invocation::Command::Solve: return solve_command(invocation, stop);
  case Invocation::Command::Explore: return explore_command(invocation, stop);
  case Invocation::Command::Replay: return replay_command(invocation, stop);
  case Invocation::Command::Explain: return explain_command(invocation, stop);
  case Invocation::Command::Run: return run_command(invocation, stop);
  case Invocation::Command::Batch: return perform_batch(invocation, stop);
  case Invocation::Command::Net: return perform_net(invocation.net_words, invocation.needs_json, stop);
  case Invocation::Command::Snapshot:
  case Invocation::Command::Describe: return snapshot_command(invocation, stop);
  case Invocation::Command::Confirm: return confirm_command(invocation, stop);
  case Invocation::Command::GuestFiles:
    vm::write_guest_files(invocation.snapshot.folder, invocation.options.cache_folder, stop);
    return {.json = "{}"};
  case Invocation::Command::Trace: return trace_command(invocation, stop);
  case Invocation::Command::Profile: return profile_command(invocation, stop);
  case Invocation::Command::Driver:
  case Invocation::Command::Reverse: return driver_command(invocation, stop);
  case Invocation::Command::Stability:
    return stability_report(invocation,
                            stability(invocation.launch, invocation.stabilising, invocation.options, stop),
                            invocation.launch.program);
  case Invocation::Command::Compare:
    return stability_report(invocation, compare_traces(invocation.comparing, invocation.options, stop),
                            invocation.comparing.traces[0]);
  case Invocation::Command::Completion: return {.text = completion_script(invocation.shell)};
  case Invocation::Command::Manual: return {.text = manual_page()};
  default: return {.text = invocation.text};
  }
}

} // namespace clew
