#include "arch/arm.h"

#include "os/linux/abi/families.h"

#include <fcntl.h>

namespace clew {
namespace {

constexpr std::string_view arm_calls =
    "restart_syscall exit fork read write open close 8:creat link unlink execve chdir 14:mknod chmod "
    "lchown 19:lseek getpid mount 23:setuid getuid 26:ptrace 29:pause 33:access nice 36:sync kill rename "
    "mkdir rmdir dup pipe times 45:brk setgid getgid 49:geteuid getegid acct umount2 54:ioctl fcntl "
    "57:setpgid 60:umask chroot ustat dup2 getppid getpgrp setsid sigaction 70:setreuid setregid "
    "sigsuspend sigpending sethostname setrlimit 77:getrusage gettimeofday settimeofday getgroups "
    "setgroups 83:symlink 85:readlink uselib swapon reboot 91:munmap truncate ftruncate fchmod fchown "
    "getpriority setpriority 99:statfs fstatfs 103:syslog setitimer getitimer stat lstat fstat 111:vhangup "
    "114:wait4 swapoff sysinfo 118:fsync sigreturn clone setdomainname uname 124:adjtimex mprotect "
    "sigprocmask 128:init_module delete_module 131:quotactl getpgid fchdir bdflush sysfs personality "
    "138:setfsuid setfsgid _llseek getdents _newselect flock msync readv writev getsid fdatasync _sysctl "
    "mlock munlock mlockall munlockall sched_setparam sched_getparam sched_setscheduler sched_getscheduler "
    "sched_yield sched_get_priority_max sched_get_priority_min sched_rr_get_interval nanosleep mremap "
    "setresuid getresuid 168:poll nfsservctl setresgid getresgid prctl rt_sigreturn rt_sigaction "
    "rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend pread64 pwrite64 chown "
    "getcwd capget capset sigaltstack sendfile 190:vfork ugetrlimit mmap2 truncate64 ftruncate64 stat64 "
    "lstat64 fstat64 lchown32 getuid32 getgid32 geteuid32 getegid32 setreuid32 setregid32 getgroups32 "
    "setgroups32 fchown32 setresuid32 getresuid32 setresgid32 getresgid32 chown32 setuid32 setgid32 "
    "setfsuid32 setfsgid32 getdents64 pivot_root mincore madvise fcntl64 224:gettid readahead setxattr "
    "lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr "
    "lremovexattr fremovexattr tkill sendfile64 futex sched_setaffinity sched_getaffinity io_setup "
    "io_destroy io_getevents io_submit io_cancel exit_group lookup_dcookie epoll_create epoll_ctl "
    "epoll_wait remap_file_pages 256:set_tid_address timer_create timer_settime timer_gettime "
    "timer_getoverrun timer_delete clock_settime clock_gettime clock_getres clock_nanosleep statfs64 "
    "fstatfs64 tgkill utimes arm_fadvise64_64 pciconfig_iobase pciconfig_read pciconfig_write mq_open "
    "mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr waitid socket bind connect listen "
    "accept getsockname getpeername socketpair send sendto recv recvfrom shutdown setsockopt getsockopt "
    "sendmsg recvmsg semop semget semctl msgsnd msgrcv msgget msgctl shmat shmdt shmget shmctl add_key "
    "request_key keyctl semtimedop vserver ioprio_set ioprio_get inotify_init inotify_add_watch "
    "inotify_rm_watch mbind get_mempolicy set_mempolicy openat mkdirat mknodat fchownat futimesat "
    "fstatat64 unlinkat renameat linkat symlinkat readlinkat fchmodat faccessat pselect6 ppoll unshare "
    "set_robust_list get_robust_list splice arm_sync_file_range tee vmsplice move_pages getcpu epoll_pwait "
    "kexec_load utimensat signalfd timerfd_create eventfd fallocate timerfd_settime timerfd_gettime "
    "signalfd4 eventfd2 epoll_create1 dup3 pipe2 inotify_init1 preadv pwritev rt_tgsigqueueinfo "
    "perf_event_open recvmmsg accept4 fanotify_init fanotify_mark prlimit64 name_to_handle_at "
    "open_by_handle_at clock_adjtime syncfs sendmmsg setns process_vm_readv process_vm_writev kcmp "
    "finit_module sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat "
    "userfaultfd membarrier mlock2 copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free "
    "statx rseq io_pgetevents migrate_pages kexec_file_load ";

/// From 0xf0002 on.
constexpr std::string_view private_calls = "983042:cacheflush 983045:set_tls get_tls ";

/// The kernel's helpers for code that is built for processors before ARMv6.
std::vector<FixedCode> user_helpers() {
  constexpr uint32_t leave = 0xe12fff1e, has_failed = 0x03330001, give_verdict = 0xe2730000, version = 5;
  return {// Compare and exchange of 64 bits, by ldrexd and strexd.
          {0xffff0f60,
           {0xe92d00f0, 0xe1c040d0, 0xe1c160d0, 0xe1b20f9f, 0xe0303004, 0x00313005, 0x01a23f96, has_failed,
            0x0afffff9, give_verdict, 0xe8bd00f0, leave}},
          // A memory barrier.
          {0xffff0fa0, {leave}},
          // Compare and exchange of 32 bits.
          {0xffff0fc0, {0xe1923f9f, 0xe0533000, 0x01823f91, has_failed, 0x0afffffa, give_verdict, leave}},
          // The thread pointer.
          {0xffff0fe0, {0xee1d0f70, leave}},
          {0xffff0ffc, {version}}};
}

SignalFrame frame_from(unsigned context, uint32_t return_call) {
  // mov r7, #return_call; svc #0
  SignalFrame frame{.size = context + 752,
                    .context = context,
                    .pc = context + 92,
                    .mask = context + 104,
                    .fault_address = context + 100,
                    .status = context + 96,
                    .trampoline = {0xe3a07000 | return_call, 0xef000000}};
  return frame.save(arm_slot::r0, 15, context + 32, 4);
}

} // namespace

void use_arm_open_flags(Abi& abi) {
  abi.open_flags = {{{O_DIRECTORY, 040000}, {O_NOFOLLOW, 0100000}, {O_DIRECT, 0200000}}};
  abi.large_file = 0400000;
}

Abi arm_abi(const Arch& arch) {
  using enum StatusField::Name;
  Abi abi = common_abi(arch);
  abi.call_names = {arm_calls, private_calls};
  abi.machine = "armv7l";
  abi.platform = "v7l";
  abi.layout = {0x400000, 0xb7000000, 0xbf000000};
  abi.helpers = user_helpers();
  // bl, blx, and both in Thumb code
  abi.call_patterns = {
      {4, 4, 0xff000000, 0xeb000000}, {4, 4, 0xfe000000, 0xfa000000}, {4, 4, 0xc000f800, 0xc000f000}};
  use_arm_open_flags(abi);
  abi.status = {{Device, 4},  {Serial, 4}, {Mode, 2},      {Links, 2},  {User, 2},  {Group, 2},
                {Special, 4}, {Size, 4},   {BlockSize, 4}, {Blocks, 4}, {Times, 4}, {Pad, 8}};
  abi.status64 = {{Device, 8},    {Pad, 4},   {Serial, 4},  {Mode, 4},  {Links, 4},
                  {User, 4},      {Group, 4}, {Special, 8}, {Pad, 8},   {Size, 8},
                  {BlockSize, 4}, {Pad, 4},   {Blocks, 8},  {Times, 4}, {Serial, 8}};
  abi.frame = frame_from(128, 173);
  abi.frame.info = 0;
  abi.plain_frame = frame_from(0, 119);
  abi.handler_values = {{arm_slot::it_state, 0}};
  return abi;
}

} // namespace clew
