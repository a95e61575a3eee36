#include "os/linux/system.h"

#include "base/error.h"
#include "os/linux/abi/abi.h"
#include "os/linux/settings.h"
#include "os/linux/start.h"
#include "os/windows/layout.h"

namespace clew {
namespace {

constexpr std::string_view orderly_calls[] = {
    "brk",      "mmap",   "mmap2",  "munmap",       "mprotect",       "madvise",
    "close",    "dup",    "dup2",   "dup3",         "pipe",           "pipe2",
    "clone",    "clone3", "fork",   "vfork",        "wait4",          "waitpid",
    "waitid",   "getpid", "gettid", "rt_sigaction", "rt_sigprocmask", "set_robust_list",
    "getrandom"};

std::unordered_map<uint32_t, SystemCall> calls_of(const Abi& abi) {
  std::unordered_map<std::string_view, SystemCall> handled;
  for (const auto group : {io_calls, descriptor_calls, path_calls, status_calls, memory_calls, segment_calls,
                           process_calls, setting_calls, time_calls, signal_calls, timer_calls, futex_calls,
                           clone_calls, exit_calls, execve_calls, pipe_calls, poll_calls, socket_calls})
    for (const SystemCall& call : group()) handled.emplace(call.name, call);
  for (const std::string_view name : orderly_calls) handled.at(name).is_orderly = true;
  std::unordered_map<uint32_t, SystemCall> calls;
  for (const auto& [number, name] : numbered_calls(abi)) {
    const auto found = handled.find(name);
    calls.emplace(number, found == handled.end() ? SystemCall{name} : found->second);
  }
  return calls;
}

} // namespace

System::System(const Launch& launch)
    : program(std::make_unique<Image>(launch.contents ? launch.contents : Blob::of_file(launch.program),
                                      launch.program)),
      arch(program->arch()), abi(describe_abi(arch)), sandbox(launch), layout(abi->layout), seed(launch.seed),
      calls(calls_of(*abi)) {
  if (program->pe()) {
    layout = windows::memory_layout(arch);
    program_module = module_of(*program, windows::program_bias(*program, layout));
    program_module.is_program = true;
    return;
  }
  layout.program = launch.load_address.value_or(layout.program);
  State empty(arch);
  empty.process().components.edit<ProcessInfo>();
  const Executable executable = place_executable(*this, empty, *program, !launch.no_libs);
  program_module = executable.program;
  program_module.is_program = true;
  interpreter = executable.interpreter;
}

System::~System() = default;

const Image* System::image_of(const std::shared_ptr<const Blob>& file, const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = images_.try_emplace(file.get(), file, nullptr);
  try {
    if (is_new) place->second.second = std::make_unique<Image>(file, name);
  } catch (const UserError&) {
    return nullptr;
  }
  const std::shared_ptr<const Image> image = place->second.second;
  // What is mapped of a PE file is not the file itself.
  if (is_new) images_.try_emplace(image->file().get(), image->file(), image);
  return image.get();
}

} // namespace clew
