// Exits with 42 if a comparison of its input gives the number in its argument; with none, prints the number.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int count, char** words) {
  static char text[32], other[32] = "a";
  volatile size_t size = 4;
  read(0, text, 1);
  const char how = words[1][0];
  const int order = how == 'm'   ? memcmp(text, other, size)
                    : how == 'n' ? strncmp(text, other, size)
                                 : strcmp(text, other);
  if (count == 2) printf("%d", order);
  return count == 3 && text[0] == 'k' && order == atoi(words[2]) ? 42 : 0;
}
