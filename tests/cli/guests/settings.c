// Programs that change how the kernel or the processor treats them. Most print WIN for the input `k`.
#include "show.h"

#include <fenv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static unsigned char key;

static void win_if(int holds) {
  if (holds && key == 'k') write(1, "WIN\n", 4);
  _exit(0);
}

static void win(int signal) { win_if(1); }

static void limit(int resource, rlim_t soft) {
  struct rlimit both;
  getrlimit(resource, &both);
  both.rlim_cur = soft < both.rlim_max ? soft : both.rlim_max;
  if (setrlimit(resource, &both) != 0) exit(1);
}

static char* new_page(void) {
  return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void judge_address(int signal, siginfo_t* info, void* context) {
  if (info->si_addr == (void*)(0x1000 * 'k')) write(1, "WIN\n", 4);
  _exit(0);
}

static void bad_store(void) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = judge_address, .sa_flags = SA_SIGINFO}, NULL);
  *(volatile char*)(0x1000L * key) = 1;
}

static void few_files(void) {
  limit(RLIMIT_NOFILE, 3);
  win_if(dup(0) < 0 && errno == EMFILE);
}

static void many_files(void) {
  limit(RLIMIT_NOFILE, 2000);
  win_if(dup2(0, 1500) == 1500);
}

static void named(void) {
  char name[16] = {key, 'x'};
  prctl(PR_SET_NAME, name);
  memset(name, 0, sizeof name);
  prctl(PR_GET_NAME, name);
  win_if(strcmp(name, "kx") == 0);
}

static void nicer(void) {
  win_if(setpriority(PRIO_PROCESS, 0, 19) == 0 && getpriority(PRIO_PROCESS, 0) == 19);
}

static void probe(void) {
  char* page = new_page();
  munmap(page, 4096);
  win_if(msync(page, 4096, MS_ASYNC) < 0 && errno == ENOMEM);
}

static void little_memory(void) {
  limit(RLIMIT_AS, 4096);
  win_if(new_page() == MAP_FAILED);
}

static void small_files(void) {
  signal(SIGXFSZ, win);
  limit(RLIMIT_FSIZE, 0);
  write(memfd_create("file", 0), "x", 1);
}

static void wiped(void) {
  char* page = new_page();
  *page = 1;
  madvise(page, 4096, MADV_WIPEONFORK);
  if (fork() == 0) win_if(*page == 0);
  wait(NULL);
}

static void float_trap(void) {
  signal(SIGFPE, win);
  feenableexcept(FE_DIVBYZERO);
  volatile double quotient = 1.0 / (key - 'k');
}

static void harmless(void) {
  limit(RLIMIT_NOFILE, RLIM_INFINITY);
  limit(RLIMIT_STACK, RLIM_INFINITY);
  limit(RLIMIT_CORE, 0);
  madvise(new_page(), 4096, MADV_DONTDUMP);
  madvise(new_page(), 4096, MADV_WIPEONFORK);
  fenv_t saved;
  feholdexcept(&saved);
  fesetenv(&saved);
  win_if(sysconf(_SC_NPROCESSORS_ONLN) > 1);
}

int main(int count, char** words) {
  read(0, &key, 1);
  return play(words[count - 1], (struct scene[]){SCENE(bad_store),
                                                 SCENE(few_files),
                                                 SCENE(many_files),
                                                 SCENE(named),
                                                 SCENE(nicer),
                                                 SCENE(probe),
                                                 SCENE(little_memory),
                                                 SCENE(small_files),
                                                 SCENE(wiped),
                                                 SCENE(float_trap),
                                                 SCENE(harmless),
                                                 {NULL}});
}
