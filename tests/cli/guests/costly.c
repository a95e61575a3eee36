// Each argument names a workload on standard input.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile unsigned char table[1 << 14] __attribute__((aligned(4096)));
static volatile unsigned sink;
static jmp_buf landing;

APART int look_up_twice(unsigned char a, unsigned char b) { return table[a * 64] + table[b * 64]; }

APART int look_up_all(const unsigned char* keys) {
  int sum = 0;
  for (int i = 0; i < 6; ++i) sum += table[keys[i] * 64];
  return sum;
}

APART void spin(unsigned rounds) {
  while (rounds-- > 0) ++sink;
}

// Only the public mode decides a branch, unless it is 7.
APART void by_mode(unsigned char mode, unsigned char key) {
  if (mode & 1) sink = key;
  if (mode == 7 && key > 100) spin(3);
}

APART void by_public_mode(unsigned char mode, unsigned char key) {
  if (mode & 1) sink = key;
}

APART void hint(unsigned char key) { __builtin_prefetch((const char*)&table[key * 64]); }

APART int look_up_scaled(unsigned char index, int scale) { return table[index * scale]; }

// The secret picks the caller, and both access the same address if the index is 0.
APART int scale_by_secret(unsigned char index, unsigned char key) {
  if (key > 100) return look_up_scaled(index, 64);
  spin(1);
  return look_up_scaled(index, 2);
}

APART void leap(unsigned rounds) {
  spin(rounds);
  longjmp(landing, 1);
}

APART void read_bytes(void) {
  unsigned char byte = 0;
  while (read(0, &byte, 1) == 1) spin(byte == 'x' ? 5 : 1);
}

APART void hang(unsigned char byte) {
  sink = byte;
  while (sink == 'h') {
  }
}

// The text is groups of one or more a, and then a b.
APART int groups(const char* text) {
  for (; *text == 'a'; ++text)
    if (text[1] == 'b' || groups(text + 1)) return 1;
  return 0;
}

static int by_value(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

APART void churn(void) {
  enum { count = 1 << 17 };
  static int numbers[count], copy[count];
  unsigned seed = 1;
  for (int i = 0; i < count; ++i) numbers[i] = (int)((seed = seed * 1103515245 + 12345) >> 8);
  for (int round = 0; round < 8; ++round)
    for (int i = 0; i < count; ++i) copy[numbers[i] % count] += round;
  qsort(numbers, count / 4, sizeof *numbers, by_value);
  sink = copy[numbers[0] % count];
}

int main(int count, char** words) {
  const char* const name = count > 1 ? words[1] : "";
  unsigned char byte = 0;
  int number = 0;
  if (strcmp(name, "churn") == 0) churn();
  if (strcmp(name, "bytes") == 0) read_bytes();
  if (strcmp(name, "scan") == 0 && scanf("%d", &number) == 1) spin(number == 4711 ? 9 : 2); // NOLINT
  if (strcmp(name, "leap") == 0 && setjmp(landing) == 0) leap(10);
  if (strcmp(name, "leap") == 0) spin(100000);
  if (strcmp(name, "decided") == 0 && read(0, &byte, 1) == 1) byte == 5 ? spin(1) : spin(2);
  if (strcmp(name, "terminal") == 0) return isatty(1);
  if (strcmp(name, "groups") == 0) return groups(words[2]);
  if (count > 2) spin(words[2][0] == 'q' && words[2][1] == 0 ? 50 : 1);
  return 0;
}
