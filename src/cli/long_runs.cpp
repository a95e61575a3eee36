#include "cli/long_runs.h"

#include "analysis/guest_reads.h"
#include "analysis/mirror.h"
#include "base/text.h"
#include "cli/driver.h"
#include "cli/stored_command.h"
#include "search/cluster/coordinator.h"
#include "search/cluster/remote_depot.h"
#include "search/search.h"

#include <csignal>
#include <filesystem>
#include <sys/prctl.h>
#include <unistd.h>

namespace clew {
namespace {

namespace fs = std::filesystem;

void check(const Invocation& invocation) {
  const auto& [checkpoint, resume, cluster] = invocation.long_run;
  std::error_code error;
  if (!checkpoint.empty() && !resume.empty() && !fs::equivalent(checkpoint, resume, error))
    throw UserError(
        "--resume goes on with the checkpoints in its own folder, so it takes no other --checkpoint");
  if (!invocation.exploring.sync_folder.empty())
    throw UserError("a search with --sync cannot have a checkpoint or a cluster");
  if (cluster.empty()) return;
  const Launch& launch = invocation.launch;
  if (launch.guest || (!launch.board && Blob::of_file(launch.program)->text().starts_with("MZ")))
    throw UserError("--cluster takes programs for Linux and firmware, not {}",
                    launch.guest ? "whole machines" : "programs for Windows");
}

Report perform_on_cluster(Invocation invocation, Journal& journal, StopFlag& stop) {
  const std::string command = pack_for_workers(invocation);
  const Sandbox sandbox(invocation.launch);
  const auto answer_for_file = [&](std::string_view question) {
    std::string answer = answer_from(sandbox, question);
    remember_reads(journal, sandbox);
    return answer;
  };
  const Driver driver(invocation.long_run.cluster, std::exchange(invocation.options.search.jobs, 1));
  Coordinator coordinator(driver.connect(stop), journal, stop,
                          {std::string(version()), command, answer_for_file});
  invocation.options.depot = &coordinator;
  return perform(invocation, stop);
}

Invocation for_worker(std::string_view command) {
  Invocation invocation = unpack_for_worker(command);
  invocation.saves = false;
  invocation.options.search.jobs = 1;
  std::optional<uint64_t>& memory = invocation.options.limits.memory;
  if (!memory) memory = default_memory_limit() / usable_cores();
  return invocation;
}

} // namespace

Report perform_long_run(Invocation invocation, StopFlag& stop) {
  check(invocation);
  const LongRun wanted = invocation.long_run;
  std::optional<Journal> journal;
  if (!wanted.resume.empty()) {
    invocation = continued(invocation, journal.emplace(wanted.resume, true));
    check(invocation);
  } else if (!wanted.checkpoint.empty()) {
    remember_command(invocation, journal.emplace(wanted.checkpoint, false));
    journal->flush();
  } else {
    journal.emplace();
  }
  invocation.options.depot = &*journal;
  Report report =
      wanted.cluster.empty() ? perform(invocation, stop) : perform_on_cluster(invocation, *journal, stop);
  journal->flush();
  return report;
}

Report perform_batch(const Invocation& invocation, const StopFlag& stop) {
  const std::string& list = invocation.launch.program;
  const std::vector<BatchTarget> targets = read_targets(list);
  for (const BatchTarget& target : targets) {
    try {
      using Kind = Invocation::Command;
      if (const Kind kind = parse_command_line(target.words).command;
          kind != Kind::Solve && kind != Kind::Explore && kind != Kind::Profile)
        throw UserError("a target is a solve, explore or profile command");
    } catch (const UserError& error) {
      throw UserError("{}:{}: {}", escaped(list), target.line, error.what());
    }
  }
  BatchOptions options = invocation.batch;
  options.clew = clew_program();
  const BatchResult result = run_batch(targets, options, stop);
  const int status = result.exit_status();
  return {status == incomplete && invocation.allows_incomplete ? success : status, to_json(result),
          to_text(result)};
}

int work_for_cluster() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  RemoteDepot depot(Channel(STDIN_FILENO), version());
  try {
    Invocation invocation = for_worker(depot.command());
    mirror_sandbox(fs::current_path(), std::bind_front(&RemoteDepot::ask_for_file, &depot));
    invocation.options.depot = &depot;
    StopFlag stop;
    perform(invocation, stop);
    if (stop.cause() == StopCause::Memory) depot.report_full();
    return success;
  } catch (const std::exception& error) {
    depot.fail(error.what());
  }
  return failure;
}

} // namespace clew
