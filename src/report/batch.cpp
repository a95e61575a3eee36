#include "report/batch.h"

#include "base/error.h"
#include "base/files.h"
#include "base/plural.h"
#include "base/text.h"
#include "report/json_parts.h"
#include "search/search.h"
#include "solver/child.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <spawn.h>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>

namespace clew {
namespace {

namespace fs = std::filesystem;
using Entry = BatchResult::Entry;

constexpr int negative = 1, failure = 2, incomplete = 3;
constexpr double default_seconds = 60;

fs::path new_folder(const std::string& given) {
  for (unsigned number = 1;; ++number) {
    const fs::path path = given.empty() ? fmt::format("clew-out/batch-{}", number) : given;
    make_folder(path);
    if (std::error_code error; fs::is_empty(path, error) && fs::create_directory(path / "targets", error))
      return path;
    if (!given.empty())
      throw UserError(
          "{} is there already, and earlier results are never overwritten; give a new or empty folder",
          escaped(given));
  }
}

/// With the batch's options wherever it has none of its own.
std::vector<std::string> words_for(const BatchTarget& target, const BatchOptions& options,
                                   const fs::path& folder) {
  std::vector<std::string> words = target.words;
  const auto has = [&](std::string_view name) {
    return std::any_of(words.begin(), std::ranges::find(words, "--"), [&](const std::string& word) {
      return word.starts_with(name) &&
             (name.size() == 2 || word.size() == name.size() || word[name.size()] == '=');
    });
  };
  const auto add = [&](std::string option) {
    words.insert(std::ranges::find(words, "--"), std::move(option));
  };
  if (!has("--json")) add("--json");
  if (!has("--timeout")) add(fmt::format("--timeout={}", options.limits.seconds.value_or(default_seconds)));
  if (!has("--jobs") && !has("-j")) add("--jobs=1");
  // A private Ray for each target would gain nothing over a process.
  const bool is_remote = !options.cluster.empty() && options.cluster != "local";
  if (!has("--cluster") && is_remote) add("--cluster=" + options.cluster);
  constexpr uint64_t least_memory = 32 << 20;
  if (!has("--max-memory") && (!is_remote || options.limits.memory))
    add(fmt::format(
        "--max-memory={}",
        std::max(options.limits.memory.value_or(default_memory_limit()) / options.jobs, least_memory)));
  if (words[words[0] == "vm" && words.size() > 1] != "profile" && !has("--output") && !has("-o") &&
      !has("--resume"))
    add("--output=" + folder.native());
  words.insert(words.begin(), options.clew);
  return words;
}

/// Nothing if it cannot be started, which the entry then says.
std::optional<pid_t> start(std::vector<std::string> words, Entry& entry) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, entry.file.c_str(), O_WRONLY | O_CREAT | O_EXCL,
                                   0666);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // It would otherwise get Ctrl-C twice, and the second kills.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t process = 0;
  const int cause = posix_spawnp(&process, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (cause == 0) return process;
  entry.exit_status = failure;
  entry.status = "error";
  entry.message = fmt::format("cannot run {}: {}", escaped(words[0]), std::strerror(cause));
  return std::nullopt;
}

void conclude(Entry& entry, int status) {
  const Json json = Json::parse(read_file(entry.file), nullptr, false);
  if (!WIFEXITED(status) || !json.is_object()) {
    entry.exit_status = failure;
    entry.status = "error";
    entry.message =
        WIFEXITED(status) ? "it gave no result" : fmt::format("it was killed by signal {}", WTERMSIG(status));
    return;
  }
  entry.exit_status = WEXITSTATUS(status);
  entry.status = json.value("status", "");
  entry.message = json.value("message", "");
  entry.bugs = json.value("bugs", Json::array()).size();
  entry.paths = json.value("/stats/paths"_json_pointer, uint64_t{0});
  entry.seconds = json.value("/stats/seconds"_json_pointer, 0.0);
}

std::string line_of(const BatchTarget& target) {
  std::string line;
  for (const std::string& word : target.words) line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

} // namespace

int BatchResult::exit_status() const {
  for (const int status : {failure, negative, incomplete})
    if (std::ranges::count(entries, status, &Entry::exit_status) != 0) return status;
  return 0;
}

std::vector<BatchTarget> read_targets(const std::string& path) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  const std::string text = read_file(path);
  if (text.find('\0') != std::string::npos) throw UserError("{} is not text in UTF-8", escaped(path));
  std::istringstream lines(text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  std::vector<BatchTarget> targets;
  size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with('\r')) line.pop_back();
    std::optional<std::vector<std::string>> words = split_words(line);
    if (++number; !words || line.find('\r') != std::string::npos)
      throw UserError("{}:{}: {}", escaped(path), number,
                      words ? "lines must end in a line feed"
                            : "a quote is not closed, or a backslash ends the line");
    if (!words->empty() && words->front() == "clew") words->erase(words->begin());
    if (!words->empty()) targets.push_back({number, std::move(*words)});
  }
  if (targets.empty())
    throw UserError("{} has no targets; each line is a command such as: explore ./program", escaped(path));
  return targets;
}

