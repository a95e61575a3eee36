// The edges of system calls: bad arguments, partial transfers, and what one call shows of another.
#include "show.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>

static char buffer[8192];
static struct stat status;

static int file_with(const char* path, const char* text) {
  const int file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
  write(file, text, strlen(text));
  lseek(file, 0, SEEK_SET);
  return file;
}
static long size_of(int file) { return fstat(file, &status), status.st_size; }
static long links_of(int file) { return fstat(file, &status), status.st_nlink; }
static const char* last_name(const char* path) { return strrchr(path, '/') + 1; }

static void names(void) {
  mkdir("work", 0700), chdir("work");
  const int file = file_with("a", "text");
  SHOW((link("a", "b"), links_of(file)));
  SHOW(rename("a", "b") + access("a", F_OK));
  SHOW((unlink("a"), unlink("b"), links_of(file)));
  SHOW(open("new/", O_WRONLY | O_CREAT, 0600));
  SHOW(open(".", O_RDONLY | O_CREAT, 0600));
  SHOW(open(memset(buffer, 'n', 256), O_WRONLY | O_CREAT, 0600));
  SHOW(symlink("", "link"));
  symlink("nowhere", "link");
  SHOW(open("link", O_WRONLY | O_CREAT | O_EXCL, 0600));
  SHOW(readlink("link", buffer, 0));
  SHOW(access(".", 8));
  SHOW(faccessat(AT_FDCWD, "link", F_OK, AT_SYMLINK_NOFOLLOW));
  SHOW((fstatat(AT_FDCWD, "", &status, AT_EMPTY_PATH), S_ISDIR(status.st_mode)));
  const int other = file_with("c", "text");
  SHOW(open("c", O_RDWR | O_TMPFILE, 0600));
  SHOW((open("c", O_RDONLY | O_TRUNC), size_of(other)));
  SHOW(access("/proc/self/fd/99", F_OK));
  const int folder = open(".", O_RDONLY);
  rename("../work", "../moved");
  SHOW(strcmp(last_name(getcwd(buffer, sizeof buffer)), "moved"));
  char path[32];
  sprintf(path, "/proc/self/fd/%d", other);
  SHOW(readlink(path, memset(buffer, 0, sizeof buffer), sizeof buffer) > 0 &&
       !strcmp(last_name(buffer), "c"));
  SHOW(unlinkat(folder, "c", 0) + unlink("link") + rmdir("../moved"));
}

static void copies(void) {
  const int from = file_with("from", "0123456789\n"), to = file_with("to", "");
  off64_t offset = 2, place = 5;
  int ends[2], count;
  SHOW(sendfile(1, from, NULL, 100));
  SHOW(sendfile64(to, from, &offset, 3) + offset);
  SHOW(copy_file_range(from, &offset, to, &place, 4, 0) + place);
  SHOW(pread(to, buffer, 99, 0) + buffer[1] + buffer[6]);
  SHOW((pwrite(to, "", 0, 1000), size_of(to)));
  SHOW(ftruncate(to, -1));
  SHOW(lseek(from, 3, SEEK_DATA));
  SHOW((ioctl(from, FIONREAD, &count), count));
  SHOW(lseek(from, 3, SEEK_HOLE));
  SHOW(lseek(from, 11, SEEK_DATA));
  SHOW(lseek(open("/dev/null", O_RDONLY), 5, SEEK_SET));
  SHOW(writev(to, calloc(1025, sizeof(struct iovec)), 1025));
  pipe(ends), close(ends[0]);
  SHOW(write(ends[1], "", 0));
  SHOW(fcntl(from, F_DUPFD, 1 << 30));
  SHOW(dup3(from, 50, O_APPEND));
  SHOW(epoll_create1(1));
  SHOW(clock_gettime(77, &(struct timespec){}));
  unlink("from"), unlink("to");
}

