// Each byte chooses one of four lines. With EARLY, the first is read while the program is being loaded.
#include <unistd.h>

static unsigned char first, second;
static int runs;

static void read_first(void) { read(0, &first, 1); }

#ifdef EARLY
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = read_first;
#endif

int main(void) {
#ifndef EARLY
  read_first();
#endif
  read(0, &second, 1);
  int code = 64 * runs++;
  if (first == 'a') code += 1;
  if (first == 'b') code += 2;
  if (first == 'c') code += 3;
  if (second == first + 1) code += 4;
  if (second == first + 2) code += 8;
  if (second == first + 3) code += 12;
  return code;
}
