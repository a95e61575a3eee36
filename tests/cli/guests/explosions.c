// Checks with more paths than any search could follow one by one. The argument names one.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define KEEP_BRANCH() __asm__ volatile("")
static unsigned char in[60];

static int balance(size_t size) {
  int sum = 0;
  for (size_t i = 0; i < size; ++i) {
    if (in[i] == '+') {
      KEEP_BRANCH();
      sum += 3;
    } else if (in[i] == '-') {
      KEEP_BRANCH();
      sum -= 2;
    }
  }
  return sum;
}

__attribute__((noinline)) static int rotated(int c, int by) {
  if (c >= 'a' && c <= 'z') return 'a' + (c - 'a' + by) % 26;
  KEEP_BRANCH();
  return c >= '0' && c <= '9' ? '0' + (c - '0' + by) % 10 : c ^ 0x80;
}

static int rotates_well(void) {
  char out[32];
  for (int i = 0; i < 32; ++i) out[i] = (char)rotated(in[i], i);
  return memcmp(out, "7 threads and 31 doors in a maze", sizeof out) == 0;
}

static unsigned long stride(void) {
  unsigned rounds = 0;
  unsigned long total = 10;
  memcpy(&rounds, in, sizeof rounds);
  for (unsigned left = rounds; left != 0; --left) {
    total += 6;
    __asm__ volatile("" : "+r"(total));
  }
  return total;
}

// Each right letter turns the lock one step, and any other starts it again.
static int opens_lock(void) {
  static volatile int step;
  for (int c; (c = getchar()) != EOF;) {
    if (c == 'a' + step * 7 % 26)
      step = step + 1;
    else
      step = 0;
    if (step == 100) return 1;
  }
  return 0;
}

// The first checks leave 6,561 keys, and no solver gets through the rounds after them.
static int fits_cipher(void) {
  static unsigned box[256];
  unsigned state = 0;
  for (int i = 0; i < 4; ++i) {
    if (in[i] < '1' || in[i] > '9') return 0;
    state = state << 8 | in[i];
  }
  for (unsigned i = 0; i < 256; ++i) box[i] = i * 2654435761U;
  for (unsigned i = 0; i < 100000; ++i) state = (state >> 5 ^ state << 11) + box[state >> 24] + i;
  return state == 0xede7996bU;
}

static unsigned hailstones(void) {
  unsigned steps = 0;
  for (unsigned n = in[0] | in[1] << 8; n > 1 && steps < 400; ++steps) n = n & 1 ? 3 * n + 1 : n / 2;
  return steps;
}

static int is_two_letters(void) {
  for (int i = 0; i < 12; ++i) {
    if (in[i] != 'a' && in[i] != 'b') return 0;
    if (in[i] == 'a') KEEP_BRANCH();
  }
  return 1;
}

int main(int count, char** words) {
  const char* kind = words[1];
  if (strcmp(kind, "lock") == 0) return opens_lock() ? 42 : 1;
  if (strcmp(kind, "hail") == 0) return read(0, in, 2) == 2 && hailstones() == 307 ? 42 : 1;
  if (read(0, in, sizeof in) != sizeof in) return 1;
  if (strcmp(kind, "echo") == 0) return is_two_letters() && write(1, in, 12) == 12;
  if (strcmp(kind, "balance") == 0) return balance(sizeof in) == 101 ? 42 : 1;
  if (strcmp(kind, "too many") == 0) return balance(30) == 89 ? 42 : 1;
  if (strcmp(kind, "cipher") == 0) return fits_cipher() ? 42 : 1;
  if (strcmp(kind, "rotate") == 0) return rotates_well() ? 42 : 1;
  return stride() == (strcmp(kind, "odd") == 0 ? 30000011 : 30000010) ? 42 : 1;
}
