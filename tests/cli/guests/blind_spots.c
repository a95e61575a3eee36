// Things that the engine does not model or that a check must not overlook. The argument says which.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int tagged(void) {
  static int seven = 7;
  return getchar() == '7' && *(volatile int*)((unsigned long)&seven | 0x2aUL << 56) == 7;
}

static int in_child(void) {
  const int byte = getchar();
  if (fork() != 0) return wait(NULL) < 0;
  if (byte == 'a') abort();
  if (byte == 'n') *(volatile int*)NULL = 1;
  if (byte == 't') raise(SIGTERM);
  return 0;
}

__attribute__((noinline)) void set_chosen(int* restrict cells, const int* restrict is_chosen, int count) {
  for (int i = 0; i < count; ++i)
    if (is_chosen[i]) cells[i] = 1;
}

static int masked(int chosen, int by_bytes) {
  static int is_chosen[32];
  static volatile int count = 32;
  int* cells = calloc(3, sizeof(int));
  for (int i = 0; i < chosen; ++i) is_chosen[i] = 1;
#if defined(__x86_64__)
  typedef char Bytes __attribute__((vector_size(16)));
  Bytes mask = {0};
  mask[4 * chosen - 1] = -1;
  if (by_bytes) __builtin_ia32_maskmovdqu(mask, mask, (char*)cells);
#endif
  if (!by_bytes) set_chosen(cells, is_chosen, count);
  const int first = cells[0];
  free(cells);
  return first != 1;
}

int main(int count, char** words) {
  const char* mode = count > 1 ? words[1] : "";
  if (strcmp(mode, "child") == 0) return in_child();
  if (strncmp(mode, "masked", 6) == 0) return masked(count > 2 ? 4 : 3, mode[6] != 0);
  if (strcmp(mode, "file") == 0) return fopen("settings.conf", "r") && getpid() % 2;
  if (strcmp(mode, "tagged") == 0) return tagged() && puts("WIN") < 0;
  return 0;
}
