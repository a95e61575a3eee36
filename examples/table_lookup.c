// Looks up the first byte of a page in a table. Which byte gives 42? See docs/fuzzball.md.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

// These give names to the places where the search starts, checks and ends.
__attribute__((noipa)) void begin(void) {}
__attribute__((noipa)) void check(unsigned entry) {}
__attribute__((noipa)) void end(void) {}

unsigned char table[256];
unsigned entry;

int main(int count, char** words) {
  unsigned char* page = mmap((void*)0x50000000, 4096, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (page == MAP_FAILED) return 2;
  if (count > 1) page[0] = strtoul(words[1], NULL, 16);
  for (int i = 0; i < 256; ++i) table[i] = i * 167 + 13;

  begin();
  entry = table[page[0]];
  check(entry);
  end();

  puts(entry == 42 ? "That is 42" : "That is not 42");
  return entry != 42;
}
