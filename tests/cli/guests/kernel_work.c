/* Keeps a kernel busy, and prints what came of it. The arguments are pairs of a kind of work and a count. */
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char* self;

static long calls(long round) { return syscall(SYS_getuid) + syscall(SYS_close, 900 + round % 7); }

static long files(long round) {
  char text[3000];
  struct stat status;
  memset(text, (int)round, sizeof text);
  const int file = open("/tmp/file", O_RDWR | O_CREAT, 0600);
  long sum = pwrite(file, text, sizeof text, round % 5000);
  sum += pread(file, text, sizeof text, 2000) + text[round % 999] + fstat(file, &status) + status.st_size;
  return sum + close(file) + unlink("/tmp/file");
}

static long faults(long round) {
  enum { count = 64, size = count * 4096 };
  volatile long* memory = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  long sum = 0;
  for (long page = 0; page < count; ++page) memory[page * 512 + page] = round + page;
  for (long page = 0; page < count; ++page) sum += memory[page * 512 + page];
  return sum + munmap((void*)memory, size);
}

static long status_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

static long forks(long round) {
  static volatile long copied = 5;
  const pid_t child = fork();
  if (child == 0) _exit((int)((copied += round) % 100));
  return status_of(child) + copied;
}

static long execs(long round) {
  const pid_t child = fork();
  if (child == 0) _exit(round % 2 ? execl(self, self, NULL) : execl("/bin/sh", "sh", "-c", "exit 3", NULL));
  return status_of(child);
}

static long pipes(long round) {
  static int there[2], back[2];
  if (round == 0 && !pipe(there) && !pipe(back) && fork() == 0) {
    close(there[1]);
    while (read(there[0], &round, sizeof round) > 0) round *= 3, write(back[1], &round, sizeof round);
    _exit(0);
  }
  write(there[1], &round, sizeof round);
  read(back[0], &round, sizeof round);
  return round;
}

static sigjmp_buf escape;
static void leave(int number, siginfo_t* info, void* context) {
  (void)context;
  siglongjmp(escape, 100 * number + info->si_code);
}

static long signals(long round) {
  const struct sigaction action = {.sa_sigaction = leave, .sa_flags = SA_SIGINFO};
  const int numbers[] = {SIGSEGV, SIGILL, SIGFPE, SIGTRAP, SIGALRM};
  for (int i = 0; i < 5; ++i) sigaction(numbers[i], &action, 0);
  const int caught = sigsetjmp(escape, 1);
  if (caught) return caught;
  switch (round % 7) {
  case 0: return *(volatile long*)(8 * round + 8);
  case 1: return *(volatile char*)leave = 0;
  case 2: __builtin_trap();
  case 3: __asm__ volatile("xor %%ecx, %%ecx; div %%ecx" : : : "eax", "ecx", "edx"); break;
  case 4: __asm__ volatile("int3"); break;
  case 5: __asm__ volatile("cli" : : : "memory"); break;
  default: ualarm(2000, 0);
  }
  for (;;) __asm__ volatile("");
}

static long sleeps(long round) {
  struct timespec before, after;
  clock_gettime(CLOCK_MONOTONIC, &before);
  usleep(1000 * round);
  clock_gettime(CLOCK_MONOTONIC, &after);
  return (after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec >= 1000000 * round;
}

static void* sum_series(void* start) {
  double sum = 0;
  for (long i = 1; i < 1000000; ++i) sum += 1.0 / (double)(i + (long)start);
  return (void*)(long)(sum * 1e12);
}

/* The timer switches between them, in the middle of their arithmetic. */
static long threads(long round) {
  pthread_t other = 0;
  void* theirs = 0;
  pthread_create(&other, 0, sum_series, (void*)round);
  const long own = (long)sum_series((void*)(round + 9));
  pthread_join(other, &theirs);
  return own + (long)theirs;
}

int main(int count, char** words) {
  static const struct {
    const char* name;
    long (*run)(long);
  } kinds[] = {{"calls", calls},     {"files", files},   {"faults", faults},
               {"forks", forks},     {"execs", execs},   {"pipes", pipes},
               {"signals", signals}, {"sleeps", sleeps}, {"threads", threads}};
  self = words[0];
  for (int at = 1; at + 1 < count; at += 2)
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; ++kind) {
      if (strcmp(words[at], kinds[kind].name) != 0) continue;
      unsigned long hash = 0;
      for (long round = 0, rounds = strtol(words[at + 1], 0, 10); round < rounds; ++round)
        hash = hash * 31 + kinds[kind].run(round);
      printf("%s %lx\n", words[at], hash);
      fflush(stdout);
    }
  return count == 1 ? 7 : 0;
}
