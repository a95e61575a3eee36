// Reads a line, or with an argument a word and a number, and checks it.
#include <stdio.h>
#include <string.h>

static int is_key(const char* text) {
  static const char want[] = {0x45, 0x4c, 0x54, 0x4d, 0x43, 0x55, 0x09, 0x1e};
  if (strlen(text) != sizeof want) return 0;
  for (int i = 0; i < sizeof want; ++i)
    if ((text[i] ^ (0x22 + i)) != want[i]) return 0;
  return 1;
}

int main(int count, char** words) {
  char text[64] = "";
  int number = 1337;
  printf("key: ");
  if (count > 1)
    number = 0, scanf("%63s %d", text, &number);
  else if (fgets(text, sizeof text, stdin))
    text[strcspn(text, "\n")] = 0;
  puts(is_key(text) && number == 1337 ? "WIN" : "no");
}
