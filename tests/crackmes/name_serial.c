// crackme: {"success": "Registered, thank you", "options": []}
// Checks that the serial equals a string formatted from two checksums of the user name.
#include <stdio.h>
#include <string.h>

static int prompt(const char* label, char* line, int size) {
  printf("%s: ", label);
  if (!fgets(line, size, stdin)) return 0;
  line[strcspn(line, "\r\n")] = '\0';
  return 1;
}

int main(void) {
  char name[32], serial[32], expected[32];
  if (!prompt("Name", name, sizeof name) || !prompt("Serial", serial, sizeof serial)) return 1;
  size_t length = strlen(name);
  if (length < 5) {
    puts("The name needs at least five characters");
    return 1;
  }
  unsigned weighted = 0, rolling = 0x1505;
  for (size_t i = 0; i < length; i++) {
    weighted += (unsigned char)name[i] * (i + 3);
    rolling = (rolling * 33) ^ (unsigned char)name[i];
  }
  sprintf(expected, "NS-%u-%04X", weighted, rolling & 0xffff);
  if (strcmp(serial, expected) != 0) {
    puts("Invalid serial");
    return 1;
  }
  puts("Registered, thank you");
  return 0;
}
