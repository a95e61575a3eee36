// crackme: {"success": "flag{third_time_lucky}", "options": []}
// Checks the digit sum of a six-digit PIN, in three attempts, and prints a flag decrypted with that PIN.
#include <stdio.h>
#include <stdlib.h>

static const unsigned char sealed_flag[] = {0x0c, 0x36, 0x88, 0x78, 0x84, 0x4b, 0xb3, 0xd5, 0x0e, 0x2e, 0x17,
                                            0x4d, 0x87, 0x45, 0x15, 0xdc, 0x8b, 0x66, 0xb7, 0x26, 0xc1, 0x3d};

static int digit_sum(int number) {
  int sum = 0;
  for (; number > 0; number /= 10) sum += number % 10;
  return sum;
}

static void print_flag(unsigned state) {
  char flag[sizeof sealed_flag + 1] = "";
  for (size_t i = 0; i < sizeof sealed_flag; i++) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    flag[i] = (char)(sealed_flag[i] ^ state);
  }
  printf("Here you go: %s\n", flag);
}

int main(void) {
  char line[16];
  for (int attempts = 3; attempts > 0; attempts--) {
    printf("PIN (%d left): ", attempts);
    if (!fgets(line, sizeof line, stdin)) break;
    int pin = atoi(line);
    if (pin >= 100000 && pin <= 999999 && digit_sum(pin) == 31) {
      print_flag(pin);
      return 0;
    }
    puts("Wrong PIN");
  }
  puts("Card retained");
  return 1;
}
