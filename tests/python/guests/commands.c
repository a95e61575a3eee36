// Has an input of each kind, and functions to call.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noipa)) void win(void) { puts("win"); }

int square(unsigned char number) { return number * number; }

int share(unsigned char people) { return 100 / (people - 7); }

void spin(void) {
  for (volatile unsigned long state = 1; state != 0;)
    state = state * 6364136223846793005 + 1442695040888963407;
  win();
}

int main(int count, char** words) {
  const char* variable = getenv("KEY");
  FILE* file = fopen("key", "r");
  if (count != 2 || !variable || !file) abort();
  if (strcmp(words[1], "ab") == 0 && strcmp(variable, "cd") == 0 && getc(file) == 'e') win();
  return 0;
}