static void resets(void) {
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  write(ends[0], "unread", 6), write(ends[1], "last", 4), close(ends[1]);
  for (int i = 0; i < 3; ++i) SHOW(read(ends[0], buffer, 9));
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  const int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
  bind(listener, (void*)&address, sizeof address), listen(listener, 1);
  getsockname(listener, (void*)&address, &(socklen_t){sizeof address});
  connect(client, (void*)&address, sizeof address), write(client, "unread", 6);
  const int accepted = accept(listener, NULL, NULL);
  poll(&(struct pollfd){accepted, POLLIN}, 1, -1), close(accepted);
  SHOW(read(client, buffer, 9));
  SHOW(send(client, "x", 1, MSG_NOSIGNAL));
}

// qemu-user checks these arguments in its own way, so the rest is only compared with native runs.
static void faults(void) {
  char* const pages = mmap(NULL, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char* const end = pages + 2 * 4096;
  const int file = file_with("file", "0123456789");
  volatile size_t negative = -1;
  int ends[2];
  munmap(end, 4096), pipe(ends);
  SHOW(read(file, buffer, negative));
  SHOW(pread(file, end - 4, 10, 0));
  SHOW(pread(file, end, 10, 10));
  SHOW(pwrite(file, end - 100, 200, 0));
  SHOW(write(ends[1], end - 5000, 6000));
  SHOW(write(ends[1], end - 100, 200));
  SHOW(write(open("/dev/null", O_WRONLY), end, 7));
  SHOW(fcntl(ends[1], F_GETFL));
  SHOW(mmap(NULL, 1, PROT_READ, 4 | MAP_ANONYMOUS, -1, 0));
  SHOW(mprotect(pages, 1, 0x1000));
  char* const mapped = mmap(NULL, 2 * 4096, PROT_READ, MAP_PRIVATE, file, 0);
  mprotect(mapped, 2 * 4096, PROT_READ | PROT_WRITE);
  if (fork() == 0) _exit(mapped[4096]);
  SHOW(status_of(-1));
  SHOW(bind(socket(AF_INET, SOCK_STREAM, 0), calloc(1, 16), 16));
  SHOW(bind(socket(AF_INET, SOCK_STREAM, 0), (void*)&(struct sockaddr_in){AF_INET6}, 16));
  SHOW(syscall(SYS_sigaltstack, &(stack_t){.ss_sp = buffer, .ss_size = 100}, NULL));
  SHOW(syscall(SYS_tgkill, getpid() + 1, getpid(), 0));
  unlink("file");
}

// Standard input is a file, and `given` is the host's.
static void given(void) {
  struct stat before;
  stat("given", &before);
  SHOW(before.st_uid == getuid());
  const int reader = open("given", O_RDONLY), writer = open("given", O_WRONLY | O_APPEND);
  write(writer, "more", 4), fstat(writer, &status);
  SHOW(read(reader, buffer, 99));
  SHOW(status.st_ino == before.st_ino && status.st_dev == before.st_dev && status.st_mode == before.st_mode);
  SHOW(((char*)mmap(NULL, 1, PROT_READ, MAP_PRIVATE, 0, 0))[1]);
  int count;
  SHOW((ioctl(0, FIONREAD, &count), count));
}

static void announce(int number) { SHOW(number == SIGUSR1); }

static void ignored(void) {
  sigset_t set;
  sigemptyset(&set), sigaddset(&set, SIGUSR1), sigprocmask(SIG_BLOCK, &set, NULL);
  raise(SIGUSR1), signal(SIGUSR1, SIG_IGN), signal(SIGUSR1, announce);
  SHOW(sigprocmask(SIG_UNBLOCK, &set, NULL));
}

// The handler shows the flags of a comparison, and turns its zero flag over.
#if defined(__x86_64__) || defined(__i386__)
#define FLAGS(machine) machine.gregs[REG_EFL]
enum { all_flags = 0xfd7, zero_flag = 0x40 };
#define TRAP_AFTER_COMPARING "cmp %2, %1; int3; mov $0, %0; jne 1f; mov $1, %0; 1:"
#define STEP_OVER(machine)
#elif defined(__aarch64__)
#define FLAGS(machine) machine.pstate
enum { all_flags = 0xf0000000, zero_flag = 0x40000000 };
#define TRAP_AFTER_COMPARING "cmp %w1, %w2; brk 0; cset %w0, eq"
#define STEP_OVER(machine) machine.pc += 4
#elif defined(__arm__)
#define FLAGS(machine) machine.arm_cpsr
enum { all_flags = 0xf0000000, zero_flag = 0x40000000 };
#define TRAP_AFTER_COMPARING "cmp %1, %2; udf.w #0; ite eq; moveq %0, #1; movne %0, #0"
#define STEP_OVER(machine) machine.arm_pc += 4
#endif

#ifdef FLAGS
static void turn_flag(int number, siginfo_t* info, void* given) {
  ucontext_t* context = given;
  dprintf(1, "%x\n", (unsigned)(FLAGS(context->uc_mcontext) & all_flags));
  FLAGS(context->uc_mcontext) ^= zero_flag;
  STEP_OVER(context->uc_mcontext);
}

static int seems_equal(int a, int b) {
  const struct sigaction action = {.sa_sigaction = turn_flag, .sa_flags = SA_SIGINFO};
  sigaction(SIGTRAP, &action, NULL), sigaction(SIGILL, &action, NULL);
  int result;
  __asm__ volatile(TRAP_AFTER_COMPARING : "=r"(result) : "r"(a), "r"(b) : "cc", "memory");
  return result;
}
#else
static int seems_equal(int a, int b) { return a != b; }
#endif

static void step_over(int number, siginfo_t* info, void* given) {
  mcontext_t* const machine = &((ucontext_t*)given)->uc_mcontext;
#if defined(__mips__)
  machine->pc += 4;
#elif defined(__riscv)
  machine->__gregs[REG_PC] += 4;
#elif defined(__powerpc64__)
  machine->gp_regs[32] += 4;
#endif
}

static void traps(void) {
  int steps = 0;
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = step_over, .sa_flags = SA_SIGINFO}, NULL);
#if defined(__mips__)
  __asm__ volatile("break; addiu %0, 1" : "+r"(steps));
