// Jumps by its first two bytes, which forks as the model happens to be, and then writes the third.
#include <unistd.h>

static int one(void) { return 1; }
static int two(void) { return 2; }
static int three(void) { return 3; }

int main(void) {
  static int (*const actions[])(void) = {one, two, three};
  unsigned char bytes[3];
  if (read(0, bytes, 3) != 3) return 0;
  const int sum = actions[bytes[0] % 3]() + actions[bytes[1] % 3]();
  write(1, &bytes[2], 1);
  return bytes[2] < 100 ? sum : bytes[2] < 200 ? (int)write(1, "", 0) : 0;
}
