// A request goes from standard input through a pipe to another process, which makes it of a terminal.
// Which one gets the kernel to open its "null" line discipline?
//
//   clew vm solve default ./terminal_request --stdin 8 --find n_null_open
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct request {
  unsigned number;
  int argument[64];
};

int main(void) {
  static struct request request;
  int ends[2];
  if (pipe(ends) != 0) return 1;
  if (fork() == 0) {
    const int terminal = open("/dev/ttyS0", O_RDWR | O_NOCTTY | O_NONBLOCK);
    if (read(ends[0], &request, 8) != 8) return 1;
    return ioctl(terminal, request.number, request.argument) != 0;
  }
  const int is_whole = read(STDIN_FILENO, &request, 8) == 8;
  if (!is_whole || write(ends[1], &request, 8) != 8) return 1;
  return wait(0) < 0;
}
