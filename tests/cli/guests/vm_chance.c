// Comes to its goal in a way that the argument chooses, and that a snapshot alone does not settle.
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

__attribute__((noinline)) void won(void) { _exit(0); }

// Clew runs SSE4, which QEMU's qemu64 refuses.
__attribute__((target("sse4.2"), noinline)) static unsigned checksum(unsigned char byte) {
  return _mm_crc32_u8(0, byte);
}

static void* idle(void* nothing) { return nothing; }

int main(int count, char** words) {
  static unsigned long drawn;
  unsigned char key = 0;
  pthread_t thread;
  if (count != 2 || read(0, &key, 1) != 1) return 1;
  switch (words[1][0]) {
  case 'e':
    if (key == 'z') won();
    // fall through
  case 'o':
    drawn = checksum(key);
    if (drawn != 1) won();
    break;
  case 'h': drawn = (unsigned long)malloc(1); break;
  case 'r': getrandom(&drawn, sizeof drawn, GRND_NONBLOCK); break;
  case 'u': read(open("/dev/urandom", O_RDONLY), &drawn, sizeof drawn); break;
  case 't': drawn = time(NULL); break;
  case 'c': drawn = __rdtsc(); break;
  case 'p': pthread_create(&thread, NULL, idle, NULL); break;
  default: break;
  }
  if (drawn == 0x123456789abcdef) won();
  return 1;
}
