// Prints what differs from one C library or architecture to the next. An argument picks a case on which
// stand-ins give up.
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHOW(expression) (errno = 0, show(__LINE__, (long long)(expression)))

static void show(int line, long long value) { printf("%d: %llx %d\n", line, value, errno); }
static unsigned bits_of(float number) { return *(unsigned*)&number; }
static int by_tens(const void* a, const void* b) { return *(const int*)a / 10 - *(const int*)b / 10; }

static void floats(void) {
  static const unsigned others[] = {0, 0x80000000, 0x7f810000, 0x7fc20000};
  for (const float* other = (const float*)others; other < (const float*)(&others + 1); ++other) {
    SHOW(bits_of(fminf(*other, 0))), SHOW(bits_of(fminf(0, *other)));
    SHOW(bits_of(fmaxf(*other, -0.F))), SHOW(bits_of(fmaxf(-0.F, *other)));
  }
  SHOW(isnan(fmin(__builtin_nans(""), 1)) != 0), SHOW(isnan(fmax((double)NAN, (double)NAN)) != 0);
  SHOW(bits_of(sqrtf(-1))), SHOW(bits_of(logf(0)));
  static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
  static volatile float three = 3;
  for (int i = 0; i < 4; ++i) {
    SHOW(fesetround(modes[i])), SHOW(fegetround()), SHOW(bits_of(-1 / three)), SHOW(bits_of(sqrtf(three)));
    SHOW(bits_of(rintf(2.5F))), SHOW(lrintf(-2.5F));
  }
}

static void text(void) {
  char line[] = "//a/", word[8];
  unsigned number = 3;
  float real;
  SHOW((isalpha)('k')), SHOW((isspace)('k')), SHOW((tolower)(-86)), SHOW(rand_r(&number));
  SHOW(strtol("x", NULL, 10)), SHOW(strtod("x", NULL)), SHOW(atoi("99999999999999999999"));
  SHOW(sscanf("0xg", "%x", &number)), SHOW(sscanf("1e+x", "%f", &real));
  SHOW(puts(basename(line))), SHOW(fputs("\n", stdout)), SHOW(strcasestr("", "") != NULL);
  SHOW(snprintf(word, sizeof word, "%p%.2s", NULL, NULL));
  for (int error = 0; error < 35; ++error) puts(strerror(error));
  fflush(stdout);
  char* words[] = {"name", "-z", "x", "-a", NULL};
  for (int option; (option = getopt(4, words, "a")) != -1;) SHOW(option);
}

static volatile int shared;

int main(int count, char** arguments) {
  int items[] = {31, 12, 31, count == 2 ? 13 : 40}, status;
  puts("first line"), puts("second line"), write(1, "direct\n", 7);
  qsort(items, 4, sizeof *items, by_tens), SHOW(items[0]);
  if (vfork() == 0) shared = count == 3 ? rand() : 5, _exit(7);
  wait(&status), SHOW(status);
  printf("shared: %d\n", __atomic_fetch_add(&shared, 1, __ATOMIC_SEQ_CST));
  if (count == 4) fesetround(FE_UPWARD), printf("%.1f\n", 0.11);
  floats(), text(), fflush(stdout);
  return 0;
}
