/* Fills as many MiB as its argument says. Then it forks 2^15 paths, which use the kernel between forks. */
#include <clew/guest.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char** words) {
  const size_t size = strtoul(words[count - 1], 0, 10) << 20;
  volatile char* memory = malloc(size + 1);
  for (size_t at = 0; at < size; at += 4096) memory[at] = 1;
  unsigned char key[15];
  int ends[2];
  if (pipe(ends)) return 1;
  clew_symbolic(key, sizeof key, "key");
  long trail = 0;
  for (size_t i = 0; i < sizeof key; ++i) {
    if (write(ends[1], &trail, sizeof trail) < 0 || read(ends[0], &trail, sizeof trail) < 0) return 1;
    trail *= 2;
    if (key[i] > 100) trail += getppid() > 0;
  }
  clew_exit(0);
}
