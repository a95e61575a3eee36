#include "cli/driver.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <link.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace clew {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view script =
#include "embedded/cluster.py.inc"
    ;

/// pip puts the program beside the Python that it has installed Ray for.
std::string python_for(const fs::path& program) {
  if (const char* const given = std::getenv("CLEW_PYTHON"); given && *given) return given;
  std::error_code error;
  const fs::path beside = program.parent_path() / "python3";
  return fs::exists(program.parent_path().parent_path() / "pyvenv.cfg", error) ? beside.native() : "python3";
}

} // namespace

std::string clew_program() {
  std::error_code error;
  Dl_info symbol{};
  link_map* module = nullptr;
  dladdr1(script.data(), &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  if (!module || !*module->l_name) return fs::read_symlink("/proc/self/exe", error);
  // From the package to the prefix: with pip's --target, in the build folder, and in any other installation.
  const fs::path package = fs::path(module->l_name).parent_path();
  for (const char* prefix : {"..", "../..", "../../../.."})
    if (fs::path program = (package / prefix / "bin/clew").lexically_normal();
        fs::is_regular_file(program, error))
      return program;
  return "clew";
}

Driver::Driver(const std::string& address, unsigned workers) {
  const std::string program = clew_program();
  // Python would otherwise import from the working folder.
  std::array<std::string, 7> words = {python_for(program),
                                      "-c",
                                      "import sys; del sys.path[:sys.path[0] == '']; exec(sys.argv.pop(1))",
                                      std::string(script),
                                      address,
                                      std::to_string(workers),
                                      program};
  std::array<char*, words.size() + 1> pointers{};
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw UserError("cannot make a socket: {}", std::strerror(errno));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  // Ctrl-C is for this process, which then ends the driver in good order.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int cause = posix_spawnp(&process_, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (cause == 0) return;
  close(socket_);
  throw UserError("--cluster needs Python, but {} cannot be run: {}", escaped(words[0]),
                  std::strerror(cause));
}

Driver::~Driver() {
  close(socket_);
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

Channel Driver::connect(const StopFlag& stop) const {
  const Channel channel(socket_);
  if (const std::string trouble = channel.receive(stop).value_or(""); !trouble.empty())
    throw UserError("{}", escaped(trouble));
  return channel;
}

} // namespace clew
