// A crackme that leans on the C library for all its parsing.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  char name[48], key[24], *end;
  int low, high;
  printf("name: ");
  if (!fgets(name, sizeof name, stdin)) return 1;
  name[strcspn(name, "\n")] = 0;
  if (strcmp(name, "a small and tidy C library") != 0) return 2;
  if (scanf("%d %d %20s", &low, &high, key) != 3 || low * 3 != high + 1 || high < 100000) return 3;
  if (strncmp(key, "K-", 2) != 0 || strtol(key + 2, &end, 16) != 0xbeef || !isupper(*end)) return 4;
  printf("Granted to %s\n", name);
  return 0;
}
