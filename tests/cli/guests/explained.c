// Each check reads known bytes of the input.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef LENGTH
#define LENGTH 24
#endif
static char line[LENGTH];

int main(int count, char** words) {
  if (fread(line, 1, LENGTH, stdin) != LENGTH) return 1;
  if (line[2] != 'x') return 1;
  if (line[0] + line[5] != 200) return 1;
  if (memcmp(line + 8, words[2], 4) != 0) return 1;
  for (int i = 16; i < LENGTH; ++i)
    if (line[i] != 'a' + i % 8) return 1;
  if ("0123456789abcdef"[words[1][1] & 15] != 'c') return 1;
  return line[6] ^ 0x40;
}
