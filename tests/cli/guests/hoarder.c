// One path that fills the engine's memory: with terms, or with code that it writes and runs.
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int hoard_terms(const unsigned char* bytes) {
  unsigned long hash = 0;
  for (long i = 0; i < 100000000; ++i) hash = hash * 31 + (hash >> 7) + bytes[i & 15];
  return hash == 12345;
}

static int hoard_code(void) {
  unsigned char* code =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  long sum = 0;
  for (int i = 0; i < 50000000; ++i) {
    // mov $i, %eax; ret
    code[0] = 0xb8, memcpy(code + 1, &i, 4), code[5] = 0xc3;
    sum += ((int (*)(void))code)();
  }
  return sum == 1;
}

int main(int count, char** words) {
  unsigned char bytes[16];
  if (count < 2 || read(0, bytes, 16) != 16) return 0;
  return strcmp(words[1], "terms") == 0 ? hoard_terms(bytes) : hoard_code();
}
