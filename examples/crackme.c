// Asks for a name and a serial number that must fit it.
#include <stdio.h>
#include <string.h>

int main(void) {
  char name[16];
  unsigned serial = 0;
  printf("Name and serial: ");
  if (scanf("%15s %u", name, &serial) != 2 || strncmp(name, "ariadne", 7) != 0) {
    puts("Who are you?");
    return 1;
  }
  unsigned hash = 5381;
  for (const char* next = name; *next; ++next) hash = hash * 33 ^ *next;
  puts((serial ^ 0x5eed) * 77 == hash ? "Access granted" : "Access denied");
  return 0;
}
