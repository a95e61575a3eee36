// long_run BYTES ROUNDS has a path for each way in which so many bytes lie above or below their limits, and
// one for a shorter input. Two of those have a bug. With a third argument it first forks in less regular
// ways.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile unsigned sink;

static void first(void) { sink += 1; }
static void second(void) { sink += 2; }
static void third(void) { sink += 3; }

static void fork_irregularly(void) {
  static void (*const volatile actions[])(void) = {first, second, third};
  char word[6] = {0};
  if (read(0, word, 5) != 5) _exit(1);
  actions[(unsigned char)word[0] % 3]();
  volatile char* block = calloc(10, 1);
  sink += block[word[1] & 15];
  free((void*)block);
  if (strlen(word + 2) == 2) sink += 4;
}

int main(int count, char** words) {
  const long size = strtol(words[1], NULL, 10), rounds = strtol(words[2], NULL, 10);
  if (count > 3) fork_irregularly();
  unsigned char bytes[32];
  if (read(0, bytes, size) != size) _exit(1);
  volatile unsigned above = 0;
  for (unsigned i = 0; i < size; ++i)
    if (bytes[i] >= 64 + 3 * i) above |= 1U << i;
  for (long i = 0; i < rounds; ++i) sink += i;
  if (above == 0x2d) abort();
  if (above == 0x52) sink = sink / (above - 0x52);
  if (above == 0x3a) puts("pattern");
  return 0;
}
