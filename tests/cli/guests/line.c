// Reads a line, and checks it.
#include <stdio.h>
#include <string.h>

static int is_key(const char* text) {
  static const char want[] = {0x45, 0x4c, 0x54, 0x4d, 0x43, 0x55, 0x09, 0x1e};
  if (strlen(text) != sizeof want) return 0;
  for (int i = 0; i < sizeof want; ++i)
    if ((text[i] ^ (0x22 + i)) != want[i]) return 0;
  return 1;
}

int main(void) {
  char text[64] = "";
  printf("key: ");
  if (fgets(text, sizeof text, stdin)) text[strcspn(text, "\n")] = 0;
  puts(is_key(text) ? "WIN" : "no");
}
