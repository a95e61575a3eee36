#include "arch/mips.h"

#include "os/linux/abi/families.h"

#include <csignal>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

namespace clew {
namespace {

using namespace mips_slot;
using enum StatusField::Name;

constexpr std::string_view o32_calls =
    "syscall exit fork read write open close waitpid creat link unlink execve chdir time mknod chmod "
    "lchown break 19:lseek getpid mount umount setuid getuid stime ptrace alarm 29:pause utime stty gtty "
    "access nice ftime sync kill rename mkdir rmdir dup pipe times prof brk setgid getgid signal geteuid "
    "getegid acct umount2 lock ioctl fcntl mpx setpgid ulimit 60:umask chroot ustat dup2 getppid getpgrp "
    "setsid sigaction sgetmask ssetmask setreuid setregid sigsuspend sigpending sethostname setrlimit "
    "getrlimit getrusage gettimeofday settimeofday getgroups setgroups 83:symlink 85:readlink uselib "
    "swapon reboot readdir mmap munmap truncate ftruncate fchmod fchown getpriority setpriority profil "
    "statfs fstatfs ioperm socketcall syslog setitimer getitimer stat lstat fstat 110:iopl vhangup idle "
    "vm86 wait4 swapoff sysinfo ipc fsync sigreturn clone setdomainname uname modify_ldt adjtimex mprotect "
    "sigprocmask create_module init_module delete_module get_kernel_syms quotactl getpgid fchdir bdflush "
    "sysfs personality afs_syscall setfsuid setfsgid _llseek getdents _newselect flock msync readv writev "
    "cacheflush cachectl sysmips 151:getsid fdatasync _sysctl mlock munlock mlockall munlockall "
    "sched_setparam sched_getparam sched_setscheduler sched_getscheduler sched_yield "
    "sched_get_priority_max sched_get_priority_min sched_rr_get_interval nanosleep mremap accept bind "
    "connect getpeername getsockname getsockopt listen recv recvfrom recvmsg send sendmsg sendto "
    "setsockopt shutdown socket socketpair setresuid getresuid query_module poll nfsservctl setresgid "
    "getresgid prctl rt_sigreturn rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait "
    "rt_sigqueueinfo rt_sigsuspend pread64 pwrite64 chown getcwd capget capset sigaltstack sendfile "
    "getpmsg putpmsg mmap2 truncate64 ftruncate64 stat64 lstat64 fstat64 pivot_root mincore madvise "
    "getdents64 fcntl64 222:gettid readahead setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr "
    "listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr tkill sendfile64 futex "
    "sched_setaffinity sched_getaffinity io_setup io_destroy io_getevents io_submit io_cancel exit_group "
    "lookup_dcookie epoll_create epoll_ctl epoll_wait remap_file_pages set_tid_address restart_syscall "
    "fadvise64 statfs64 fstatfs64 timer_create timer_settime timer_gettime timer_getoverrun timer_delete "
    "clock_settime clock_gettime clock_getres clock_nanosleep tgkill utimes mbind get_mempolicy "
    "set_mempolicy mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr vserver waitid "
    "280:add_key request_key keyctl set_thread_area inotify_init inotify_add_watch inotify_rm_watch "
    "migrate_pages openat mkdirat mknodat fchownat futimesat fstatat64 unlinkat renameat linkat symlinkat "
    "readlinkat fchmodat faccessat pselect6 ppoll unshare splice sync_file_range tee vmsplice move_pages "
    "set_robust_list get_robust_list kexec_load getcpu epoll_pwait ioprio_set ioprio_get utimensat "
    "signalfd timerfd eventfd fallocate timerfd_create timerfd_gettime timerfd_settime signalfd4 eventfd2 "
    "epoll_create1 dup3 pipe2 inotify_init1 preadv pwritev rt_tgsigqueueinfo perf_event_open accept4 "
    "recvmmsg fanotify_init fanotify_mark prlimit64 name_to_handle_at open_by_handle_at clock_adjtime "
    "syncfs sendmmsg setns process_vm_readv process_vm_writev kcmp finit_module sched_setattr "
    "sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat userfaultfd membarrier mlock2 "
    "copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx rseq io_pgetevents "
    "393:semget semctl shmget shmctl shmat shmdt msgget msgsnd msgrcv msgctl ";

constexpr std::string_view n64_calls =
    "read write open close stat fstat lstat poll lseek mmap mprotect munmap brk rt_sigaction "
    "rt_sigprocmask ioctl pread64 pwrite64 readv writev access pipe _newselect sched_yield mremap msync "
    "mincore madvise shmget shmat shmctl dup dup2 pause nanosleep getitimer setitimer alarm getpid "
    "sendfile socket connect accept sendto recvfrom sendmsg recvmsg shutdown bind listen getsockname "
    "getpeername socketpair setsockopt getsockopt clone fork execve exit wait4 kill uname semget semop "
    "semctl shmdt msgget msgsnd msgrcv msgctl fcntl flock fsync fdatasync truncate ftruncate getdents "
    "getcwd chdir fchdir rename mkdir rmdir creat link unlink symlink readlink chmod fchmod chown fchown "
    "lchown umask gettimeofday getrlimit getrusage sysinfo times ptrace getuid syslog getgid setuid setgid "
    "geteuid getegid setpgid getppid getpgrp setsid setreuid setregid getgroups setgroups setresuid "
    "getresuid setresgid getresgid getpgid setfsuid setfsgid getsid capget capset rt_sigpending "
    "rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend sigaltstack utime mknod personality ustat statfs "
    "fstatfs sysfs getpriority setpriority sched_setparam sched_getparam sched_setscheduler "
    "sched_getscheduler sched_get_priority_max sched_get_priority_min sched_rr_get_interval mlock munlock "
    "mlockall munlockall vhangup pivot_root _sysctl prctl adjtimex setrlimit chroot sync acct settimeofday "
    "mount umount2 swapon swapoff reboot sethostname setdomainname create_module init_module delete_module "
    "get_kernel_syms query_module quotactl nfsservctl getpmsg putpmsg afs_syscall 178:gettid readahead "
    "setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr "
    "lremovexattr fremovexattr tkill 194:futex sched_setaffinity sched_getaffinity cacheflush cachectl "
    "sysmips io_setup io_destroy io_getevents io_submit io_cancel exit_group lookup_dcookie epoll_create "
    "epoll_ctl epoll_wait remap_file_pages rt_sigreturn set_tid_address restart_syscall semtimedop "
    "fadvise64 timer_create timer_settime timer_gettime timer_getoverrun timer_delete clock_settime "
    "clock_gettime clock_getres clock_nanosleep tgkill utimes mbind get_mempolicy set_mempolicy mq_open "
    "mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr vserver waitid 239:add_key request_key "
    "keyctl set_thread_area inotify_init inotify_add_watch inotify_rm_watch migrate_pages openat mkdirat "
    "mknodat fchownat futimesat newfstatat unlinkat renameat linkat symlinkat readlinkat fchmodat "
    "faccessat pselect6 ppoll unshare splice sync_file_range tee vmsplice move_pages set_robust_list "
    "get_robust_list kexec_load getcpu epoll_pwait ioprio_set ioprio_get utimensat signalfd timerfd "
    "eventfd fallocate timerfd_create timerfd_gettime timerfd_settime signalfd4 eventfd2 epoll_create1 "
    "dup3 pipe2 inotify_init1 preadv pwritev rt_tgsigqueueinfo perf_event_open accept4 recvmmsg "
    "fanotify_init fanotify_mark prlimit64 name_to_handle_at open_by_handle_at clock_adjtime syncfs "
    "sendmmsg setns process_vm_readv process_vm_writev kcmp finit_module getdents64 sched_setattr "
    "sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat userfaultfd membarrier mlock2 "
    "copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx rseq io_pgetevents ";

/// MIPS took its constants from IRIX.
void renumber(Abi& abi) {
  abi.errors = {{{EDEADLK, 45},
                 {ENAMETOOLONG, 78},
                 {ENOLCK, 46},
                 {ENOSYS, 89},
                 {ENOTEMPTY, 93},
                 {ELOOP, 90},
                 {ENOMSG, 35},
                 {EIDRM, 36},
                 {ECHRNG, 37},
                 {EL2NSYNC, 38},
                 {EL3HLT, 39},
                 {EL3RST, 40},
                 {ELNRNG, 41},
                 {EUNATCH, 42},
                 {ENOCSI, 43},
                 {EL2HLT, 44},
                 {EBADE, 50},
                 {EBADR, 51},
                 {EXFULL, 52},
                 {ENOANO, 53},
                 {EBADRQC, 54},
                 {EBADSLT, 55},
                 {EMULTIHOP, 74},
                 {EBADMSG, 77},
                 {EOVERFLOW, 79},
                 {ENOTUNIQ, 80},
                 {EBADFD, 81},
                 {EREMCHG, 82},
                 {ELIBACC, 83},
                 {ELIBBAD, 84},
                 {ELIBSCN, 85},
                 {ELIBMAX, 86},
                 {ELIBEXEC, 87},
                 {EILSEQ, 88},
                 {ERESTART, 91},
                 {ESTRPIPE, 92},
                 {EUSERS, 94},
                 {ENOTSOCK, 95},
                 {EDESTADDRREQ, 96},
                 {EMSGSIZE, 97},
                 {EPROTOTYPE, 98},
                 {ENOPROTOOPT, 99},
                 {EPROTONOSUPPORT, 120},
                 {ESOCKTNOSUPPORT, 121},
                 {EOPNOTSUPP, 122},
                 {EPFNOSUPPORT, 123},
                 {EAFNOSUPPORT, 124},
                 {EADDRINUSE, 125},
                 {EADDRNOTAVAIL, 126},
                 {ENETDOWN, 127},
                 {ENETUNREACH, 128},
                 {ENETRESET, 129},
                 {ECONNABORTED, 130},
                 {ECONNRESET, 131},
                 {ENOBUFS, 132},
                 {EISCONN, 133},
                 {ENOTCONN, 134},
                 {ESHUTDOWN, 143},
                 {ETOOMANYREFS, 144},
                 {ETIMEDOUT, 145},
                 {ECONNREFUSED, 146},
                 {EHOSTDOWN, 147},
                 {EHOSTUNREACH, 148},
                 {EALREADY, 149},
                 {EINPROGRESS, 150},
                 {ESTALE, 151},
                 {EUCLEAN, 135},
                 {ENOTNAM, 137},
                 {ENAVAIL, 138},
                 {EISNAM, 139},
                 {EREMOTEIO, 140},
                 {EDQUOT, 1133},
                 {ENOMEDIUM, 159},
                 {EMEDIUMTYPE, 160},
                 {ECANCELED, 158},
                 {ENOKEY, 161},
                 {EKEYEXPIRED, 162},
                 {EKEYREVOKED, 163},
                 {EKEYREJECTED, 164},
                 {EOWNERDEAD, 165},
                 {ENOTRECOVERABLE, 166},
                 {ERFKILL, 167},
                 {EHWPOISON, 168}}};
  // SIGEMT takes the place of the one signal that MIPS lacks.
  abi.signals = {{{SIGBUS, 10},
                  {SIGUSR1, 16},
                  {SIGUSR2, 17},
                  {SIGCHLD, 18},
                  {SIGCONT, 25},
                  {SIGSTOP, 23},
                  {SIGTSTP, 24},
                  {SIGTTIN, 26},
                  {SIGTTOU, 27},
                  {SIGURG, 21},
                  {SIGXCPU, 30},
                  {SIGXFSZ, 31},
                  {SIGVTALRM, 28},
                  {SIGPROF, 29},
                  {SIGWINCH, 20},
                  {SIGIO, 22},
                  {SIGPWR, 19},
                  {SIGSYS, 12},
                  {SIGSTKFLT, 7}}};
  abi.signal_codes = {{{static_cast<uint32_t>(SI_TIMER), static_cast<uint32_t>(-3)}}};
  abi.mask_changes = {{{SIG_BLOCK, 1}, {SIG_UNBLOCK, 2}, {SIG_SETMASK, 3}}};
  abi.action_flags = {{{SA_SIGINFO, 8}, {SA_NOCLDWAIT, 0x10000}}};
  abi.open_flags = {{{O_APPEND, 0x8},
                     {O_DSYNC, 0x10},
                     {O_NONBLOCK, 0x80},
                     {O_CREAT, 0x100},
                     {O_EXCL, 0x400},
                     {O_NOCTTY, 0x800},
                     {O_ASYNC, 0x1000},
                     {O_DIRECT, 0x8000},
                     {O_DIRECTORY, 0x10000},
                     {O_NOFOLLOW, 0x20000}}};
  abi.large_file = 0x2000;
  abi.map_flags = {{{MAP_NORESERVE, 0x400},
                    {MAP_ANONYMOUS, 0x800},
                    {MAP_GROWSDOWN, 0x1000},
                    {MAP_STACK, 0x40000},
                    {MAP_HUGETLB, 0x80000}}};
  abi.file_commands = {
      {{F_GETLK, 14}, {F_GETLK, 33}, {F_SETLK, 6}, {F_SETLK, 34}, {F_SETLKW, 7}, {F_SETLKW, 35}}};
  abi.requests = {{{TCFLSH, 0x5407},
                   {TCGETS, 0x540d},
                   {TCSETS, 0x540e},
                   {TCSETSW, 0x540f},
                   {TCSETSF, 0x5410},
                   {TIOCGWINSZ, 0x40087468},
                   {TIOCGPGRP, 0x40047477},
                   {FIOCLEX, 0x6601},
                   {FIONCLEX, 0x6602},
                   {FIONBIO, 0x667e},
                   {FIONREAD, 0x467f}}};
  abi.limits = {
      {{RLIMIT_NOFILE, 5}, {RLIMIT_AS, 6}, {RLIMIT_RSS, 7}, {RLIMIT_NPROC, 8}, {RLIMIT_MEMLOCK, 9}}};
  abi.socket_types = {{{SOCK_DGRAM, 1}, {SOCK_STREAM, 2}}};
  abi.socket_levels = {{{SOL_SOCKET, 0xffff}}};
  abi.socket_options = {{{SO_REUSEADDR, 0x4},
                         {SO_KEEPALIVE, 0x8},
                         {SO_BROADCAST, 0x20},
                         {SO_LINGER, 0x80},
                         {SO_REUSEPORT, 0x200},
                         {SO_SNDBUF, 0x1001},
                         {SO_RCVBUF, 0x1002},
                         {SO_RCVLOWAT, 0x1004},
                         {SO_SNDTIMEO, 0x1005},
                         {SO_RCVTIMEO, 0x1006},
                         {SO_ERROR, 0x1007},
                         {SO_TYPE, 0x1008},
                         {SO_ACCEPTCONN, 0x1009},
                         {SO_PROTOCOL, 0x1028},
                         {SO_DOMAIN, 0x1029},
                         {SO_PEERCRED, 18}}};
  abi.terminal_modes[3] = 0xb3b;
  abi.terminal_size = 40;
}

void describe_o32(Abi& abi, bool big_endian) {
  abi.call_names = {o32_calls};
  abi.first_call = 4000;
  abi.machine = "mips";
  abi.layout = {0x55550000, 0x77ff8000, 0x7fff0000};
  abi.no_limit = 0x7fffffff;
  abi.status = {{Device, 4}, {Pad, 12},  {Serial, 4},    {Mode, 4},   {Links, 4},
                {User, 4},   {Group, 4}, {Special, 4},   {Pad, 8},    {Size, 4},
                {Pad, 4},    {Times, 4}, {BlockSize, 4}, {Blocks, 4}, {Pad, 56}};
  // Each register has eight bytes.
  const unsigned registers = 176 + (big_endian ? 4 : 0);
  // li v0, 4193; syscall
  abi.frame = {.size = 784,
               .info = 24,
               .context = 152,
               .pc = registers + 8,
               .mask = 768,
               .trampoline = {0x24021061, 0xc}};
  abi.frame.save(r(1), 31, registers + 24, 8).save(hi, 2, registers + 552, 8);
}

void describe_n64(Abi& abi) {
  abi.call_names = {n64_calls};
  abi.first_call = 5000;
  abi.machine = "mips64";
  abi.layout = {0xaaaaaa0000, 0xfff7ff0000, 0xffffff0000};
  abi.status = abi.status64;
  // li v0, 5211; syscall
  abi.frame = {
      .size = 808, .info = 24, .context = 152, .pc = 768, .mask = 792, .trampoline = {0x2402145b, 0xc}};
  abi.frame.save(r(1), 31, 200, 8).save(hi, 2, 704, 32);
}

} // namespace

Abi mips_abi(const Arch& arch) {
  const unsigned word = arch.word_bytes();
  Abi abi = common_abi(arch);
  renumber(abi);
  abi.platform = {};
  // jalr, jal and bal, each before its delay slot
  abi.call_patterns = {
      {8, 4, 0xfc00003f, 0x9}, {8, 4, 0xfc000000, 0x0c000000}, {8, 4, 0xffff0000, 0x04110000}};
  abi.status64 = {{Device, 4},  {Pad, 12}, {Serial, 8}, {Mode, 4},  {Links, 4},     {User, 4}, {Group, 4},
                  {Special, 4}, {Pad, 12}, {Size, 8},   {Times, 4}, {BlockSize, 4}, {Pad, 4},  {Blocks, 8}};
  abi.returns_pipe = abi.swaps_signal_fields = true;
  abi.signal_count = 128;
  abi.action = {.handler = word, .flags = 0, .flags_size = 4, .mask = 2 * word};
  if (word == 8)
    describe_n64(abi);
  else
    describe_o32(abi, arch.big_endian);
  return abi;
}

} // namespace clew
