// The first path that wins has read a whole buffer, though three bytes would do.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char buffer[4096];
volatile int is_full;

int main(void) {
  if (read(0, buffer, sizeof buffer) == sizeof buffer) is_full = 1;
  if (memcmp(buffer, "ok~", 3) == 0) puts("WIN");
  return 0;
}
