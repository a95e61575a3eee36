// crackme: {"success": "Licence activated", "options": []}
// Checks the relations between the four dash-separated hexadecimal groups of a licence key.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP_COUNT = 4, GROUP_LENGTH = 4 };

static int is_valid(char* key) {
  unsigned long groups[GROUP_COUNT];
  int count = 0;
  const char* product = strtok(key, "-\n");
  if (!product || strcmp(product, "PRO") != 0) return 0;
  for (char* token = strtok(NULL, "-\n"); token; token = strtok(NULL, "-\n")) {
    char* end;
    if (count == GROUP_COUNT || strlen(token) != GROUP_LENGTH) return 0;
    groups[count++] = strtoul(token, &end, 16);
    if (*end != '\0') return 0;
  }
  return count == GROUP_COUNT && groups[0] > 0x1000 && groups[0] % 7 == 3 &&
         (groups[0] ^ groups[1]) == 0x5a5a && groups[2] == ((groups[0] * 3 + groups[1]) & 0xffff) &&
         ((groups[0] + groups[1] + groups[2] + groups[3]) & 0xffff) == 0xbeef;
}

int main(void) {
  char* line = NULL;
  size_t capacity = 0;
  printf("Licence key: ");
  int valid = getline(&line, &capacity, stdin) > 0 && is_valid(line);
  free(line);
  puts(valid ? "Licence activated" : "Licence rejected");
  return !valid;
}
