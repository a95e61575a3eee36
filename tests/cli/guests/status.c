// Its second line decides the exit status, without a branch.
#include <unistd.h>

int main(void) {
  char text[3] = {0};
  if (read(0, text, sizeof text) < 2 || text[0] != 'k' || text[1] != '\n') return 1;
  volatile int status = text[2] == 'q';
  return status;
}
