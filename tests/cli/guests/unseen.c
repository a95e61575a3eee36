// Functions that are unstable on a real machine, in ways that a study cannot see. The argument says which.
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static long total;
static volatile long spun, started;

static void* count(void* unused) {
  for (int i = 0; i < 1000; ++i) __asm__ volatile("incq %0" : "+m"(total));
  return unused;
}

__attribute__((noinline)) void races(void) {
  pthread_t other = 0;
  total = 0;
  pthread_create(&other, NULL, count, NULL);
  count(NULL);
  pthread_join(other, NULL);
  if (total != 2000) puts("lost");
}

__attribute__((noinline)) void is_noon(void) {
  if (started % 86400 == 43200) puts("noon");
}

int main(int count, char** words) {
  if (words[count - 1][0] == 'r') return races(), 0;
  started = time(NULL);
  for (long i = 0; i < 5000000; ++i) spun += i;
  return is_noon(), 0;
}
