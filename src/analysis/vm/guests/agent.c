// clew-guest: waits in the guest for the host's command, runs it, and says how it ended.
#define _GNU_SOURCE
#include "clew/guest.h"
#include "job.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { cannot_run = 127, most_words = 4096 };

static void finish(int status) {
  tcdrain(STDOUT_FILENO);
  clew_request(CLEW_END, status, 0, 0, 0);
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

static void check(int has_worked, const char* subject) {
  if (has_worked) return;
  fprintf(stderr, "clew-guest: %s: %s\n", subject, strerror(errno));
  finish(cannot_run << 8);
}

// Zeros that are already paged in.
static char* allocate(size_t size) {
  char* bytes =
      mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  check(bytes != MAP_FAILED, "no memory");
  return bytes;
}

static void fill(int file, const char* name, char* bytes, size_t size) {
  check(file >= 0 && write(file, bytes, size) == (ssize_t)size, name);
  munmap(bytes, size + 1);
}

static void put_file(char* path, unsigned mode, char* bytes, size_t size) {
  for (char* slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    mkdir(path, 0755);
    *slash = '/';
  }
  unlink(path);
  if (S_ISDIR(mode)) {
    check(mkdir(path, mode & 07777) == 0 || errno == EEXIST, path);
  } else if (S_ISLNK(mode)) {
    check(symlink(bytes, path) == 0, path);
  } else {
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, mode & 07777);
    fill(file, path, bytes, size);
    close(file);
  }
}

// The terminal would otherwise look at each byte of output, to turn newlines into two.
static void make_console_plain(void) {
  struct termios settings;
  if (tcgetattr(STDOUT_FILENO, &settings) != 0) return;
  settings.c_oflag &= ~OPOST;
  tcsetattr(STDOUT_FILENO, TCSADRAIN, &settings);
}

// A fresh guest has too little entropy, so getrandom would wait or fail. Every run repeats its numbers
// anyway.
static void make_random_ready(void) {
  const int device = open("/dev/urandom", O_WRONLY), bits = 512;
  ioctl(device, RNDADDTOENTCNT, &bits);
  close(device);
}

static void serve(void) {
  static char *arguments[most_words + 1], *variables[most_words + 1];
  static struct clew_item item;
  size_t argument_count = 0, variable_count = 0;
  const char* path = NULL;
  const int input = memfd_create("stdin", MFD_CLOEXEC);
  make_console_plain();
  make_random_ready();
  personality(ADDR_NO_RANDOMIZE);
  memset(&item, 1, sizeof item);
  while (!clew_request(CLEW_WAIT, 0, 0, 0, 0)) {
  }

  for (long index = 0; clew_request(CLEW_DESCRIBE, index, (long)&item, 0, 0); ++index) {
    const size_t lead = item.kind == CLEW_VARIABLE ? strlen(item.name) : 0;
    char* bytes = allocate(lead + item.room);
    memcpy(bytes, item.name, lead);
    const size_t size = clew_request(CLEW_FETCH, index, (long)(bytes + lead), 0, 0);
    errno = E2BIG;
    check(argument_count < most_words && variable_count < most_words, "the command");
    if (item.kind == CLEW_PATH) path = bytes;
    if (item.kind == CLEW_ARGUMENT) arguments[argument_count++] = bytes;
    if (item.kind == CLEW_VARIABLE) variables[variable_count++] = bytes;
    if (item.kind == CLEW_INPUT) fill(input, "standard input", bytes, size);
    if (item.kind == CLEW_FILE) put_file(item.name, item.mode, bytes, size);
  }
  // With no command, this is where the host can call the kernel's functions.
  if (!path) finish(getpgid(0) < 0);

  lseek(input, 0, SEEK_SET);
  const pid_t child = fork();
  check(child >= 0, "fork");
  if (child == 0) {
    dup2(input, STDIN_FILENO);
    check(execve(path, arguments, variables) == 0, path);
  }
  int status = 0;
  check(waitpid(child, &status, 0) == child, "wait");
  finish(status);
}

static int make_symbolic_file(char* path, const char* typed_size) {
  char* end = NULL;
  const size_t size = strtoul(typed_size, &end, 10);
  errno = EINVAL;
  check(end != typed_size && *end == 0, typed_size);
  char* bytes = allocate(size);
  clew_symbolic(bytes, size, path);
  fill(strcmp(path, "-") == 0 ? STDOUT_FILENO : open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644), path, bytes,
       size);
  return 0;
}

int main(int count, char** words) {
  if (count == 2 && strcmp(words[1], "serve") == 0) serve();
  if (count == 2 && strcmp(words[1], "snapshot") == 0) return !clew_snapshot();
  if (count == 4 && strcmp(words[1], "symbolic") == 0) return make_symbolic_file(words[2], words[3]);
  fputs("usage: clew-guest symbolic FILE SIZE    write SIZE symbolic bytes to FILE; - is standard output\n"
        "       clew-guest snapshot              the marker of clew vm snapshot --at marker\n"
        "       clew-guest serve                 wait for the command of a clew vm run or solve\n",
        stderr);
  return 2;
}
