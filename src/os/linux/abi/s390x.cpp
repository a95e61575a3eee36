#include "arch/s390x.h"

#include "os/linux/abi/families.h"

namespace clew {
namespace {

constexpr std::string_view s390x_calls =
    "1:exit fork read write open close restart_syscall creat link unlink execve chdir 14:mknod chmod "
    "19:lseek getpid mount umount 26:ptrace alarm 29:pause utime 33:access nice 36:sync kill rename mkdir "
    "rmdir dup pipe times 45:brk 48:signal 51:acct umount2 54:ioctl fcntl 57:setpgid 60:umask chroot ustat "
    "dup2 getppid getpgrp setsid sigaction 72:sigsuspend sigpending sethostname setrlimit 77:getrusage "
    "gettimeofday settimeofday 83:symlink 85:readlink uselib swapon reboot readdir mmap munmap truncate "
    "ftruncate fchmod 96:getpriority setpriority 99:statfs fstatfs 102:socketcall syslog setitimer "
    "getitimer stat lstat fstat 110:lookup_dcookie vhangup idle 114:wait4 swapoff sysinfo ipc fsync "
    "sigreturn clone setdomainname uname 124:adjtimex mprotect sigprocmask create_module init_module "
    "delete_module get_kernel_syms quotactl getpgid fchdir bdflush sysfs personality afs_syscall "
    "141:getdents select flock msync readv writev getsid fdatasync _sysctl mlock munlock mlockall "
    "munlockall sched_setparam sched_getparam sched_setscheduler sched_getscheduler sched_yield "
    "sched_get_priority_max sched_get_priority_min sched_rr_get_interval nanosleep mremap 167:query_module "
    "poll nfsservctl 172:prctl rt_sigreturn rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait "
    "rt_sigqueueinfo rt_sigsuspend pread64 pwrite64 183:getcwd capget capset sigaltstack sendfile getpmsg "
    "putpmsg vfork getrlimit 198:lchown getuid getgid geteuid getegid setreuid setregid getgroups "
    "setgroups fchown setresuid getresuid setresgid getresgid chown setuid setgid setfsuid setfsgid "
    "pivot_root mincore madvise getdents64 222:readahead 224:setxattr lsetxattr fsetxattr getxattr "
    "lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr gettid "
    "tkill futex sched_setaffinity sched_getaffinity tgkill 243:io_setup io_destroy io_getevents io_submit "
    "io_cancel exit_group epoll_create epoll_ctl epoll_wait set_tid_address fadvise64 timer_create "
    "timer_settime timer_gettime timer_getoverrun timer_delete clock_settime clock_gettime clock_getres "
    "clock_nanosleep 265:statfs64 fstatfs64 remap_file_pages mbind get_mempolicy set_mempolicy mq_open "
    "mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr kexec_load add_key request_key keyctl "
    "waitid ioprio_set ioprio_get inotify_init inotify_add_watch inotify_rm_watch migrate_pages openat "
    "mkdirat mknodat fchownat futimesat newfstatat unlinkat renameat linkat symlinkat readlinkat fchmodat "
    "faccessat pselect6 ppoll unshare set_robust_list get_robust_list splice sync_file_range tee vmsplice "
    "move_pages getcpu epoll_pwait utimes fallocate utimensat signalfd timerfd eventfd timerfd_create "
    "timerfd_settime timerfd_gettime signalfd4 eventfd2 inotify_init1 pipe2 dup3 epoll_create1 preadv "
    "pwritev rt_tgsigqueueinfo perf_event_open fanotify_init fanotify_mark prlimit64 name_to_handle_at "
    "open_by_handle_at clock_adjtime syncfs setns process_vm_readv process_vm_writev s390_runtime_instr "
    "kcmp finit_module sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create bpf "
    "s390_pci_mmio_write s390_pci_mmio_read execveat userfaultfd membarrier recvmmsg sendmmsg socket "
    "socketpair bind connect listen accept4 getsockopt setsockopt getsockname getpeername sendto sendmsg "
    "recvfrom recvmsg shutdown mlock2 copy_file_range preadv2 pwritev2 s390_guarded_storage statx "
    "s390_sthyi kexec_file_load io_pgetevents rseq pkey_mprotect pkey_alloc pkey_free 392:semtimedop "
    "semget semctl shmget shmctl shmat shmdt msgget msgsnd msgrcv msgctl ";

} // namespace

Abi s390x_abi(const Arch& arch) {
  using namespace s390x_slot;
  using enum StatusField::Name;
  Abi abi = common_abi(arch);
  abi.call_names = {s390x_calls};
  abi.platform = "z196";
  abi.layout = {0x2aa00000000, 0x3fff8000000, 0x40000000000};
  // brasl and basr, with r14
  abi.call_patterns = {{6, 2, 0xffff, 0xc0e5}, {2, 2, 0xfff0, 0x0de0}};
  abi.status = {{Device, 8},  {Serial, 8}, {Links, 8}, {Mode, 4},      {User, 4},   {Group, 4}, {Pad, 4},
                {Special, 8}, {Size, 8},   {Times, 8}, {BlockSize, 8}, {Blocks, 8}, {Pad, 24}};
  abi.clone = {.flags = 1, .stack = 0, .thread_pointer = 4, .child_id = 3};
  abi.maps_from_memory = abi.rounds_faults = true;
  // svc 173; nopr
  abi.frame = {.size = 808,
               .info = 168,
               .context = 296,
               .pc = 344,
               .mask = 680,
               .has_back_chain = true,
               .trampoline = {0x0aad0707}};
  abi.frame.save(r0, 16, 352, 8).save(s390x_slot::access, 8, 480, 8);
  abi.handler_values = {{progress, 0}, {step, 0}};
  return abi;
}

} // namespace clew
