// Aborts for the right arguments, file and standard input.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char** words) {
  if (count == 2) return 2;
  if (count == 3) return 3;
  if (strcmp(words[1], "-f") != 0 || strcmp(words[2], "A") != 0) return 4;
  char text[4] = "";
  FILE* file = fopen("A", "r");
  if (fread(text, 1, 3, file) == 3 && strcmp(text, "key") == 0 && getchar() == '!') abort();
  return 5;
}
