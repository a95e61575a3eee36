// Units that depend on their input only through branches of the environment. The first argument says which
// runs.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noipa))

volatile int sink, flags;
char text[17];

APART int has_magic(void) {
  for (int i = 0; i < 12; ++i)
    if (text[i] != "open, sesame"[i]) return 0;
  return 1;
}

APART int has_thirteen_capitals(void) {
  sink = 0;
  for (int i = 0; i < 16; ++i)
    if (text[i] >= 'A' && text[i] <= 'Z') ++sink;
  return sink == 13;
}

APART void read_flags(void) {
  for (int i = 0; i < 3; ++i)
    if (text[i] == "rwx"[i]) flags |= 1 << i;
}

APART int number(void) { return isdigit((unsigned char)text[0]) ? atoi(text) : -1; }

APART int sensor(void) { return 1; }

APART void unit(int kind) {
  if (kind == 'm' && has_magic()) exit(42);
  if (kind == 'c' && has_thirteen_capitals()) exit(42);
  if (kind == 'n' && number() == 731) exit(42);
  if (kind == 'f') read_flags();
  if (flags == 7) exit(42);
  if (kind == 's' && sensor() == 1 && sensor() == 77) exit(42);
  if (kind == 'a') {
    void* volatile spare = malloc(4);
    free(spare);
    volatile char* block = malloc(8);
    block[0] = 1;
    free((char*)block);
  }
}

APART void fragile(void) {
  if (has_magic()) abort();
}

int main(int count, char** words) {
  if (count != 2 || fread(text, 1, 16, stdin) != 16) return 9;
  words[1][0] == 'b' ? fragile() : unit(words[1][0]);
  return 0;
}