BatchResult run_batch(const std::vector<BatchTarget>& targets, const BatchOptions& given,
                      const StopFlag& stop) {
  BatchOptions options = given;
  options.jobs = std::min<size_t>(options.jobs == 0 ? usable_cores() : options.jobs, targets.size());
  const fs::path folder = new_folder(options.folder);
  BatchResult result{.folder = folder};
  for (const BatchTarget& target : targets) result.entries.push_back({target});

  std::map<pid_t, Entry*> running;
  bool has_told = false;
  for (auto next = result.entries.begin();
       !running.empty() || (next != result.entries.end() && !stop.raised());) {
    if (running.size() < options.jobs && next != result.entries.end() && !stop.raised()) {
      const fs::path own = folder / "targets" / std::to_string(next->target.line);
      next->file = own.native() + ".json";
      if (const auto process = start(words_for(next->target, options, own), *next))
        running[*process] = &*next;
      ++next;
      continue;
    }
    if (stop.raised() && !std::exchange(has_told, true))
      for (const auto& [process, entry] : running) kill(process, SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    std::erase_if(running, [](const auto& child) {
      int status = 0;
      return waitpid(child.first, &status, WNOHANG) != 0 && (conclude(*child.second, status), true);
    });
  }
  write_file(folder / "summary.json", to_json(result) + '\n');
  return result;
}

std::string to_text(const BatchResult& result) {
  std::string text = fmt::format("{:>5}  {:<12}{:>6}{:>11}{:>9}  {}\n", "line", "status", "bugs", "paths",
                                 "seconds", "command");
  std::map<std::string, size_t> counts;
  uint64_t bugs = 0;
  for (const Entry& entry : result.entries) {
    text += fmt::format("{:>5}  {:<12}{:>6}{:>11}{:>9.1f}  {}\n", entry.target.line, entry.status, entry.bugs,
                        entry.paths, entry.seconds, line_of(entry.target));
    if (!entry.message.empty()) text += fmt::format("       {}\n", entry.message);
    ++counts[entry.status];
    bugs += entry.bugs;
  }
  text += counted(result.entries.size(), "target") + ':';
  for (const auto& [status, count] : counts) text += fmt::format(" {} {},", count, status);
  return text + fmt::format(" {}\nsaved in {}\n", counted(bugs, "bug"), escaped(result.folder));
}

std::string to_json(const BatchResult& result) {
  Json targets = Json::array();
  for (const Entry& entry : result.entries) {
    Json json = {{"line", entry.target.line}, {"command", line_of(entry.target)},
                 {"status", entry.status},    {"exit", entry.exit_status},
                 {"bugs", entry.bugs},        {"paths", entry.paths},
                 {"seconds", entry.seconds}};
    if (!entry.message.empty()) json["message"] = entry.message;
    if (!entry.file.empty()) json["result"] = entry.file;
    targets.push_back(std::move(json));
  }
  const bool is_complete = std::ranges::all_of(result.entries, [](const Entry& entry) {
    return entry.exit_status <= negative && entry.status != "incomplete";
  });
  return dump(
      {{"status", is_complete ? "complete" : "incomplete"}, {"targets", targets}, {"saved", result.folder}});
}

} // namespace clew
