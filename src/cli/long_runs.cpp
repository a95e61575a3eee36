#include "cli/long_runs.h"

#include "analysis/mirror.h"
#include "base/text.h"
#include "cli/command_words.h"
#include "cli/driver.h"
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

/// A command, and the files that it names with their contents or their checksums.
struct Command {
  Words words;
  std::string program;
  std::vector<std::pair<std::string, std::string>> files;

  std::string packed() const {
    Packer into;
    into.text(program).number(words.size());
    for (const std::string& word : words) into.text(word);
    for (const auto& [path, contents] : files) into.text(path).text(contents);
    return into.bytes;
  }
  static Command unpacked(std::string_view bytes) {
    Unpacker from(bytes);
    Command command{.program = std::string(from.text())};
    for (size_t left = from.count(); left > 0; --left) command.words.emplace_back(from.text());
    while (!from.is_over()) {
      const std::string_view path = from.text();
      command.files.emplace_back(path, from.text());
    }
    return command;
  }
};

/// Those that are read as the options are.
std::vector<std::string> option_files(const Invocation& invocation) {
  std::vector<std::string> paths = invocation.symbol_files;
  paths.insert(paths.end(), invocation.sample_files.begin(), invocation.sample_files.end());
  return paths;
}

/// The program comes first.
Command identity_of(const Invocation& invocation) {
  const Launch& launch = invocation.launch;
  Command command{sort_words(invocation.words).lasting, launch.program};
  std::vector<std::string> paths = option_files(invocation);
  for (const Input& argument : launch.arguments) paths.push_back(argument.bytes);
  for (const Mount& mount : launch.mounts) paths.push_back(mount.host);
  if (launch.guest) paths.push_back(launch.guest->snapshot + "/manifest");
  std::erase_if(paths, [](const std::string& path) {
    std::error_code error;
    return !fs::is_regular_file(path, error);
  });
  if (!launch.guest || launch.guest->brings_program) paths.insert(paths.begin(), launch.program);
  for (const std::string& path : paths)
    command.files.emplace_back(path, fmt::format("{:016x}", checksum(Blob::of_file(path)->text())));
  return command;
}

/// With the options that the checkpoint has, and the invocation has left out.
Invocation continued(const Invocation& given, const Journal& journal) {
  const std::string folder = escaped(given.long_run.resume);
  const Command stored = Command::unpacked(journal.recall("command").value_or(""));
  const SortedWords words = sort_words(given.words);
  const Words own = with_word(words.lasting, given.launch.program, ""),
              known = with_word(stored.words, stored.program, "");
  if (const std::string unknown = first_unknown(own, known); !unknown.empty()) {
    std::string line = "clew";
    for (const std::string& word : stored.words) line += ' ' + shell_word(word);
    throw UserError("{} belongs to another search, which lacks {}: {}", folder, unknown, line);
  }
  // A file alone is not to run anything on this machine.
  if (const std::string missing = first_unknown(known, own, {"--solver", "--plugin"}); !missing.empty())
    throw UserError("{} was made with {}, which must be given again", folder, missing);
  Invocation whole = parse_command_line(
      with_options(with_options(with_word(stored.words, stored.program, given.launch.program), words.tuning),
                   words.local));
  whole.options.on_progress = given.options.on_progress;
  whole.options.frees_states = given.options.frees_states;
  whole.saves = given.saves || journal.recall("output");
  if (whole.launch.name.empty() && whole.launch.program != stored.program) whole.launch.name = stored.program;

  const Command now = identity_of(whole);
  for (size_t i = 0; i < std::max(now.files.size(), stored.files.size()); ++i)
    if (i >= now.files.size() || i >= stored.files.size() || now.files[i].second != stored.files[i].second)
      throw UserError("{} belongs to another program or input: {} is not as it was", folder,
                      escaped((i < stored.files.size() && i > 0 ? stored : now).files[i].first));
  return whole;
}

void check(const Invocation& invocation) {
  const auto& [checkpoint, resume, cluster] = invocation.long_run;
  std::error_code error;
  if (!checkpoint.empty() && !resume.empty() && !fs::equivalent(checkpoint, resume, error))
    throw UserError(
        "--resume goes on with the checkpoints in its own folder, so it takes no other --checkpoint");
  const auto refuse_if = [](bool holds, std::string_view what) {
    if (holds) throw UserError("{} cannot have a checkpoint or a cluster", what);
  };
  refuse_if(invocation.goals.answers > 1 || invocation.goals.asks_if_unique, "a search for several answers");
  refuse_if(!invocation.exploring.sync_folder.empty(), "a search with --sync");
  refuse_if(!invocation.profiling.secrets.empty(), "a search with --secret");
  if (cluster.empty()) return;
  const Launch& launch = invocation.launch;
  if (!invocation.exploring.seeds.empty()) throw UserError("--cluster takes no --seeds");
  if (launch.guest || (!launch.board && Blob::of_file(launch.program)->text().starts_with("MZ")))
    throw UserError("--cluster takes programs for Linux and firmware, not {}",
                    launch.guest ? "whole machines" : "programs for Windows");
}

Report perform_on_cluster(Invocation invocation, Journal& journal, StopFlag& stop) {
  const SortedWords words = sort_words(invocation.words);
  Command command{with_options(words.lasting, words.tuning), invocation.launch.program};
  command.files.emplace_back(invocation.launch.name, read_file(command.program));
  for (const std::string& path : option_files(invocation)) command.files.emplace_back(path, read_file(path));
  const Sandbox sandbox(invocation.launch);

  const Driver driver(invocation.long_run.cluster, std::exchange(invocation.options.search.jobs, 1));
  Coordinator coordinator(
      driver.connect(stop), journal, stop,
      {std::string(version()), command.packed(), std::bind_front(answer_from, std::cref(sandbox))});
  invocation.options.depot = &coordinator;
  return perform(invocation, stop);
}

/// With copies of its files in the working folder.
Invocation for_worker(Command command) {
  for (size_t number = 0; const auto& [path, contents] : command.files) {
    const bool is_program = number == 0;
    const std::string& original = is_program ? command.program : path;
    const fs::path copy =
        fs::current_path() / fmt::format("given-{}", number++) / fs::path(original).filename();
    make_folder(copy.parent_path());
    write_file(copy, contents);
    if (is_program) {
      command.words = with_word(command.words, original, copy);
      continue;
    }
    for (std::string& word : std::span(command.words.begin(), std::ranges::find(command.words, "--")))
      if (word == path || word.ends_with('=' + path))
        word.replace(word.size() - path.size(), path.size(), copy);
  }
  Invocation invocation = parse_command_line(command.words);
  const std::string& name = command.files.at(0).first;
  invocation.launch.name = name.empty() ? command.program : name;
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
    const std::string identity = identity_of(invocation).packed();
    journal.emplace(wanted.checkpoint, false).remember("command", identity);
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
    Invocation invocation = for_worker(Command::unpacked(depot.command()));
    mirror_sandbox(fs::current_path(), std::bind_front(&RemoteDepot::ask_for_file, &depot));
    invocation.options.depot = &depot;
    StopFlag stop;
    perform(invocation, stop);
    if (stop.cause() == StopCause::Memory) depot.fail("it has reached its memory limit; raise --max-memory");
    return success;
  } catch (const std::exception& error) {
    depot.fail(error.what());
  }
  return failure;
}

} // namespace clew
