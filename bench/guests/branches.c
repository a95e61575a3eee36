// A path for each way in which 16 bytes can lie above or below their limits.
#include <unistd.h>

int main(void) {
  unsigned char bytes[16];
  volatile int above = 0;
  if (read(0, bytes, sizeof bytes) != sizeof bytes) _exit(1);
  for (unsigned i = 0; i < sizeof bytes; ++i)
    if (bytes[i] >= 64 + 3 * i) above = above + 1;
  _exit(0);
}
