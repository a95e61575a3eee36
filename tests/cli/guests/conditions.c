// Programs for conditions and targets. The first argument chooses one, and each prints what a goal is about.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

unsigned char in[32], out[32];
uint32_t total;

__attribute__((noipa)) void observe(unsigned long first, unsigned long second) {}

static void rewrite(void) {
  for (int i = 0; i < 4; ++i) ((volatile unsigned char*)out)[i] = in[i] | 0x80;
  for (int i = 0; i < 4; ++i) ((volatile unsigned char*)out)[i] &= 0x7f;
}

// The first two bytes are right between two stores only.
static void flicker(void) {
  volatile unsigned char* place = out;
  place[0] = in[0] + 1, place[1] = in[1] + 2, place[0] = 0;
}

// Each byte takes one of three paths, and only the pruning tells them apart early.
__attribute__((noipa)) void unescape(const unsigned char* from, volatile unsigned char* to) {
  for (int i = 0; i < 24; ++i) {
    if (from[i] < 'a')
      observe(0, 0), to[i] = '?';
    else if (from[i] < 'n')
      to[i] = from[i] + 13, observe(0, 0);
    else
      to[i] = from[i] - 13;
  }
}

int main(int count, char** words) {
  const char mode = words[1][0];
  if (read(0, in, sizeof in) < 0) return 2;
  if (mode == 'n')
    for (int i = 0; i < 4; ++i) total = total * 31 + in[i], observe(total, (unsigned long)in);
  if (mode == 'r') rewrite();
  if (mode == 'f') flicker();
  if (mode == 'u') memset(out, '.', 24), unescape(in, out);
  if (mode == 'i') out[in[0] % 8] = in[1] ^ 1;
  if (mode == 'c') memcpy(out, in + 1, in[0] % 16);
  if (mode == 'h')
    for (int i = 0; i < 100000; ++i) ((volatile uint32_t*)out)[0] = i;
  printf("%u %s %s\n", total, out, words[0]);
  return 0;
}
