// Wants something of every kind of input, with bytes that a shell would trip over.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char** arguments) {
  char line[32], key[8];
  const char* mode = getenv("MODE");
  FILE* file = fopen("key file", "r");
  if (count != 3 || strcmp(arguments[1], "fixed") != 0 || strcmp(arguments[2], "$(x) '\x1b") != 0) return 1;
  if (!mode || atoi(mode) != 7 || !file || fread(key, 1, sizeof key, file) != 3 || key[2] != '\0') return 1;
  return fgets(line, sizeof line, stdin) && strlen(line) > 3 && line[1] == '#' ? puts("all in") < 0 : 1;
}
