// An argument that overflows a buffer, or that names a file.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

static int overflows(const char* text) {
  struct {
    char buffer[8];
    int flag;
  } local = {.flag = 0};
  strcpy(local.buffer, text);
  return local.flag == 'A';
}

int main(int count, char** words) {
  if (count != 3) return 1;
  if (words[1][0] == 'o' ? overflows(words[2]) : open(words[2], O_RDONLY) >= 0) puts("WIN");
  return 0;
}
