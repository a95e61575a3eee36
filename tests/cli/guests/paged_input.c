/* Input that meets page faults, interrupts and other processes. The argument chooses how. */
#include <clew/guest.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned char key[16];

__attribute__((noinline)) void won(void) { _exit(puts("won") < 0 || fflush(stdout)); }

static void* fresh_pages(size_t count) {
  return mmap(0, count * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void on_fault(int number, siginfo_t* info, void* context) {
  (void)number, (void)context;
  if ((size_t)info->si_addr == 0x1230) won();
  _exit(1);
}

int main(int count, char** words) {
  const char how = count > 1 ? words[1][0] : 0;
  volatile unsigned char* pages = fresh_pages(8);
  clew_symbolic(key, how == 'm' ? sizeof key : 2, "key");
  if (how == 'r') { /* a table in two pages that lie apart */
    pages[4096 + 50] = 7;
    pages[3 * 4096] = pages[4090] = 9;
    if (pages[4000 + key[0]] == 7) won();
  } else if (how == 'w') { /* into pages that are not there yet */
    pages[(key[0] & 7) * 4096 + 1] = key[1];
    if (pages[5 * 4096 + 1] == 'x') won();
  } else if (how == 's') { /* the address of a fault */
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, 0);
    return *(volatile char*)(0x1000 + 16 * (size_t)key[0]);
  } else if (how == 'f') { /* flags that live through a fault and through timer interrupts */
    char equal = 0;
    long rounds = 30000000;
    __asm__ volatile("cmpb $'q', %2; movb $1, (%3); 1: loop 1b; sete %0"
                     : "=q"(equal), "+c"(rounds)
                     : "m"(key[0]), "r"(pages));
    if (equal) won();
  } else if (how == 'c') { /* code */
    mprotect((void*)pages, 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
    pages[0] = 0xb8; /* mov eax, 0 */
    pages[5] = 0xc3;
    for (int i = 0; i < 500; ++i) ((int (*)(void))pages)();
    pages[1] = key[0];
    if (((int (*)(void))pages)() == 'c') won();
  } else if (how == 'p') { /* a child's copy is its own */
    int status = 0;
    if (fork() == 0) _exit(key[0] += key[1]);
    wait(&status);
    if (WEXITSTATUS(status) == 200 && key[0] == 150) won();
  } else if (how == 'n') { /* nothing wins */
    if (fork() == 0) _exit(key[0] = key[1]++);
    const unsigned char before = *(volatile unsigned char*)key;
    wait(0);
    if (*(volatile unsigned char*)key != before) won();
  } else if (how == 'm') { /* a path for each subset, each with a system call after every fork */
    for (size_t i = 0; i < sizeof key; ++i) key[i] > 100 ? getppid() : (pid_t)getuid();
  }
  return 0;
}
