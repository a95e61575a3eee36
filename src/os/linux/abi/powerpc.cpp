#include "arch/powerpc.h"

#include "os/linux/abi/families.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

namespace clew {
namespace {

using namespace powerpc_slot;
using enum StatusField::Name;

constexpr std::string_view shared_calls =
    "restart_syscall exit fork read write open close waitpid creat link unlink execve chdir time mknod "
    "chmod lchown break oldstat lseek getpid mount umount setuid getuid stime ptrace alarm oldfstat pause "
    "utime stty gtty access nice ftime sync kill rename mkdir rmdir dup pipe times prof brk setgid getgid "
    "signal geteuid getegid acct umount2 lock ioctl fcntl mpx setpgid ulimit oldolduname umask chroot "
    "ustat dup2 getppid getpgrp setsid sigaction sgetmask ssetmask setreuid setregid sigsuspend sigpending "
    "sethostname setrlimit getrlimit getrusage gettimeofday settimeofday getgroups setgroups select "
    "symlink oldlstat readlink uselib swapon reboot readdir mmap munmap truncate ftruncate fchmod fchown "
    "getpriority setpriority profil statfs fstatfs ioperm socketcall syslog setitimer getitimer stat lstat "
    "fstat olduname iopl vhangup idle vm86 wait4 swapoff sysinfo ipc fsync sigreturn clone setdomainname "
    "uname modify_ldt adjtimex mprotect sigprocmask create_module init_module delete_module "
    "get_kernel_syms quotactl getpgid fchdir bdflush sysfs personality afs_syscall setfsuid setfsgid "
    "_llseek getdents _newselect flock msync readv writev getsid fdatasync _sysctl mlock munlock mlockall "
    "munlockall sched_setparam sched_getparam sched_setscheduler sched_getscheduler sched_yield "
    "sched_get_priority_max sched_get_priority_min sched_rr_get_interval nanosleep mremap setresuid "
    "getresuid query_module poll nfsservctl setresgid getresgid prctl rt_sigreturn rt_sigaction "
    "rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend pread64 pwrite64 chown "
    "getcwd capget capset sigaltstack sendfile getpmsg putpmsg vfork ugetrlimit readahead "
    "198:pciconfig_read pciconfig_write pciconfig_iobase multiplexer getdents64 pivot_root 205:madvise "
    "mincore gettid tkill setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr "
    "flistxattr removexattr lremovexattr fremovexattr futex sched_setaffinity sched_getaffinity "
    "225:tuxcall 227:io_setup io_destroy io_getevents io_submit io_cancel set_tid_address fadvise64 "
    "exit_group lookup_dcookie epoll_create epoll_ctl epoll_wait remap_file_pages timer_create "
    "timer_settime timer_gettime timer_getoverrun timer_delete clock_settime clock_gettime clock_getres "
    "clock_nanosleep swapcontext tgkill utimes statfs64 fstatfs64 255:rtas sys_debug_setcontext "
    "258:migrate_pages mbind get_mempolicy set_mempolicy mq_open mq_unlink mq_timedsend mq_timedreceive "
    "mq_notify mq_getsetattr kexec_load add_key request_key keyctl waitid ioprio_set ioprio_get "
    "inotify_init inotify_add_watch inotify_rm_watch spu_run spu_create pselect6 ppoll unshare splice tee "
    "vmsplice openat mkdirat mknodat fchownat futimesat 292:unlinkat renameat linkat symlinkat readlinkat "
    "fchmodat faccessat get_robust_list set_robust_list move_pages getcpu epoll_pwait utimensat signalfd "
    "timerfd_create eventfd sync_file_range2 fallocate subpage_prot timerfd_settime timerfd_gettime "
    "signalfd4 eventfd2 epoll_create1 dup3 pipe2 inotify_init1 perf_event_open preadv pwritev "
    "rt_tgsigqueueinfo fanotify_init fanotify_mark prlimit64 socket bind connect listen accept getsockname "
    "getpeername socketpair send sendto recv recvfrom shutdown setsockopt getsockopt sendmsg recvmsg "
    "recvmmsg accept4 name_to_handle_at open_by_handle_at clock_adjtime syncfs sendmmsg setns "
    "process_vm_readv process_vm_writev finit_module kcmp sched_setattr sched_getattr renameat2 seccomp "
    "getrandom memfd_create bpf execveat switch_endian userfaultfd membarrier 378:mlock2 copy_file_range "
    "preadv2 pwritev2 kexec_file_load statx pkey_alloc pkey_free pkey_mprotect rseq io_pgetevents "
    "393:semget semctl shmget shmctl shmat shmdt msgget msgsnd msgrcv msgctl ";

constexpr std::string_view narrow_calls =
    "192:mmap2 truncate64 ftruncate64 stat64 lstat64 fstat64 204:fcntl64 226:sendfile64 254:fadvise64_64 "
    "291:fstatat64 ";

void describe_narrow(Abi& abi) {
  abi.call_names = {shared_calls, narrow_calls};
  abi.machine = "ppc";
  abi.platform = "ppc750";
  abi.layout = {0x400000, 0xb8000000, 0xc0000000};
  abi.status = {{Device, 4},  {Serial, 4}, {Mode, 4},      {Links, 2},  {Pad, 2},   {User, 4}, {Group, 4},
                {Special, 4}, {Size, 4},   {BlockSize, 4}, {Blocks, 4}, {Times, 4}, {Pad, 8}};
  abi.status64 = {{Device, 8}, {Serial, 8}, {Mode, 4},      {Links, 4}, {User, 4},   {Group, 4}, {Special, 8},
                  {Pad, 8},    {Size, 8},   {BlockSize, 4}, {Pad, 4},   {Blocks, 8}, {Times, 4}, {Pad, 8}};
  abi.frame = {.size = 1616,
               .info = 80,
               .context = 208,
               .pc = 528,
               .mask = 260,
               .fault_address = 564,
               .register_pointer = 256,
               .has_back_chain = true};
  abi.frame.save(r0, 32, 400, 4).save(ctr, 1, 540, 4).save(lr, 1, 544, 4);
}

void describe_wide(Abi& abi) {
  abi.call_names = {shared_calls, "291:newfstatat 392:semtimedop "};
  abi.platform = "power8";
  abi.layout = {0x100000000, 0x7ffff8000000, 0x800000000000};
  abi.status = {{Device, 8},  {Serial, 8}, {Links, 8},     {Mode, 4},   {User, 4},  {Group, 4}, {Pad, 4},
                {Special, 8}, {Size, 8},   {BlockSize, 8}, {Blocks, 8}, {Times, 8}, {Pad, 24}};
  abi.frame = {.size = 2016,
               .info = 1888,
               .context = 128,
               .pc = 616,
               .mask = 168,
               .fault_address = 688,
               .register_pointer = 352,
               .has_back_chain = true};
  abi.frame.save(r0, 32, 360, 8).save(ctr, 1, 640, 8).save(lr, 1, 648, 8);
}

} // namespace

Abi powerpc_abi(const Arch& arch) {
  Abi abi = common_abi(arch);
  const unsigned line = cache_line(arch.word_bits);
  abi.auxiliary = {{AT_DCACHEBSIZE, line}, {AT_ICACHEBSIZE, line}, {AT_UCACHEBSIZE, 0}};
  // bl and bctrl
  abi.call_patterns = {{4, 4, 0xfc000003, 0x48000001}, {4, 4, 0xffffffff, 0x4e800421}};
  abi.open_flags = {{{O_DIRECTORY, 040000}, {O_NOFOLLOW, 0100000}, {O_DIRECT, 0400000}}};
  abi.large_file = 0200000;
  abi.map_flags = {{{MAP_NORESERVE, 0x40}}};
  abi.requests = {{{TCGETS, 0x402c7413},
                   {TCSETS, 0x802c7414},
                   {TCSETSW, 0x802c7415},
                   {TCSETSF, 0x802c7416},
                   {TCFLSH, 0x2000741f},
                   {TIOCGWINSZ, 0x40087468},
                   {TIOCGPGRP, 0x40047477},
                   {FIOCLEX, 0x20006601},
                   {FIONCLEX, 0x20006602},
                   {FIONBIO, 0x8004667e},
                   {FIONREAD, 0x4004667f}}};
  abi.socket_options = {{{SO_RCVLOWAT, 16},
                         {SO_SNDLOWAT, 17},
                         {SO_RCVTIMEO, 18},
                         {SO_SNDTIMEO, 19},
                         {SO_PASSCRED, 20},
                         {SO_PEERCRED, 21}}};
  abi.terminal_modes = {0x300, 0x3, 0xb0f, 0x5cf};
  abi.terminal_size = 44;
  // The kernel takes the restorer, but never returns to it.
  abi.action.restorer.reset();
  (arch.word_bits == 64 ? describe_wide : describe_narrow)(abi);
  // nop; li r0, 172; sc. The nop hides it from libgcc 12, which aborts on a frame that no vDSO describes.
  abi.frame.trampoline = {0x60000000, 0x380000ac, 0x44000002};
  return abi;
}

} // namespace clew
