// For guests whose output is compared with that of a real run. Each is a list of scenes, chosen by name.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void show(const char* text, long value) {
  dprintf(1, "%s = %ld %s\n", text, value, value == -1 ? strerror(errno) : "");
}
#define SHOW(expression) show(#expression, (long)(expression))

static int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? -100 - WTERMSIG(status) : WEXITSTATUS(status);
}

struct scene {
  const char* name;
  void (*play)(void);
};
#define SCENE(name)                                                                                          \
  { #name, name }

static int play(const char* name, const struct scene* scenes) {
  while (scenes->name && strcmp(scenes->name, name) != 0) ++scenes;
  if (!scenes->name) return 100;
  scenes->play();
  return 0;
}
