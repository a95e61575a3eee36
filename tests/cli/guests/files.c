// Reads, writes and removes the files that its variables name, and reports what happened.
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void show(const char* path) {
  char text[64] = "";
  FILE* file = fopen(path, "r");
  printf("%s\n", file && fgets(text, sizeof text, file) ? text : "nothing");
}

int main(void) {
  const char* path = getenv("TARGET");
  show(path);
  if (symlink(path, "/tmp/link") == 0) show("/tmp/link");
  FILE* file = fopen(path, "a");
  if (!file || fputs("+more", file) < 0 || fclose(file) != 0) return 1;
  show(path);
  if (mkdir("/tmp/new", 0700) != 0 || rename(path, "/tmp/new/moved") != 0) return 2;
  show(path);
  show("/tmp/new/moved");
  return 0;
}
