// crackme: {"success": "Maintenance mode on", "options": ["--env", "SERVICE_TOKEN=@sym:32"]}
// Checks that an environment variable holds a role in any case, a punctuation mark and a Luhn-valid number.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int passes_luhn(const char* digits) {
  int length = (int)strlen(digits), sum = 0;
  if (length != 10 || digits[0] == '0') return 0;
  for (int i = 0; i < length; i++) {
    unsigned char character = digits[length - 1 - i];
    if (!isdigit(character)) return 0;
    int value = character - '0';
    if (i % 2 == 1) value *= 2;
    sum += value > 9 ? value - 9 : value;
  }
  return sum % 10 == 0;
}

static int is_valid(const char* token) {
  if (strncasecmp(token, "admin", 5) != 0) return 0;
  int capitals = 0;
  while (isalpha((unsigned char)*token)) capitals += isupper((unsigned char)*token++) != 0;
  return capitals == 2 && ispunct((unsigned char)*token) && passes_luhn(token + 1) && atoi(token + 7) == 1984;
}

int main(void) {
  const char* token = getenv("SERVICE_TOKEN");
  if (!token || !is_valid(token)) {
    fputs("Service personnel only\n", stderr);
    return 1;
  }
  puts("Maintenance mode on");
  return 0;
}
