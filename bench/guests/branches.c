// A path for each way in which SIZE bytes can lie above or below their limits.
#include <unistd.h>

#ifndef SIZE
#define SIZE 16
#endif

int main(void) {
  unsigned char bytes[SIZE];
  volatile int above = 0;
  if (read(0, bytes, sizeof bytes) != sizeof bytes) _exit(1);
  for (unsigned i = 0; i < sizeof bytes; ++i)
    if (bytes[i] >= 64 + 3 * i) above = above + 1;
  _exit(0);
}
