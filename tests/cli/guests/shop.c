// A command interpreter in which 64 commands explode and one, behind a loop and a table, prints the text.
#include <stdio.h>
#include <unistd.h>

#define KEEP_BRANCH() __asm__ volatile("")
static unsigned char in[200];
static volatile unsigned sink;
static const char* messages[] = {"closed", "the vault swings open", "later"};

#define STEP(n, i)                                                                                           \
  if (in[i] > 40 + (n)) {                                                                                    \
    KEEP_BRANCH();                                                                                           \
    mixed = mixed * 33 + in[(i) + 1];                                                                        \
  }
#define NOISE(n)                                                                                             \
  __attribute__((noinline)) static void noise##n(void) {                                                     \
    unsigned mixed = n;                                                                                      \
    for (int i = 1; i < 190; i += 4) {                                                                       \
      STEP(n, i) STEP(n, i + 1) STEP(n, i + 2) STEP(n, i + 3);                                               \
      if (mixed == 0x1234567 * (unsigned)i) sink = 1;                                                        \
    }                                                                                                        \
  }
#define CASE(n)                                                                                              \
  case n:                                                                                                    \
    noise##n();                                                                                              \
    break;
#define EIGHT(make, n) make(n##0) make(n##1) make(n##2) make(n##3) make(n##4) make(n##5) make(n##6) make(n##7)
#define ALL(make)                                                                                            \
  EIGHT(make, 1)                                                                                             \
  EIGHT(make, 2) EIGHT(make, 3) EIGHT(make, 4) EIGHT(make, 5) EIGHT(make, 6) EIGHT(make, 7) EIGHT(make, 8)
ALL(NOISE)

__attribute__((noinline)) static void announce(void) {
  sink = 1;
  puts(messages[sink]);
}

__attribute__((noinline)) static int turns_right(int i) {
  if (in[i] == 'a' + i * 5 % 26) return 1;
  noise10();
  return 0;
}

__attribute__((noinline)) static void vault(void) {
  for (int i = 1; i < 150; ++i)
    if (!turns_right(i)) return;
  announce();
}

int main(void) {
  if (read(0, in, sizeof in) != sizeof in) return 1;
  switch (in[0]) {
    ALL(CASE)
  case 49: vault(); break;
  default: puts(messages[sink & 2]);
  }
  return 0;
}
