// Each kind of goal, behind its own first byte of input.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) void treasure(void) { puts("gold"); }
__attribute__((noinline)) void trap(void) { puts("alarm"); }
__attribute__((noinline)) void never_called(void) { puts("dust"); }
static int (*volatile compare)(const char*, const char*, size_t) = strncasecmp;

int main(void) {
  unsigned char in[4] = {0};
  if (read(0, in, sizeof in) != sizeof in) return 0;
  switch (in[0]) {
  case 'a': trap(); // fall through
  case 'b':
    if (in[1] + in[2] == 200) treasure();
    return 0;
  case 'c': return 100 / (in[1] - 'z');
  case 'e': return in[1] * 3 + 1;
  case 'l': return compare("ab", "AB", 2);
  case 'm': return printf("\x1b[31m%c%c%c\n", in[1] ^ 1, in[2] ^ 2, in[3] ^ 3) < 0;
  case 's': return printf("you said %.3s\n", in + 1) < 0;
  case 't': trap(); return puts("silver") < 0;
  default: return 0;
  }
}
