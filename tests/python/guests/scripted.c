// Functions for scripts to start in, and a main that picks one by its first argument.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))

unsigned counter;
char text[32];
const unsigned char squares[8] = {0, 1, 4, 9, 16, 25, 36, 49};

KEPT void win(void) { puts("Access granted"); }
KEPT void lose(void) { puts("Access denied"); }
KEPT void judge(int is_right) {
  if (is_right)
    win();
  else
    lose();
}

KEPT void check_password(unsigned number) {
  if (number > 50 && number < 100)
    win();
  else
    lose();
}

KEPT long mix(long a, long b) { return a > b ? a * 3 - b : b ^ 0x55; }
KEPT long long widen(int a, long long b) { return a * b; }
KEPT float scale(double a, int b, float c) { return (float)(a * b) + c; }
KEPT int square(unsigned index) { return index < 8 ? squares[index] : -1; }
KEPT int sum(const int* numbers, int count) {
  int total = 0;
  for (int i = 0; i < count; ++i) total += numbers[i];
  return total;
}
KEPT int length_of(const char* string) { return (int)strlen(string); }
KEPT int divide(int a, int b) { return a / b; }
KEPT void count(unsigned step) { counter += step; }

KEPT unsigned churn(unsigned rounds) {
  unsigned hash = 1;
  for (unsigned i = 0; i < rounds; ++i) hash = hash * 33 + (hash >> 7) + i;
  return hash;
}

KEPT int count_capitals(const char* letters, int size) {
  int capitals = 0;
  for (int i = 0; i < size; ++i)
    if (letters[i] == 'A' + i % 26) ++capitals;
  return capitals;
}

KEPT void gauntlet(const unsigned char* key) {
  const int a = key[0], b = key[1], c = key[2], d = key[3];
  if (a * b + c * d != 22711 || a * c - b * d != -2853 || a * d + b * c != 22689) return lose();
  // Those checks have ruled this out.
  if (a * b + c * d + (a * c - b * d) * 2 == 17006) return lose();
  win();
}

KEPT void overflow(void) {
  char small[16];
  volatile size_t size = 64;
  read(0, small, size);
}

KEPT void backdoor(void) {
  char word[9] = "";
  read(0, word, 8);
  if (strcmp(word, "SOSNEAKY") == 0) win();
}

KEPT void read_line(void) {
  char line[32];
  judge(fgets(line, sizeof line, stdin) && strncmp(line, "open sesame", 11) == 0);
}

KEPT void read_short_line(void) {
  char line[32];
  judge(fgets(line, sizeof line, stdin) && strcmp(line, "ok\n") == 0);
}

KEPT void read_numbers(void) {
  int a = 0, b = 0;
  judge(scanf("%d %d", &a, &b) == 2 && a + b == 1000 && a - b == 1200); // NOLINT(cert-err34-c)
}

KEPT void read_file(void) {
  char bytes[4] = "";
  FILE* file = fopen("/path/to/input.txt", "r");
  judge(file && fread(bytes, 1, 4, file) == 4 && memcmp(bytes, "KEY!", 4) == 0);
}

KEPT void read_capitals(int size) {
  read(0, text, size);
  if (count_capitals(text, size) == size) win();
}

KEPT void read_counted(void) {
  unsigned char size = 0;
  read(0, &size, 1);
  if (size <= sizeof text && read(0, text, size) == 9 && size == 9 && text[8] == 'z') win();
}

KEPT void nap(unsigned seconds) {
  sleep(seconds);
  judge(seconds == 3);
}

KEPT void close_one(unsigned descriptor) {
  close((int)(descriptor % 32 + 10));
  judge(descriptor % 32 == 21);
}

KEPT void wait_then_read(void) {
  const unsigned hash = churn(3000000);
  unsigned guess = 0;
  read(0, &guess, sizeof guess);
  if (guess == hash) win();
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  switch (argv[1][0]) {
  case 'a': judge(argc > 2 && strcmp(argv[2], "secret") == 0); break;
  case 'b': backdoor(); break;
  case 'c': read_capitals(32); break;
  case 'd': read_capitals(13); break;
  case 'e': judge(getenv("KEY") && strtol(getenv("KEY"), NULL, 10) == 417); break;
  case 'f': read_file(); break;
  case 'k': read_counted(); break;
  case 'l': read_line(); break;
  case 'n': read_numbers(); break;
  case 'o': overflow(); break;
  case 's': read_short_line(); break;
  case 'w': wait_then_read(); break;
  default:
    for (;;) count(1);
  }
  return 0;
}
