// Has a path for each subset of its input's bytes, and on none is the product even.
#include <stdio.h>
#include <unistd.h>

#ifndef SIZE
#define SIZE 19
#endif

int main(void) {
  unsigned char in[SIZE];
  volatile unsigned product = 1;
  if (read(0, in, sizeof in) != sizeof in) return 0;
  for (unsigned i = 0; i < sizeof in; ++i)
    if (in[i] > 'a' + i) product *= 2 * i + 3;
  if (product % 2 == 0) puts("even");
  return 0;
}
