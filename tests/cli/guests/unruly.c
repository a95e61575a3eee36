// Misbehaves in the way that its argument names, unless its input is right.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

static int recurse(int depth) { return sink ? 0 : recurse(depth + 1) + (int)sink; }

static int misbehave(const char* how) {
  unsigned factors[2] = {0};
  unsigned char byte = 0;
  if (strcmp(how, "loop") == 0)
    for (;;) ++sink;
  if (strcmp(how, "fork") == 0)
    while (read(0, &byte, 1) == 1)
      if (byte & 1) ++sink;
  if (strcmp(how, "allocate") == 0)
    for (;;) sink = (unsigned long)memset(malloc(1 << 16), 1, 1 << 16);
  if (strcmp(how, "factor") == 0)
    return read(0, factors, sizeof factors) > 0 &&
           1ULL * factors[0] * factors[1] == 4294967279ULL * 3294967271ULL + 2;
  if (strcmp(how, "recurse") == 0) return recurse(0);
  if (strcmp(how, "clock") == 0) return time(NULL) == 5;
  if (strcmp(how, "random") == 0)
    return getrandom(factors, sizeof factors, GRND_NONBLOCK) > 0 && factors[0] == 5;
  if (strcmp(how, "file") == 0) return fopen("secret.txt", "r") != NULL;
  if (strcmp(how, "syscall") == 0) return syscall(SYS_acct, NULL) == 0;
  if (strcmp(how, "heap") == 0) sink = (unsigned long)malloc(5);
  if (strcmp(how, "drain") == 0)
    for (char all[5000]; read(0, all, sizeof all) == sizeof all;) return 1;
  return 0;
}

int main(int count, char** arguments) {
  char in[3];
  if (count != 2 || read(0, in, sizeof in) != sizeof in) return 0;
  if (in[0] != 'o' || in[1] != 'k' || in[2] != '!') return misbehave(arguments[1]) ? puts("lucky") : 0;
  return puts("calm");
}