#elif defined(__riscv)
  __asm__ volatile(".4byte 0x100073; addi %0, %0, 1; addi %0, %0, 1" : "+r"(steps));
#elif defined(__powerpc64__)
  __asm__ volatile("trap; addi %0, %0, 1" : "+b"(steps));
#endif
  SHOW(steps);
#ifdef __aarch64__
  if (fork() == 0) {
    __asm__ volatile("ldxr x0, [%0]" : : "r"((long)buffer | 15) : "x0");
    _exit(0);
  }
  SHOW(status_of(-1));
#endif
}

static void flags(void) {
  SHOW(seems_equal(5, 5));
  SHOW(seems_equal(3, 5));
  SHOW(seems_equal(0x80000000, 1));
}

// For verdicts.
static int key(void) { return read(0, buffer, 1), (signed char)buffer[0]; }
static void win_if(int holds) {
  if (holds) write(1, "WIN\n", 4);
}

static void by_flag(void) { win_if(!seems_equal(key(), 'k')); }
static void by_negative_size(void) { win_if(read(0, buffer, key() >> 7) < 0); }
static void by_count(void) {
  int count;
  win_if(ioctl(0, FIONREAD, &count) == 0 && count == 3);
}
static void by_listing(void) {
  DIR* folder = opendir(".");
  for (struct dirent* entry; (entry = readdir(folder));) win_if(strcmp(entry->d_name, "key") == 0);
}
static void by_old_contents(void) { win_if(fgetc(fopen("key", "a+")) == 'k'); }
static void by_renaming(void) { win_if(rename("key", "other") == 0); }
static void by_being_root(void) { win_if(access("/etc/passwd", W_OK) == 0); }

int main(int count, char** words) {
  return play(words[count - 1], (struct scene[]){SCENE(names),
                                                 SCENE(copies),
                                                 SCENE(resets),
                                                 SCENE(faults),
                                                 SCENE(given),
                                                 SCENE(ignored),
                                                 SCENE(flags),
                                                 SCENE(traps),
                                                 SCENE(by_flag),
                                                 SCENE(by_negative_size),
                                                 SCENE(by_count),
                                                 SCENE(by_listing),
                                                 SCENE(by_old_contents),
                                                 SCENE(by_renaming),
                                                 SCENE(by_being_root),
                                                 {NULL}});
}
