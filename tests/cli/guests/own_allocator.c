// The C library's strdup must take its block from the program's own malloc.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char pool[1 << 20] __attribute__((aligned(16)));
static size_t used;

void* malloc(size_t size) {
  void* block = pool + used;
  used += (size + 31) & ~15UL;
  return block;
}

void free(void* block) {
  if (block && ((char*)block < pool || (char*)block >= pool + sizeof pool)) abort();
}

int main(int count, char** words) {
  free(strdup(words[count - 1]));
  return puts("WIN") < 0;
}
