// One branch leaves the C library's data in another state than the other. The argument says which data.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static unsigned char in[14];

// So many paths that merging is first to get through.
static int passes_gate(void) {
  volatile int count = 0;
  for (size_t i = 1; i < sizeof in; ++i)
    if (in[i] == 'x') ++count;
  return count == 7;
}

int main(int count, char** words) {
  char text[] = "one,two";
  char* volatile chosen = text;
  FILE* empty = fopen("/dev/null", "r");
  if (read(0, in, sizeof in) != sizeof in) return 1;
  if (in[0] == 'q') {
    if (strcmp(words[count - 1], "token") == 0)
      chosen = NULL;
    else
      fgetc(empty);
  }
  if (!passes_gate()) return 1;
  char* rest = chosen;
  return feof(empty) || !strsep(&rest, ",") ? 42 : 1;
}
