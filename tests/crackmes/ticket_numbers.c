// crackme: {"success": "Ticket accepted", "options": []}
// Reads two lines with sscanf: five large numbers, and then twelve bytes in hex.
#include <stdio.h>
#include <string.h>

int main(void) {
  char line[80];
  int numbers[5];
  if (!fgets(line, sizeof line, stdin)) return 1;
  if (sscanf(line, "%d,%d %d %d %d", numbers, numbers + 1, numbers + 2, numbers + 3, numbers + 4) != 5)
    return 1;
  if (numbers[0] != -40961) return 1;
  for (int i = 1; i < 5; i++)
    if (numbers[i] != 70001 * i - numbers[i - 1]) return 1;

  unsigned char key[12];
  if (!fgets(line, sizeof line, stdin)) return 1;
  for (size_t i = 0; i < sizeof key; i++)
    if (sscanf(line + 2 * i, "%2hhx", key + i) != 1) return 1;
  if (memcmp(key, "\xde\xad\xc0\xde\x00\x07\x51\xf3\x9a\x10\xbb\x2c", sizeof key) != 0) return 1;
  puts("Ticket accepted");
  return 0;
}
