// Parses six numbers by hand, and checks them only then.
#include <stdio.h>

int main(void) {
  char line[64];
  unsigned numbers[6] = {0};
  if (!fgets(line, sizeof line, stdin)) return 1;
  const char* next = line;
  for (int i = 0; i < 6; i++) {
    while (*next >= '0' && *next <= '9') numbers[i] = numbers[i] * 10 + *next++ - '0';
    if (i < 5 && *next++ != '-') return 1;
  }
  static const unsigned wanted[] = {4711, 815, 90210, 1999, 31337, 2048};
  for (int i = 0; i < 6; i++)
    if (numbers[i] != wanted[i]) return 1;
  puts("Registered");
  return 0;
}
