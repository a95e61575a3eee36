#include "base/text.h"
#include "cli/cc.h"
#include "cli/completion.h"
#include "cli/long_runs.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

namespace clew {
namespace {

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
      options.on_progress = [this](const SearchStats& stats) { show(progress_line(stats).substr(0, 79)); };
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

/// A script that starts Clew may leave it a pipe that nothing ever writes to.
void take_standard_input(Launch& launch) {
  constexpr int patience = 250; // milliseconds
  if (isatty(STDIN_FILENO)) return;
  if (pollfd input{STDIN_FILENO, POLLIN, 0}; poll(&input, 1, patience) == 1)
    launch.standard_input.bytes.assign(std::istreambuf_iterator<char>(std::cin), {});
  else
    print("clew: nothing has come on standard input, so the program gets none\n", stderr);
}

void connect_streams(Launch& launch, bool json) {
  launch.pass_through = !json;
  // A whole machine gets all its input before it starts.
  if (launch.guest)
    take_standard_input(launch);
  else if (json && !isatty(STDIN_FILENO))
    launch.standard_input.bytes.assign(std::istreambuf_iterator<char>(std::cin), {});
  // A closed pipe is the guest's business.
  std::signal(SIGPIPE, SIG_IGN);
}

void connect_trace(Invocation& invocation, bool json) {
  const bool is_printed = invocation.tracing.output == "-";
  if (is_printed && json) throw UserError("--json needs standard output, so --output cannot be -");
  if (!invocation.tracing.inputs.empty()) return;
  json || is_printed ? take_standard_input(invocation.launch) : connect_streams(invocation.launch, false);
}

void die_of(int signal) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

int perform_and_print(Invocation& invocation, bool json) {
  using Command = Invocation::Command;
  if (invocation.command == Command::Help) return print(invocation.text), success;
  if (invocation.command == Command::Run) connect_streams(invocation.launch, json);
  if (invocation.command == Command::Trace) connect_trace(invocation, json);
  if (invocation.command == Command::Stability && invocation.stabilising.inputs.empty())
    take_standard_input(invocation.launch);
  if (invocation.command == Command::Profile && !invocation.launch.has_symbolic_input() &&
      invocation.long_run.resume.empty())
    take_standard_input(invocation.launch);
  if (!invocation.launch.pass_through || invocation.command == Command::Trace) stop_on_signals();
  std::optional<ProgressLine> progress;
  if (invocation.command == Command::Solve || invocation.command == Command::Explore ||
      invocation.command == Command::Profile || !invocation.driving.modules.empty())
    progress.emplace(invocation.options);
  invocation.needs_json = json;
  Report report = perform(invocation, stop_flag);
  progress.reset();
  print(report.warning, stderr);
  print(json ? report.json += '\n' : report.text);
  if (!json) print(report.remark, stderr);
  if (report.signal != 0) die_of(report.signal);
  return report.status;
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
    if (!words.empty() && words[0] == "cc")
      return words.size() == 1 || words[1] == "--help" || words[1] == "-h"
                 ? (print(to_text(cc_help())), success)
                 : build_harness(std::span(words).subspan(1));
    if (!words.empty() && words[0] == "complete")
      return print(complete({words.begin() + 1, words.end()})), success;
    if (words.size() == 1 && words[0] == "worker") return work_for_cluster();
    Invocation invocation = parse_command_line(words);
    return perform_and_print(invocation, json);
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
