// Exits with a number that depends on two branches on its input, and on a file that one of them writes.
#include <fcntl.h>
#include <unistd.h>

int main(void) {
  static int total = 1;
  unsigned char in[2] = {0};
  const int file = open("note", O_RDWR | O_CREAT, 0600);
  write(file, "", 0);
  if (read(0, in, sizeof in) != sizeof in) _exit(0);
  if (in[0] > 100)
    total += 3 * in[1];
  else
    total += 7;
  write(file, &total, 1);
  write(1, ".", 1);
  if (in[1] == 9) close(file);
  write(1, ".", 1);
  _exit(total + (pread(file, in, 1, 0) == 1 ? in[0] : 50));
}
