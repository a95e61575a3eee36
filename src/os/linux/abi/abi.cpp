#include "os/linux/abi/families.h"

#include <charconv>
#include <fcntl.h>

namespace clew {
namespace {

constexpr std::string_view wide_time_calls =
    "403:clock_gettime64 clock_settime64 clock_adjtime64 clock_getres_time64 clock_nanosleep_time64 "
    "timer_gettime64 timer_settime64 timerfd_gettime64 timerfd_settime64 utimensat_time64 pselect6_time64 "
    "ppoll_time64 416:io_pgetevents_time64 recvmmsg_time64 mq_timedsend_time64 mq_timedreceive_time64 "
    "semtimedop_time64 rt_sigtimedwait_time64 futex_time64 sched_rr_get_interval_time64 ";

/// Since Linux 5.1, a new call has one number everywhere.
constexpr std::string_view recent_calls =
    "424:pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree move_mount fsopen "
    "fsconfig fsmount fspick pidfd_open clone3 close_range openat2 pidfd_getfd faccessat2 process_madvise "
    "epoll_pwait2 mount_setattr quotactl_fd landlock_create_ruleset landlock_add_rule "
    "landlock_restrict_self memfd_secret process_mrelease futex_waitv set_mempolicy_home_node ";

uint32_t moved_flags(uint32_t flags, const Numbering& numbering, uint32_t Numbering::Pair::*from,
                     uint32_t Numbering::Pair::*to) {
  uint32_t kept = flags, moved = 0;
  for (const Numbering::Pair& pair : numbering.pairs) {
    kept &= ~(pair.host | pair.guest);
    if ((flags & pair.*from) != 0) moved |= pair.*to;
  }
  return kept | moved;
}

Abi family_abi(const Arch& arch) {
  switch (arch.id) {
  case ArchId::Amd64:
  case ArchId::X86: return x86_abi(arch);
  case ArchId::AArch64: return aarch64_abi(arch);
  case ArchId::Arm: return arm_abi(arch);
  case ArchId::Mips32:
  case ArchId::Mips64: return mips_abi(arch);
  case ArchId::PowerPc32:
  case ArchId::PowerPc64: return powerpc_abi(arch);
  case ArchId::RiscV64: return riscv_abi(arch);
  case ArchId::S390x: break;
  }
  return s390x_abi(arch);
}

} // namespace

const std::string_view generic_calls =
    "io_setup io_destroy io_submit io_cancel io_getevents setxattr lsetxattr fsetxattr getxattr lgetxattr "
    "fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr getcwd lookup_dcookie "
    "eventfd2 epoll_create1 epoll_ctl epoll_pwait dup dup3 fcntl inotify_init1 inotify_add_watch "
    "inotify_rm_watch ioctl ioprio_set ioprio_get flock mknodat mkdirat unlinkat symlinkat linkat "
    "39:umount2 mount pivot_root nfsservctl statfs fstatfs truncate ftruncate fallocate faccessat chdir "
    "fchdir chroot fchmod fchmodat fchownat fchown openat close vhangup pipe2 quotactl getdents64 lseek "
    "read write readv writev pread64 pwrite64 preadv pwritev sendfile pselect6 ppoll signalfd4 vmsplice "
    "splice tee readlinkat newfstatat fstat sync fsync fdatasync sync_file_range timerfd_create "
    "timerfd_settime timerfd_gettime utimensat acct capget capset personality exit exit_group waitid "
    "set_tid_address unshare futex set_robust_list get_robust_list nanosleep getitimer setitimer "
    "kexec_load init_module delete_module timer_create timer_gettime timer_getoverrun timer_settime "
    "timer_delete clock_settime clock_gettime clock_getres clock_nanosleep syslog ptrace sched_setparam "
    "sched_setscheduler sched_getscheduler sched_getparam sched_setaffinity sched_getaffinity sched_yield "
    "sched_get_priority_max sched_get_priority_min sched_rr_get_interval restart_syscall kill tkill tgkill "
    "sigaltstack rt_sigsuspend rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo "
    "rt_sigreturn setpriority getpriority reboot setregid setgid setreuid setuid setresuid getresuid "
    "setresgid getresgid setfsuid setfsgid times setpgid getpgid getsid setsid getgroups setgroups uname "
    "sethostname setdomainname getrlimit setrlimit getrusage umask prctl getcpu gettimeofday settimeofday "
    "adjtimex getpid getppid getuid geteuid getgid getegid gettid sysinfo mq_open mq_unlink mq_timedsend "
    "mq_timedreceive mq_notify mq_getsetattr msgget msgctl msgrcv msgsnd semget semctl semtimedop semop "
    "shmget shmctl shmat shmdt socket socketpair bind listen accept connect getsockname getpeername sendto "
    "recvfrom setsockopt getsockopt shutdown sendmsg recvmsg readahead brk munmap mremap add_key "
    "request_key keyctl clone execve mmap fadvise64 swapon swapoff mprotect msync mlock munlock mlockall "
    "munlockall mincore madvise remap_file_pages mbind get_mempolicy set_mempolicy migrate_pages "
    "move_pages rt_tgsigqueueinfo perf_event_open accept4 recvmmsg 260:wait4 prlimit64 fanotify_init "
    "fanotify_mark name_to_handle_at open_by_handle_at clock_adjtime syncfs setns sendmmsg "
    "process_vm_readv process_vm_writev kcmp finit_module sched_setattr sched_getattr renameat2 seccomp "
    "getrandom memfd_create bpf execveat userfaultfd membarrier mlock2 copy_file_range preadv2 pwritev2 "
    "pkey_mprotect pkey_alloc pkey_free statx io_pgetevents rseq kexec_file_load ";

int Numbering::to_guest(int host) const {
  const auto found = std::ranges::find(pairs, static_cast<uint32_t>(host), &Pair::host);
  return found == pairs.end() ? host : static_cast<int>(found->guest);
}

int Numbering::to_host(int guest) const {
  const auto found = std::ranges::find(pairs, static_cast<uint32_t>(guest), &Pair::guest);
  return found != pairs.end() ? static_cast<int>(found->host) : to_guest(guest) == guest ? guest : unknown;
}

uint32_t Numbering::flags_to_guest(uint32_t host) const {
  return moved_flags(host, *this, &Pair::host, &Pair::guest);
}
uint32_t Numbering::flags_to_host(uint32_t guest) const {
  return moved_flags(guest, *this, &Pair::guest, &Pair::host);
}

SignalFrame& SignalFrame::save(Slot first, unsigned count, unsigned offset, unsigned step) {
  for (unsigned i = 0; i < count; ++i) registers.push_back({static_cast<Slot>(first + i), offset + i * step});
  return *this;
}

Abi common_abi(const Arch& arch) {
  using enum StatusField::Name;
  const unsigned word = arch.word_bytes();
  Abi abi{.machine = arch.name, .platform = arch.name};
  abi.open_flags = {{{O_DIRECT, 040000}, {O_DIRECTORY, 0200000}, {O_NOFOLLOW, 0400000}}};
  abi.status = {{Device, 8}, {Serial, 8}, {Mode, 4},      {Links, 4}, {User, 4},   {Group, 4}, {Special, 8},
                {Pad, 8},    {Size, 8},   {BlockSize, 4}, {Pad, 4},   {Blocks, 8}, {Times, 8}, {Pad, 8}};
  abi.action = {.handler = 0, .flags = word, .flags_size = word, .restorer = 2 * word, .mask = 3 * word};
  return abi;
}

std::unique_ptr<const Abi> describe_abi(const Arch& arch) {
  auto abi = std::make_unique<Abi>(family_abi(arch));
  if (arch.word_bits == 32) abi->call_names.push_back(wide_time_calls);
  abi->call_names.push_back(recent_calls);
  return abi;
}

std::vector<std::pair<uint32_t, std::string_view>> numbered_calls(const Abi& abi) {
  std::vector<std::pair<uint32_t, std::string_view>> calls;
  for (std::string_view rest : abi.call_names)
    for (uint32_t number = 0; !rest.empty(); ++number) {
      const std::string_view entry = rest.substr(0, rest.find(' '));
      rest.remove_prefix(entry.size() + 1);
      std::from_chars(entry.begin(), entry.end(), number);
      calls.emplace_back(abi.first_call + number, entry.substr(entry.find(':') + 1));
    }
  return calls;
}

} // namespace clew
