// Reads records of a tag, a length and a value. It has two bugs, which docs/exploring.md finds.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void) {
  unsigned char data[32];
  const long size = read(0, data, sizeof data);
  if (size < 4 || memcmp(data, "REC1", 4) != 0) return 1;
  char* session = malloc(8);
  for (long at = 4; at + 2 <= size; at += 2 + data[at + 1]) {
    const unsigned length = data[at + 1];
    if (at + 2 + length > size) break;
    switch (data[at]) {
    case 'N': puts("a name"); break;
    case 'A': printf("%u each\n", 1000 / length); break;
    case 'Q': free(session); break;
    default: return 2;
    }
  }
  return 0;
}
