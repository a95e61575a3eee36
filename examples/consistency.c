// A unit that returns one more result under each consistency model. See docs/selecting.md.
#include <stdlib.h>
#include <unistd.h>

void* volatile buffer;
volatile int is_broken;

// The environment. It branches on its argument, and returns 0 or 1.
__attribute__((noinline, weak)) int is_large(int value) {
  static volatile int calls;
  if (value < 100) return 0;
  ++calls;
  return 1;
}

__attribute__((noinline, weak)) int unit(int value) {
  if (value == 0) return 1; // sc-ce: the input is zeros
  const int large = is_large(value);
  if (value == 200) _exit(3); // sc-se: the call has gone on with a small value
  buffer = malloc(8);
  if (!buffer) _exit(4);   // lc: an allocation may fail
  if (large > 1) _exit(5); // rc-oc: a result may be anything
  if (is_broken) _exit(6); // rc-cc: a branch may go either way
  return 2;                // sc-ue
}

int main(void) {
  unsigned char value = 0;
  if (read(0, &value, 1) < 0) return 9;
  return unit(value);
}
