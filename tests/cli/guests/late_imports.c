// Calls its imports for the first time after it has forked. Its library lacks `lost` when it runs.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int weigh(int a, int b, int c, int d, int e, int f, int g, double h);
int lost(void);

#ifdef LIBRARY
int weigh(int a, int b, int c, int d, int e, int f, int g, double h) {
  return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + (int)h;
}
#ifdef WHOLE
int lost(void) { return 0; }
#endif
#else
int main(int count, char** arguments) {
  (void)arguments;
  unsigned char in[8] = {0};
  if (read(0, in, 7) != 7) return 1;
  volatile int high = 0;
  for (int i = 0; i < 6; ++i)
    if (in[i] > 'm') high += 1;
  if (high == 6 && count > 1) return lost();
  const char* const text = "abcdefgh" + high;
  if (high == 5 && strpbrk(text, "g") - text == 1) _exit(55);
  _exit(weigh(high, 1, 2, 3, 4, 5, in[6], 2.5) == 996 ? 42 : 0);
}
#endif
