// Functions to enter directly. As a program, this runs one of them on its arguments and prints the result.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENTRY __attribute__((noipa))

static volatile unsigned char key;
__attribute__((constructor)) static void make_key(void) { key = 0x15; }

ENTRY int check_text(const char* text) {
  char mixed[7] = {0};
  if (strlen(text) != 6) return -1;
  for (int i = 0; i < 6; ++i) mixed[i] = text[i] ^ key;
  return strcmp(mixed, "fpvgpa") == 0;
}

ENTRY int check_block(unsigned long size, const unsigned char* block) {
  return size == 5 && block[0] == 0 && block[4] == 0xfe && block[1] + block[2] == 300 ? 42 : 0;
}

ENTRY int check_numbers(int small, long long large, short tiny) {
  return small * 3 == -21 && large == 0x123456789aLL * small && tiny == -2;
}

ENTRY bool is_magic(unsigned number) { return (number * 77 ^ 0x5500) == 0x12345678; }

ENTRY int reverse(const char* text, char* out, int room) {
  int length = strlen(text);
  for (int i = 0; i < length && i < room; ++i) out[i] = text[length - 1 - i];
  return length;
}

char setting[4];
ENTRY void configured(void) { puts("configured"); }
ENTRY void halfway(void) { puts("halfway"); }
ENTRY void use_setting(void) {
  halfway();
  if (setting[0] == 'o' && setting[1] == 'n' && setting[3] == 7) configured();
}

ENTRY int is_licensed(void) { return access("/licence", F_OK) == 0; }
ENTRY int roll(void) { return 4; }
ENTRY void wait_for_ever(void) {
  for (;;) pause();
}

int main(int count, char** words) {
  const char* name = count > 1 ? words[1] : "";
  if (!strcmp(name, "text")) printf("%d\n", check_text(words[2]));
  if (!strcmp(name, "numbers"))
    printf("%d\n", check_numbers(atoi(words[2]), atoll(words[3]), atoi(words[4])));
  if (!strcmp(name, "magic")) printf("%d\n", is_magic(strtoul(words[2], 0, 0)));
  if (!strcmp(name, "block")) {
    unsigned char block[64];
    printf("%d\n", check_block(read(0, block, sizeof block), block));
  }
  if (!strcmp(name, "setting")) {
    memset(setting, 0, sizeof setting);
    if (count > 2) read(0, setting, sizeof setting);
    use_setting();
  }
  if (!strcmp(name, "game")) {
    if (count == 2) wait_for_ever();
    const int first = count > 2 ? atoi(words[2]) : roll(), second = count > 2 ? atoi(words[3]) : roll();
    if ((count > 2 || is_licensed()) && first == 6 && second == first - 9 && getchar() == 'y')
      puts("jackpot");
  }
  return 0;
}
