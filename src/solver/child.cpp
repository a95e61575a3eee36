#include "solver/child.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <span>
#include <spawn.h>
#include <sstream>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace clew {
namespace {

constexpr off_t most_output = 64 << 20;

bool is_program(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

bool can_be_started(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_program(name);
  const char* path = std::getenv("PATH");
  std::istringstream folders(path ? path : "/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');)
    if (is_program(std::filesystem::path(folder) / name)) return true;
  return false;
}

/// Unlike a pipe, this never blocks either side, nor signals when the other has gone.
class MemoryFile {
public:
  explicit MemoryFile(std::string_view content = {}) : descriptor_(memfd_create("solver", MFD_CLOEXEC)) {
    if (descriptor_ < 0 || pwrite(descriptor_, content.data(), content.size(), 0) != std::ssize(content))
      throw UserError("cannot pass a query to the solver: {}", std::strerror(errno));
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  off_t size() const { return lseek(descriptor_, 0, SEEK_CUR); }
  std::string content() const {
    std::string bytes(std::clamp<off_t>(size(), 0, most_output), '\0');
    bytes.resize(std::max<ssize_t>(pread(descriptor_, bytes.data(), bytes.size(), 0), 0));
    return bytes;
  }

private:
  int descriptor_;
};

/// A process in a group of its own, so that whatever it starts ends with it.
class Child {
public:
  Child(std::vector<std::string> words, std::span<const MemoryFile, 3> streams) {
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i].descriptor(), i);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error = posix_spawnp(&id_, arguments[0], &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
      throw UserError("cannot start the solver \"{}\": {}", escaped(words[0]), std::strerror(error));
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    kill(-id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  /// It is not reaped here, so that its number cannot pass to another process before the group is killed.
  bool has_ended() const {
    siginfo_t ending{};
    return waitid(P_PID, id_, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid != 0;
  }

private:
  pid_t id_ = 0;
};

} // namespace

std::optional<std::vector<std::string>> split_words(std::string_view line) {
  std::vector<std::string> words;
  char quote = 0;
  bool is_in_word = false, is_escaped = false;
  for (const char c : line) {
    if (std::exchange(is_escaped, false)) {
      if (quote != 0 && std::string_view("\"\\$`").find(c) == std::string_view::npos) words.back() += '\\';
      words.back() += c;
      continue;
    }
    if (c == '#' && !is_in_word) break;
    const bool is_blank = quote == 0 && (c == ' ' || c == '\t');
    if (!std::exchange(is_in_word, !is_blank) && !is_blank) words.emplace_back();
    if (c == '\\' && quote != '\'')
      is_escaped = true;
    else if (quote == 0 ? c == '\'' || c == '"' : c == quote)
      quote = quote == 0 ? c : '\0';
    else if (!is_blank)
      words.back() += c;
  }
  return quote == 0 && !is_escaped ? std::optional(std::move(words)) : std::nullopt;
}

std::vector<std::string> parse_command(const std::string& command) {
  const std::optional<std::vector<std::string>> split = split_words(command);
  if (!split) throw UserError("the solver's command has an unclosed quote: {}", escaped(command));
  const std::vector<std::string>& words = *split;
  if (words.empty() || !can_be_started(words[0]))
    throw UserError("the solver \"{}\" is not a program that can be run",
                    escaped(words.empty() ? "" : words[0]));
  return words;
}

std::optional<std::string> run_child(const std::vector<std::string>& words, const std::string& input,
                                     std::chrono::milliseconds patience, const StopFlag& stop) {
  using Clock = std::chrono::steady_clock;
  const MemoryFile streams[] = {MemoryFile(input), MemoryFile(), MemoryFile()};
  const MemoryFile &output = streams[1], &errors = streams[2];
  const Child child(words, streams);
  for (const auto start = Clock::now(); !child.has_ended() && output.size() + errors.size() < most_output;) {
    if (stop.raised() || Clock::now() - start > patience) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return (output.size() > 0 ? output : errors).content();
}

} // namespace clew
