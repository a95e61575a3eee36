#include "arch/x86.h"

#include "os/linux/abi/families.h"

namespace clew {
namespace {

using namespace x86_slot;
using enum StatusField::Name;

constexpr std::string_view amd64_calls =
    "read write open close stat fstat lstat poll lseek mmap mprotect munmap brk rt_sigaction "
    "rt_sigprocmask rt_sigreturn ioctl pread64 pwrite64 readv writev access pipe select sched_yield mremap "
    "msync mincore madvise shmget shmat shmctl dup dup2 pause nanosleep getitimer alarm setitimer getpid "
    "sendfile socket connect accept sendto recvfrom sendmsg recvmsg shutdown bind listen getsockname "
    "getpeername socketpair setsockopt getsockopt clone fork vfork execve exit wait4 kill uname semget "
    "semop semctl shmdt msgget msgsnd msgrcv msgctl fcntl flock fsync fdatasync truncate ftruncate "
    "getdents getcwd chdir fchdir rename mkdir rmdir creat link unlink symlink readlink chmod fchmod chown "
    "fchown lchown umask gettimeofday getrlimit getrusage sysinfo times ptrace getuid syslog getgid setuid "
    "setgid geteuid getegid setpgid getppid getpgrp setsid setreuid setregid getgroups setgroups setresuid "
    "getresuid setresgid getresgid getpgid setfsuid setfsgid getsid capget capset rt_sigpending "
    "rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend sigaltstack utime mknod uselib personality ustat statfs "
    "fstatfs sysfs getpriority setpriority sched_setparam sched_getparam sched_setscheduler "
    "sched_getscheduler sched_get_priority_max sched_get_priority_min sched_rr_get_interval mlock munlock "
    "mlockall munlockall vhangup modify_ldt pivot_root _sysctl prctl arch_prctl adjtimex setrlimit chroot "
    "sync acct settimeofday mount umount2 swapon swapoff reboot sethostname setdomainname iopl ioperm "
    "create_module init_module delete_module get_kernel_syms query_module quotactl nfsservctl getpmsg "
    "putpmsg afs_syscall tuxcall security gettid readahead setxattr lsetxattr fsetxattr getxattr lgetxattr "
    "fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr tkill time futex "
    "sched_setaffinity sched_getaffinity set_thread_area io_setup io_destroy io_getevents io_submit "
    "io_cancel get_thread_area lookup_dcookie epoll_create epoll_ctl_old epoll_wait_old remap_file_pages "
    "getdents64 set_tid_address restart_syscall semtimedop fadvise64 timer_create timer_settime "
    "timer_gettime timer_getoverrun timer_delete clock_settime clock_gettime clock_getres clock_nanosleep "
    "exit_group epoll_wait epoll_ctl tgkill utimes vserver mbind set_mempolicy get_mempolicy mq_open "
    "mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr kexec_load waitid add_key request_key "
    "keyctl ioprio_set ioprio_get inotify_init inotify_add_watch inotify_rm_watch migrate_pages openat "
    "mkdirat mknodat fchownat futimesat newfstatat unlinkat renameat linkat symlinkat readlinkat fchmodat "
    "faccessat pselect6 ppoll unshare set_robust_list get_robust_list splice tee sync_file_range vmsplice "
    "move_pages utimensat epoll_pwait signalfd timerfd_create eventfd fallocate timerfd_settime "
    "timerfd_gettime accept4 signalfd4 eventfd2 epoll_create1 dup3 pipe2 inotify_init1 preadv pwritev "
    "rt_tgsigqueueinfo perf_event_open recvmmsg fanotify_init fanotify_mark prlimit64 name_to_handle_at "
    "open_by_handle_at clock_adjtime syncfs sendmmsg setns getcpu process_vm_readv process_vm_writev kcmp "
    "finit_module sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create kexec_file_load bpf "
    "execveat userfaultfd membarrier mlock2 copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc "
    "pkey_free statx io_pgetevents rseq ";

constexpr std::string_view x86_calls =
    "restart_syscall exit fork read write open close waitpid creat link unlink execve chdir time mknod "
    "chmod lchown break oldstat lseek getpid mount umount setuid getuid stime ptrace alarm oldfstat pause "
    "utime stty gtty access nice ftime sync kill rename mkdir rmdir dup pipe times prof brk setgid getgid "
    "signal geteuid getegid acct umount2 lock ioctl fcntl mpx setpgid ulimit oldolduname umask chroot "
    "ustat dup2 getppid getpgrp setsid sigaction sgetmask ssetmask setreuid setregid sigsuspend sigpending "
    "sethostname setrlimit getrlimit getrusage gettimeofday settimeofday getgroups setgroups select "
    "symlink oldlstat readlink uselib swapon reboot readdir mmap munmap truncate ftruncate fchmod fchown "
    "getpriority setpriority profil statfs fstatfs ioperm socketcall syslog setitimer getitimer stat lstat "
    "fstat olduname iopl vhangup idle vm86old wait4 swapoff sysinfo ipc fsync sigreturn clone "
    "setdomainname uname modify_ldt adjtimex mprotect sigprocmask create_module init_module delete_module "
    "get_kernel_syms quotactl getpgid fchdir bdflush sysfs personality afs_syscall setfsuid setfsgid "
    "_llseek getdents _newselect flock msync readv writev getsid fdatasync _sysctl mlock munlock mlockall "
    "munlockall sched_setparam sched_getparam sched_setscheduler sched_getscheduler sched_yield "
    "sched_get_priority_max sched_get_priority_min sched_rr_get_interval nanosleep mremap setresuid "
    "getresuid vm86 query_module poll nfsservctl setresgid getresgid prctl rt_sigreturn rt_sigaction "
    "rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend pread64 pwrite64 chown "
    "getcwd capget capset sigaltstack sendfile getpmsg putpmsg vfork ugetrlimit mmap2 truncate64 "
    "ftruncate64 stat64 lstat64 fstat64 lchown32 getuid32 getgid32 geteuid32 getegid32 setreuid32 "
    "setregid32 getgroups32 setgroups32 fchown32 setresuid32 getresuid32 setresgid32 getresgid32 chown32 "
    "setuid32 setgid32 setfsuid32 setfsgid32 pivot_root mincore madvise getdents64 fcntl64 224:gettid "
    "readahead setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr "
    "removexattr lremovexattr fremovexattr tkill sendfile64 futex sched_setaffinity sched_getaffinity "
    "set_thread_area get_thread_area io_setup io_destroy io_getevents io_submit io_cancel fadvise64 "
    "252:exit_group lookup_dcookie epoll_create epoll_ctl epoll_wait remap_file_pages set_tid_address "
    "timer_create timer_settime timer_gettime timer_getoverrun timer_delete clock_settime clock_gettime "
    "clock_getres clock_nanosleep statfs64 fstatfs64 tgkill utimes fadvise64_64 vserver mbind "
    "get_mempolicy set_mempolicy mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr "
    "kexec_load waitid 286:add_key request_key keyctl ioprio_set ioprio_get inotify_init inotify_add_watch "
    "inotify_rm_watch migrate_pages openat mkdirat mknodat fchownat futimesat fstatat64 unlinkat renameat "
    "linkat symlinkat readlinkat fchmodat faccessat pselect6 ppoll unshare set_robust_list get_robust_list "
    "splice sync_file_range tee vmsplice move_pages getcpu epoll_pwait utimensat signalfd timerfd_create "
    "eventfd fallocate timerfd_settime timerfd_gettime signalfd4 eventfd2 epoll_create1 dup3 pipe2 "
    "inotify_init1 preadv pwritev rt_tgsigqueueinfo perf_event_open recvmmsg fanotify_init fanotify_mark "
    "prlimit64 name_to_handle_at open_by_handle_at clock_adjtime syncfs sendmmsg setns process_vm_readv "
    "process_vm_writev kcmp finit_module sched_setattr sched_getattr renameat2 seccomp getrandom "
    "memfd_create bpf execveat socket socketpair bind connect listen accept4 getsockopt setsockopt "
    "getsockname getpeername sendto sendmsg recvfrom recvmsg shutdown userfaultfd membarrier mlock2 "
    "copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx arch_prctl io_pgetevents "
    "rseq 393:semget semctl shmget shmctl shmat shmdt msgget msgsnd msgrcv msgctl ";

SignalFrame with_registers(SignalFrame frame, unsigned offset, unsigned word,
                           std::initializer_list<Slot> slots) {
  for (const Slot slot : slots) frame.save(slot, 1, std::exchange(offset, offset + word), word);
  return frame;
}

void describe_amd64(Abi& abi) {
  abi.call_names = {amd64_calls};
  abi.layout = {0x555555554000, 0x7ffff7fff000, 0x7ffffffff000};
  abi.status = {{Device, 8},  {Serial, 8}, {Links, 8},     {Mode, 4},   {User, 4},  {Group, 4}, {Pad, 4},
                {Special, 8}, {Size, 8},   {BlockSize, 8}, {Blocks, 8}, {Times, 8}, {Pad, 24}};
  abi.clone = {.thread_pointer = 4, .child_id = 3};
  abi.frame = with_registers({.size = 440,
                              .info = 312,
                              .context = 8,
                              .pc = 176,
                              .mask = 304,
                              .fault_address = 224,
                              .status = 184,
                              .popped = 8},
                             112, 8, {di, si, bp, bx, dx, ax, cx, sp})
                  .save(r8, 8, 48, 8);
}

void describe_i686(Abi& abi) {
  abi.call_names = {x86_calls};
  abi.layout = {0x56555000, 0xf7ffe000, 0xffffe000};
  abi.status = {{Device, 4},  {Serial, 4}, {Mode, 2},      {Links, 2},  {User, 2},  {Group, 2},
                {Special, 4}, {Size, 4},   {BlockSize, 4}, {Blocks, 4}, {Times, 4}, {Pad, 8}};
  abi.status64 = {{Device, 8},  {Pad, 4}, {Serial, 4}, {Mode, 4},      {Links, 4},  {User, 4},  {Group, 4},
                  {Special, 8}, {Pad, 4}, {Size, 8},   {BlockSize, 4}, {Blocks, 8}, {Times, 4}, {Serial, 8}};
  abi.maps_from_memory = true;
  const std::initializer_list<Slot> saved = {di, si, bp, sp, bx, dx, cx, ax};
  // mov eax, 173; int 0x80
  abi.frame = with_registers({.size = 268,
                              .info = 16,
                              .context = 144,
                              .pc = 220,
                              .mask = 252,
                              .fault_address = 248,
                              .status = 228,
                              .popped = 4,
                              .trampoline = {0x0000adb8, 0x0080cd00}},
                             180, 4, saved);
  // pop eax; mov eax, 119; int 0x80
  abi.plain_frame = with_registers({.size = 112,
                                    .pc = 64,
                                    .mask = 96,
                                    .fault_address = 92,
                                    .status = 72,
                                    .popped = 8,
                                    .trampoline = {0x0077b858, 0x80cd0000}},
                                   24, 4, saved);
}

} // namespace

Abi x86_abi(const Arch& arch) {
  Abi abi = common_abi(arch);
  abi.call_patterns = {
      {5, 1, 0xff, 0xe8}, {6, 2, 0xffff, 0x15ff}, {3, 3, 0xf8ffff, 0xd0ff41}, {2, 2, 0xf8ff, 0xd0ff}};
  abi.poll_event_size = 12;
  abi.handler_values = {{direction, 1}};
  (arch.word_bits == 64 ? describe_amd64 : describe_i686)(abi);
  return abi;
}

} // namespace clew
