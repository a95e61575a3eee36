// Functions to skip, with results of each type. The argument says which.
#include <stdio.h>

static volatile long long offset = 77;
int notes;

// GCC sees that this leaves most registers alone, and keeps a value in one across the call.
__attribute__((noinline)) static void note(void) { ++notes; }
__attribute__((noipa)) long long wide(long long x) { return offset + x; }
__attribute__((noipa)) double real(double x) { return x + (double)offset; }

int main(int count, char** words) {
  const int mode = count > 1 ? words[1][0] : 0;
  if (mode == 'w' && wide(0x500000006) == 0) puts("WIN");
  if (mode == 'r' && real(3) == 0) puts("WIN");
  if (mode != 'n') return 0;
  const int byte = getchar();
  note();
  if (byte == 'k') puts("WIN");
  return 0;
}
