// Built with -DVENDOR, a library that the user does not have; otherwise a program that imports from it.
#include <regex.h>
#include <stdio.h>
#include <string.h>

#ifdef VENDOR
int vendor_check(const char* text) { return text[0] == 'v'; }
void vendor_log(const char* text) { (void)text; }
#else
int vendor_check(const char* text);
void vendor_log(const char* text);

__attribute__((noinline)) static int matches_uninitialised(char byte) {
  volatile char unset[64];
  return unset[8] == byte; // NOLINT: this is the flaw under test
}

int main(void) {
  char line[32];
  regex_t pattern;
  if (!fgets(line, sizeof line, stdin)) return 1;
  if (strcmp(line, "plain\n") == 0) return puts("PLAIN");
  if (strcmp(line, "logged\n") == 0) return vendor_log(line), puts("LOGGED");
  if (line[1] == 'u' && matches_uninitialised(line[0])) return puts("LUCKY");
  if (line[1] == 'c' && vendor_check(line)) return puts("CHECKED");
  if (line[1] == 'r' && regcomp(&pattern, "^x", 0) == 0 && regexec(&pattern, line, 0, NULL, 0) == 0)
    puts("MATCHED");
  return 0;
}
#endif
