// Threads, processes, signals and timers.
#include "show.h"

#include <semaphore.h>
#include <setjmp.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/time.h>
#include <time.h>

static const char* self;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static __thread long own = 7;
static long total, turn;
static volatile int flag, seen;

static void* take_turns(void* number) {
  own += (long)number;
  pthread_barrier_wait(&barrier);
  for (int round = 0; round < 50; ++round) {
    pthread_mutex_lock(&lock);
    while (turn % 4 != (long)number) pthread_cond_wait(&changed, &lock);
    total = (total * 3 + own) % 1000003;
    ++turn;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
  }
  return (void*)own;
}

static void* spin(void* unused) {
  while (!flag) continue;
  for (int i = 0; i < 400000; ++i) __sync_fetch_and_add(&total, 1);
  seen = 1;
  return unused;
}

static void threads(void) {
  pthread_t all[4];
  void* result;
  pthread_barrier_init(&barrier, NULL, 4);
  for (long i = 0; i < 4; ++i) pthread_create(&all[i], NULL, take_turns, (void*)i);
  for (int i = 0; i < 4; ++i) SHOW((pthread_join(all[i], &result), result));
  SHOW(total);
  pthread_create(&all[0], NULL, spin, NULL);
  flag = 1;
  for (int i = 0; i < 400000; ++i) __sync_fetch_and_add(&total, 2);
  while (!seen) continue;
  SHOW(total);
  struct timespec soon;
  clock_gettime(CLOCK_REALTIME, &soon);
  soon.tv_nsec = 999999999;
  pthread_mutex_lock(&lock);
  SHOW(pthread_cond_timedwait(&changed, &lock, &soon) == ETIMEDOUT);
}

static void* outlive(void* unused) {
  usleep(20000);
  SHOW(getpid() != gettid());
  return unused;
}

static void main_thread_exits(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, outlive, NULL);
  pthread_exit(NULL);
}

static void* sleep_long(void* unused) { return sleep(1000), unused; }

static void cancellation(void) {
  pthread_t thread;
  void* result;
  pthread_create(&thread, NULL, sleep_long, NULL);
  usleep(20000);
  pthread_cancel(thread);
  SHOW((pthread_join(thread, &result), result == PTHREAD_CANCELED));
}

static void processes(void) {
  const pid_t parent = getpid();
  pid_t child = fork();
  if (child == 0) _exit((total = 5) + (getppid() == parent));
  SHOW(status_of(child));
  SHOW(total);
  if ((child = fork()) == 0) raise(SIGUSR2);
  SHOW(status_of(child));
  if ((child = fork()) == 0) pause();
  SHOW(waitpid(child, NULL, WNOHANG));
  kill(child, SIGTERM);
  siginfo_t info;
  SHOW(waitid(P_PID, child, &info, WEXITED));
  SHOW(info.si_pid == child && info.si_code == CLD_KILLED && info.si_status == SIGTERM);
  if ((child = vfork()) == 0) _exit(9);
  SHOW(status_of(child));
  SHOW(wait(NULL));
}

static void shared_memory(void) {
  struct {
    sem_t done;
    long value;
  }* both = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const int file = memfd_create("shared", 0);
  ftruncate(file, 100);
  char *text = mmap(NULL, 100, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), back[8] = "";
  sem_init(&both->done, 1, 0);
  both->value = 20;
  const pid_t child = fork();
  if (child == 0) {
    both->value += 22;
    strcpy(text, "child");
    sem_post(&both->done);
    _exit(0);
  }
  sem_wait(&both->done);
  SHOW(both->value);
  text[0] = 'C';
  SHOW((pread(file, back, 7, 0), strcmp(back, "Child") != 0));
  SHOW(status_of(child));
}

static void segments(void) {
  const int id = shmget(IPC_PRIVATE, 5000, IPC_CREAT | 0600);
  if (fork() == 0) {
    int* numbers = shmat(id, NULL, 0);
    numbers[1100] = 42;
    _exit(shmdt(numbers));
  }
  SHOW(status_of(-1));
  SHOW(((int*)shmat(id, NULL, SHM_RDONLY))[1100]);
  SHOW(shmctl(id, IPC_RMID, NULL));
}

