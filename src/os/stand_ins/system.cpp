// Functions that are little more than a system call.
#include "os/stand_ins/heap.h"

#include <climits>
#include <csignal>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>

namespace clew::stand_in {
namespace {

Call::Words arguments_from(const Call& call, unsigned first, Call::Words before = {}) {
  while (before.size() < 6) before.emplace_back(call.argument(first++));
  return before;
}

/// Where there are two calls, the one with wide user ids is meant.
Value pass_on(Call& call) {
  const std::string wide = std::string(call.name) + "32";
  return call.checked_call(call.runtime.has_call(wide) ? wide : call.name, arguments_from(call, 0));
}

Value open_path(Call& call) { return call.checked_call("openat", arguments_from(call, 0, {AT_FDCWD})); }

template <unsigned SizeArgument, unsigned RoomArgument>
void check_room(const Call& call) {
  if (!call.machine.prefer(ule(call.argument(SizeArgument), call.argument(RoomArgument))))
    libc::abort_for_overflow();
}

/// As a system call takes it from argument `index` on.
void add_offset(const Call& call, Call::Words& words, Value offset) {
  const Arch& arch = call.machine.arch();
  if (arch.word_bits == 64) return void(words.emplace_back(offset));
  if (arch.calls.aligns_pairs && words.size() % 2 == 1) words.emplace_back(0);
  for (const bool is_high : {arch.big_endian, !arch.big_endian})
    words.emplace_back(extract(offset, is_high ? 32 : 0, 32));
}

Value transfer_at(Call& call) {
  unsigned index = 3;
  Call::Words words = {call.argument(0), call.argument(1), call.argument(2)};
  add_offset(call, words, call.offset_argument(index));
  return call.checked_call(call.name.starts_with("pread") ? "pread64" : "pwrite64", words);
}

Value seek(Call& call) {
  unsigned index = 1;
  const Value offset = call.narrow_offset(index),
              result = call.checked_call("lseek", {call.argument(0), offset, call.argument(index)});
  return call.offset_result(result);
}

Value truncate_file(Call& call) {
  unsigned index = 1;
  return call.checked_call(call.name.starts_with('f') ? "ftruncate" : "truncate",
                           {call.argument(0), call.narrow_offset(index)});
}

Value map_memory(Call& call) {
  unsigned index = 5;
  const Value offset = call.offset_argument(index);
  Call::Words words = arguments_from(call, 0);
  words[5] = call.word_bits() == 32 ? offset >> page_bits : offset;
  if (call.word_bits() == 32 || !call.runtime.abi.maps_from_memory)
    return call.checked_call(call.word_bits() == 32 ? "mmap2" : "mmap", words);
  for (size_t i = 0; i < words.size(); ++i)
    call.store_word(call.scratch(0) + i * call.word_bytes(), words[i]);
  return call.checked_call("mmap", {call.scratch(0)});
}

Value move_break(Call& call) {
  const Value old = call.system_call("brk", {0}),
              wanted = call.name == "sbrk" ? old + call.argument(0) : call.argument(0);
  if (!call.machine.branch(eq(call.system_call("brk", {wanted}), wanted))) return call.fail(ENOMEM);
  return call.name == "sbrk" ? old : int_of(0);
}

Value duplicate_to(Call& call) {
  if (call.integer(0) != call.integer(1))
    return call.checked_call("dup3", {call.argument(0), call.argument(1), 0});
  return call.is_failure(call.checked_call("fcntl", {call.argument(0), F_GETFD})) ? int_of(-1)
                                                                                  : call.int_argument(0);
}

Value clone_process(Call& call, int flags) {
  Call::Words words(5, 0);
  words[call.runtime.abi.clone.flags] = flags | call.runtime.abi.signals.to_guest(SIGCHLD);
  return call.checked_call("clone", words);
}

Value fork_process(Call& call) { return clone_process(call, 0); }

/// The child runs on the parent's stack, and so overwrites a return address that lies there.
Value lend_memory(Call& call) {
  const Value return_address = call.once([&] { return call.return_address(); }),
              child = clone_process(call, CLONE_VM | CLONE_VFORK);
  if (!call.machine.arch().calls.link) call.store(call.frame().stack_pointer, return_address);
  return child;
}

Value become_daemon(Call& call) {
  const Value child = fork_process(call);
  if (call.is_failure(child)) return child;
  if (!child.is(0)) call.system_call("exit_group", {0});
  call.system_call("setsid", {});
  if (call.integer(0) == 0) call.system_call("chdir", {call.store_text(call.scratch(0), "/")});
  if (call.integer(1) != 0) return int_of(0);
  const Value null =
      call.system_call("openat", {AT_FDCWD, call.store_text(call.scratch(0), "/dev/null"), O_RDWR});
  for (int descriptor = 0; descriptor < 3; ++descriptor) call.system_call("dup3", {null, descriptor, 0});
  return call.system_call("close", {null}), int_of(0);
}

Value working_folder(Call& call) {
  const bool allocates = call.pointer(0) == 0;
  const uint64_t buffer = allocates ? call.lasting("folder", PATH_MAX) : call.pointer(0);
  if (call.is_failure(
          call.checked_call("getcwd", {buffer, allocates ? call.word(PATH_MAX) : call.argument(1)})))
    return call.word(0);
  return call.word(allocates ? Heap(call).duplicate(call.loose_text(buffer)) : buffer);
}

Value host_name(Call& call) {
  constexpr uint64_t field_size = 65;
  const uint64_t names = call.lasting("names", 6 * field_size);
  call.system_call("uname", {names});
  const uint64_t size = call.text(names + field_size).size() + 1, room = call.pointer(1);
  call.copy(call.pointer(0), names + field_size, std::min(size, room));
  return size > room ? call.fail(ENAMETOOLONG) : int_of(0);
}

Value terminal_modes(Call& call, Value place) {
  return call.checked_call("ioctl", {call.argument(0), call.runtime.abi.requests.to_guest(TCGETS), place});
}

Value remove_path(Call& call) {
  const Value result = call.checked_call("unlinkat", {AT_FDCWD, call.argument(0), 0});
  if (result.is(0) || call.load(call.errno_address(), 4) != EISDIR) return result;
  return call.checked_call("unlinkat", {AT_FDCWD, call.argument(0), AT_REMOVEDIR});
}

Value set_alarm(Call& call) {
  if (call.runtime.has_call("alarm")) return pass_on(call);
  const unsigned word = call.word_bytes();
  call.fill(call.scratch(0), 4 * word);
  call.store_word(call.scratch(0) + 2 * word, resize(call.int_argument(0), 64));
  call.system_call("setitimer", {0, call.scratch(0), call.scratch(1)});
  const uint64_t seconds = call.load_word(call.scratch(1) + 2 * word),
                 fraction = call.load_word(call.scratch(1) + 3 * word);
  return int_of(seconds + (fraction >= 500'000 || (seconds == 0 && fraction != 0)));
}

Value set_effective_id(Call& call) {
  const std::string name = call.name == "seteuid" ? "setresuid" : "setresgid";
  return call.checked_call(call.runtime.has_call(name + "32") ? name + "32" : name,
                           {-1, call.argument(0), -1});
}

Value trace_process(Call& call) {
  const int request = call.integer(0);
  if (request >= PTRACE_PEEKTEXT && request <= PTRACE_PEEKUSER) call.give_up("reading another process");
  return pass_on(call);
}

template <int Flags>
Value unlink_path(Call& call) {
  return call.checked_call("unlinkat", {AT_FDCWD, call.argument(0), Flags});
}

/// The form of the call that starts from a folder.
Value from_working_folder(Call& call) {
  const bool has_prefix = call.name == "access" || call.name == "chmod" || call.name == "chown";
  Call::Words words = {AT_FDCWD, call.argument(0), call.argument(1),
                       call.name == "readlink" || call.name == "chown" ? call.argument(2) : call.word(0)};
  return call.checked_call((has_prefix ? "f" : "") + std::string(call.name) + "at", words);
}

} // namespace

StandInList system_functions() {
  return {
      {"read write readv writev close openat dup dup3 pipe2 fcntl ioctl flock fsync fdatasync sync chdir "
       "fchdir fchmod fchown umask unlinkat "
       "mkdirat faccessat readlinkat munmap mprotect mremap madvise msync mlock munlock getpid getppid "
       "gettid getuid geteuid getgid getegid "
       "setuid setgid setreuid setregid setresuid setresgid getgroups setsid getsid setpgid getpgid kill "
       "wait4 waitid prctl personality uname "
       "sysinfo getrandom getrusage setrlimit times gettimeofday settimeofday clock_gettime clock_getres "
       "nanosleep setitimer getitimer "
       "sched_yield sigaltstack epoll_create1 epoll_ctl mlockall munlockall sendfile utimensat memfd_create "
       "setpriority",
       pass_on},
      {"syscall",
       [](Call& call) {
         return call.checked(
             call.system_call(call.pointer(0), arguments_from(call, 1), call.runtime.code.system_call));
       }},
      {"open open64 __open_2 __open64_2", open_path},
      {"openat64 __openat_2 __openat64_2",
       [](Call& call) { return call.checked_call("openat", arguments_from(call, 0)); }},
      {"creat creat64",
       [](Call& call) {
         const uint32_t flags = call.runtime.abi.open_flags.flags_to_guest(O_WRONLY | O_CREAT | O_TRUNC);
         return call.checked_call("openat", {AT_FDCWD, call.argument(0), flags, call.argument(1)});
       }},
      {"__read_chk",
       [](Call& call) { return check_room<2, 3>(call), call.checked_call("read", arguments_from(call, 0)); }},
      {"fcntl64 __fcntl_time64",
       [](Call& call) {
         return call.checked_call(call.runtime.has_call("fcntl64") ? "fcntl64" : "fcntl",
                                  arguments_from(call, 0));
       }},
      {"pread pread64 pwrite pwrite64", transfer_at},
      {"lseek lseek64", seek},
      {"truncate truncate64 ftruncate ftruncate64", truncate_file},
      {"access chmod chown mkdir readlink", from_working_folder},
      {"unlink", unlink_path<0>},
      {"rmdir", unlink_path<AT_REMOVEDIR>},
      {"remove", remove_path},
      {"rename",
       [](Call& call) {
         return call.checked_call("renameat2", {AT_FDCWD, call.argument(0), AT_FDCWD, call.argument(1), 0});
       }},
      {"symlink",
       [](Call& call) {
         return call.checked_call("symlinkat", {call.argument(0), AT_FDCWD, call.argument(1)});
       }},
      {"link",
       [](Call& call) {
         return call.checked_call("linkat", {AT_FDCWD, call.argument(0), AT_FDCWD, call.argument(1), 0});
       }},
      {"eventfd", [](Call& call) { return call.checked_call("eventfd2", arguments_from(call, 0)); }},
      {"seteuid setegid", set_effective_id},
      {"posix_fadvise posix_fadvise64", gives<0>},
      {"__ioctl_time64", [](Call& call) { return call.checked_call("ioctl", arguments_from(call, 0)); }},
      {"getcwd", working_folder},
      {"dup2", duplicate_to},
      {"pipe",
       [](Call& call) {
         return call.checked_call("pipe2", {call.argument(0), 0});
       }},
      {"isatty", [](Call& call) { return int_of(terminal_modes(call, call.word(call.scratch(0))).is(0)); }},
      {"tcgetattr", [](Call& call) { return terminal_modes(call, call.argument(1)); }},
      // Modes make no difference to the sandbox's terminal.
      {"tcsetattr tcflush tcdrain",
       [](Call& call) { return terminal_modes(call, call.word(call.scratch(0))); }},
      {"mmap mmap64", map_memory},
      {"brk sbrk", move_break},
      {"fork", fork_process},
      {"vfork __vfork", lend_memory},
      {"daemon", become_daemon},
      {"wait",
       [](Call& call) {
         return call.checked_call("wait4", {-1, call.argument(0), 0, 0});
       }},
      {"waitpid",
       [](Call& call) {
         return call.checked_call("wait4", {call.argument(0), call.argument(1), call.argument(2), 0});
       }},
      {"getpgrp", [](Call& call) { return call.checked_call("getpgid", {0}); }},
      {"getrlimit",
       [](Call& call) {
         return call.checked_call(call.runtime.has_call("ugetrlimit") ? "ugetrlimit" : "getrlimit",
                                  arguments_from(call, 0));
       }},
      {"gethostname", host_name},
      {"alarm", set_alarm},
      {"ptrace", trace_process},
  };
}

} // namespace clew::stand_in
