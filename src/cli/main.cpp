#include "base/files.h"
#include "base/text.h"
#include "cli/options.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <sys/resource.h>
#include <unistd.h>

namespace clew {
namespace {

enum ExitStatus { success = 0, negative = 1, failure = 2, incomplete = 3 };

StopFlag stop_flag;

void print(const std::string& text, std::FILE* stream = stdout) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0)
    if (stream == stdout) throw UserError("cannot write to standard output");
}

/// The first signal ends the work with a result; a second kills.
void stop_on_signals() {
  struct sigaction action {};
  action.sa_handler = [](int) { stop_flag.raise(StopCause::Interrupt); };
  action.sa_flags = SA_RESETHAND;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

/// One line on a terminal that each report overwrites.
class ProgressLine {
public:
  explicit ProgressLine(EngineOptions& options) {
    if (isatty(STDERR_FILENO))
      options.on_progress = [this](const SearchStats& stats) { show(progress_text(stats).substr(0, 79)); };
  }
  ~ProgressLine() {
    if (is_shown_) show("");
  }

private:
  void show(const std::string& text) {
    std::fprintf(stderr, "\r\x1b[K%s", text.c_str());
    is_shown_ = true;
  }
  bool is_shown_ = false;
};

int solve_command(Invocation& invocation, bool json) {
  stop_on_signals();
  if (!invocation.output_folder.empty()) make_folder(invocation.output_folder);
  const Solution solution = [&] {
    const ProgressLine progress(invocation.options);
    return solve(invocation.launch, invocation.goals, invocation.options, stop_flag);
  }();
  std::optional<SavedAnswer> saved;
  try {
    if (solution.status == Solution::Status::Found)
      saved = save_result(solution, invocation.goals, invocation.output_folder);
  } catch (const UserError& error) {
    print(fmt::format("clew: the answer is not saved: {}\n", error.what()), stderr);
  }
  print(json ? to_json(solution, saved) + '\n' : to_text(solution, saved));
  return solution.status == Solution::Status::Found         ? success
         : solution.status == Solution::Status::Unreachable ? negative
                                                            : incomplete;
}

SavedResult open_result(const Invocation& invocation) {
  stop_on_signals();
  SavedResult saved = load_result(invocation.launch.program);
  saved.launch.sysroot = invocation.launch.sysroot;
  saved.launch.mounts = invocation.launch.mounts;
  return saved;
}

int status_of(const Replay& replay) {
  return replay.reached ? success : replay.outcome.kind == Outcome::Kind::Incomplete ? incomplete : negative;
}

int replay_command(const Invocation& invocation, bool json) {
  const SavedResult saved = open_result(invocation);
  const Replay result = replay(saved.launch, saved.goals, invocation.options, stop_flag);
  print(json ? to_json(result) + '\n' : to_text(result));
  return status_of(result);
}

int explain_command(const Invocation& invocation, bool json) {
  const SavedResult saved = open_result(invocation);
  const Explanation result = explain(saved.launch, saved.goals, invocation.options, stop_flag, saved.given);
  print(json ? to_json(result) + '\n' : to_text(result));
  return result.cut_short ? incomplete : status_of(result.replay);
}

int run_command(Invocation& invocation, bool json) {
  invocation.launch.pass_through = !json;
  if (json && !isatty(STDIN_FILENO))
    invocation.launch.standard_input.bytes.assign(std::istreambuf_iterator<char>(std::cin), {});
  if (json) stop_on_signals();
  // A closed pipe is the guest's business.
  std::signal(SIGPIPE, SIG_IGN);
  const RunResult result = run_program(invocation.launch, invocation.options, stop_flag);
  const Outcome& outcome = result.outcome;
  print(json ? to_json(result) + '\n' : result.output);
  if (outcome.kind == Outcome::Kind::Exited) return outcome.code;
  if (!json && outcome.code != SIGPIPE)
    print(fmt::format("clew: the program {}\n{}", outcome.description, buffers_text(outcome)), stderr);
  if (outcome.kind == Outcome::Kind::Returned || outcome.kind == Outcome::Kind::Ended) return success;
  if (outcome.kind == Outcome::Kind::Incomplete) return incomplete;
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(outcome.code, SIG_DFL);
  std::raise(outcome.code);
  return 128 + outcome.code;
}

int fail(const std::string& message, bool json) {
  std::fputs((json ? error_json(message) + '\n' : fmt::format("clew: error: {}\n", message)).c_str(),
             json ? stdout : stderr);
  return failure;
}

int run_command_line(const std::vector<std::string>& words) {
  const bool json =
      std::find(words.begin(), std::ranges::find(words, "--"), "--json") != std::ranges::find(words, "--");
  try {
    Invocation invocation = parse_command_line(words);
    switch (invocation.command) {
    case Invocation::Command::Solve: return solve_command(invocation, json);
    case Invocation::Command::Replay: return replay_command(invocation, json);
    case Invocation::Command::Explain: return explain_command(invocation, json);
    case Invocation::Command::Run: return run_command(invocation, json);
    default: print(invocation.help); return success;
    }
  } catch (const UserError& error) {
    return fail(error.what(), json);
  } catch (const std::bad_alloc&) {
    return fail("the machine is out of memory; set a lower --max-memory", json);
  } catch (const std::exception& error) {
    return fail(fmt::format("a fault in Clew itself: {}", escaped(error.what())), json);
  }
}

} // namespace
} // namespace clew

int main(int count, char** words) { return clew::run_command_line({words + 1, words + count}); }