static void after_exec(void) {
  SHOW(strcmp(getenv("NAME"), "value"));
  SHOW(fcntl(10, F_GETFD));
  SHOW(fcntl(11, F_GETFD));
  exit(33);
}

static void programs(void) {
  char *arguments[] = {"again", "after_exec", NULL}, *environment[] = {"NAME=value", NULL};
  pid_t child;
  dup2(1, 10);
  dup3(1, 11, O_CLOEXEC);
  posix_spawn(&child, self, NULL, NULL, arguments, environment);
  SHOW(status_of(child));
  SHOW(posix_spawn(&child, "/dev/null", NULL, NULL, arguments, environment));
  execve("/proc/self/exe", arguments, environment);
}

static sigjmp_buf back;
static char alternate[1 << 16];
static void note(int number) { seen += number; }
static void note_info(int number, siginfo_t* info, void* context) {
  SHOW(number == info->si_signo && info->si_code == SI_QUEUE && info->si_pid == getpid());
  SHOW(info->si_value.sival_int);
  SHOW(sigismember(&((ucontext_t*)context)->uc_sigmask, SIGUSR2));
}
static void on_fault(int number, siginfo_t* info, void* context) {
  SHOW(info->si_addr);
  SHOW(info->si_code == SI_KERNEL);
  SHOW((char*)&number > alternate && (char*)&number < alternate + sizeof alternate && context);
  siglongjmp(back, number);
}
static void* take_signal(void* set) {
  int number;
  sigwait(set, &number);
  return (void*)(long)number;
}

static void signals(void) {
  sigset_t set, pending, none;
  sigemptyset(&none);
  sigemptyset(&set);
  sigaddset(&set, SIGUSR2);
  signal(SIGUSR2, note);
  sigprocmask(SIG_BLOCK, &set, NULL);
  raise(SIGUSR2);
  SHOW((sigpending(&pending), sigismember(&pending, SIGUSR2)));
  SHOW(seen);
  SHOW(sigsuspend(&none));
  SHOW(seen);
  sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = note_info, .sa_flags = SA_SIGINFO}, NULL);
  sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = 77});
  struct sigaction old;
  SHOW((sigaction(SIGUSR1, NULL, &old), old.sa_sigaction == note_info && (old.sa_flags & SA_SIGINFO)));
  pthread_t thread;
  void* result;
  pthread_create(&thread, NULL, take_signal, &set);
  kill(getpid(), SIGUSR2);
  SHOW((pthread_join(thread, &result), result));
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
            NULL);
  if (sigsetjmp(back, 1) == 0) *(volatile int*)48 = 1;
#ifdef __x86_64__
  if (sigsetjmp(back, 1) == 0) *(volatile int*)(1UL << 62) = 1;
#endif
  SHOW(seen);
}

static char* page;
static void unlock_page(int number) { SHOW(number == SIGSEGV && mprotect(page, 1, PROT_WRITE) == 0); }

static void retried_fault(void) {
  page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal(SIGSEGV, unlock_page);
  SHOW(++*(volatile char*)page);
}

static int ends[2];
static void feed(int number) { write(ends[1], &number, 1); }

static void timers(void) {
  char byte;
  pipe(ends);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = note}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
  while (seen < 3 * SIGALRM) continue;
  SHOW(read(ends[0], &byte, 1));
  struct timespec left;
  SHOW(nanosleep(&(struct timespec){50}, &left));
  SHOW(left.tv_sec > 40);
  alarm(100);
  SHOW(alarm(0));
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = feed, .sa_flags = SA_RESTART}, NULL);
  timer_t timer;
  timer_create(CLOCK_MONOTONIC, NULL, &timer);
  timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 20000000}}, NULL);
  SHOW(read(ends[0], &byte, 1));
}

int main(int count, char** words) {
  self = words[0];
  return play(words[count - 1], (struct scene[]){SCENE(threads),
                                                 SCENE(main_thread_exits),
                                                 SCENE(cancellation),
                                                 SCENE(processes),
                                                 SCENE(shared_memory),
                                                 SCENE(segments),
                                                 SCENE(programs),
                                                 SCENE(after_exec),
                                                 SCENE(signals),
                                                 SCENE(retried_fault),
                                                 SCENE(timers),
                                                 {NULL}});
}
