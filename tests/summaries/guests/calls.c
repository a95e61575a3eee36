// Calls the function that its first argument names on its other two, or on standard input, and writes all
// that the call has changed. With no arguments it lists the names.
// NOLINTBEGIN(bugprone-reserved-identifier): these are the C library's own names
#define _GNU_SOURCE
#define __NO_CTYPE
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char* gets(char*);
int __printf_chk(int, const char*, ...);
char* __fgets_chk(char*, size_t, int, FILE*);
int __snprintf_chk(char*, size_t, int, size_t, const char*, ...);
// NOLINTEND(bugprone-reserved-identifier)

static struct {
  long long result;
  long long numbers[3];
  char text[80];
} seen = {.text = "xy\0----------------------------"};
static char *a, *b, *end, *line;
static size_t line_size;
static int (*volatile next_character)(void) = getchar;

static long long sign(int order) { return (order > 0) - (order < 0); }
static long long within(const void* place, const void* start) {
  return place ? (const char*)place - (const char*)start : -1;
}
static long long keep_line(long long length) {
  return strncpy(seen.text, length < 0 ? "" : line, 20), length;
}

static int listed(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vprintf(format, arguments);
  va_end(arguments);
  return length;
}

#define TEXT seen.text
#define N(i) (&seen.numbers[i])
#define LIMIT ((size_t)(b[0] & 7))
#define PARSED(call) (*N(0) = (call), end - a)
#define CALL(name, call)                                                                                     \
  if (which < 0)                                                                                             \
    puts(#name);                                                                                             \
  else if (which-- == 0)                                                                                     \
  return (call)

/// Lists the names if `which` is negative.
static long long run(int which) {
  CALL(strlen, strlen(a));
  CALL(strnlen, strnlen(a, LIMIT));
  CALL(strcmp, sign(strcmp(a, b)));
  CALL(strncmp, sign(strncmp(a, "1a", LIMIT)));
  CALL(strcasecmp, sign(strcasecmp(a, b)));
  CALL(strncasecmp, sign(strncasecmp(a, b, 2)));
  CALL(memcmp, sign(memcmp(strncpy(TEXT, a, 8), "1a\0 -", LIMIT & 3)));
  CALL(memchr, within(memchr(strncpy(TEXT, a, 8), '1', LIMIT), TEXT));
  CALL(strchr, within(strchr(a, b[0]), a));
  CALL(strchrnul, within(strchrnul(a, '1'), a));
  CALL(strrchr, within(strrchr(a, '1'), a));
  CALL(strspn, strspn(a, "01"));
  CALL(strcspn, strcspn(a, "a-"));
  CALL(strpbrk, within(strpbrk(a, "a-"), a));
  CALL(strstr, within(strstr(a, b), a));
  CALL(strtok, within(strtok(strncpy(TEXT, a, 8), ", "), TEXT) + 16 * within(strtok(NULL, "-"), TEXT));
  CALL(strsep, (end = strncpy(TEXT, a, 8), strsep(&end, "1-"), within(end, TEXT)));
  CALL(memcpy, within(memcpy(TEXT, "01234567", LIMIT), TEXT));
  CALL(memmove, within(memmove(TEXT + 1, TEXT, LIMIT), TEXT));
  CALL(mempcpy, within(mempcpy(TEXT, "01234567", LIMIT), TEXT));
  CALL(memset, within(memset(TEXT, a[0], LIMIT), TEXT));
  CALL(strcpy, within(strcpy(TEXT, a), TEXT));
  CALL(stpcpy, within(stpcpy(TEXT, a), TEXT));
  CALL(strncpy, within(strncpy(TEXT, a, 4), TEXT));
  CALL(stpncpy, within(stpncpy(TEXT, a, 4), TEXT));
  CALL(strcat, within(strcat(strcat(TEXT, b), a), TEXT));
  CALL(strncat, within(strncat(TEXT, a, 3), TEXT));
  CALL(realloc, strlen(realloc(strdup(b), 5 + LIMIT * 9)));
  CALL(tolower, tolower(a[0]));
  CALL(toupper, toupper(a[0]));
  CALL(isupper, isupper(a[0]));
  CALL(islower, islower(a[0]));
  CALL(isalpha, isalpha(a[0]));
  CALL(isdigit, isdigit(a[0]));
  CALL(isxdigit, isxdigit(a[0]));
  CALL(isspace, isspace(a[0]));
  CALL(isprint, isprint(a[0]));
  CALL(isgraph, isgraph(a[0]));
  CALL(isblank, isblank(a[0]));
  CALL(iscntrl, iscntrl(a[0]));
  CALL(ispunct, ispunct(a[0]));
  CALL(isalnum, isalnum(a[0]));
  CALL(strtol, PARSED(strtol(a, &end, 10)));
  CALL(strtoul, PARSED(strtoul(a, &end, 16)));
  CALL(strtoll, PARSED(strtoll(a, &end, 0)));
  CALL(strtoull, PARSED(strtoull(a, &end, 36)));
  CALL(strtod, (*(double*)N(0) = strtod(a, &end), end - a));
  CALL(strtof, (*(float*)N(0) = strtof(a, &end), end - a));
  CALL(atoi, atoi(a));
  CALL(atol, atol(a));
  CALL(atoll, atoll(a));
  CALL(sscanf, sscanf(a, "%d-%2hhx%s", N(0), N(1), TEXT));
  CALL(sscanf_three, sscanf(a, "%hhd %x,%u", N(0), N(1), N(2)));
  CALL(sscanf_fields, sscanf(a, "%3hhd%1x%2o", N(0), N(1), N(2)));
  CALL(sscanf_sets, sscanf(a, "%i %c%2[^-a]", N(0), N(1), TEXT));
  CALL(printf, printf("<%s|%5d|%-4x|%c|%.2s%%>\n", a, b[0], (unsigned char)a[0], b[0], a));
  CALL(printf_padded,
       printf("%04d %02X %.3u %lld %o\n", a[0], a[0] & 255, b[0] & 31, a[0] * 99999999999LL, b[0]));
  CALL(printf_signs, printf("%+d % 04d %#x %#06X\n", a[0] - 50, b[0] - 50, a[0] & 3, b[0]));
  CALL(vprintf, listed("%d %lld %s %d %d %d %lld\n", 1, 2LL << 40, a, 4, 5, b[0], -7LL));
  CALL(fprintf, fprintf(stderr, "%hhd %s", a[0], b));
  CALL(puts, puts(a));
  CALL(fputs, (fputs("held ", stdout), fputs(a, stdout)));
  CALL(putchar, putchar(a[0]));
  CALL(fputc, fputc(a[0], stderr));
  CALL(fwrite, fwrite("0123456789abcdef", 2, LIMIT, stdout));
  CALL(sprintf, sprintf(TEXT, "%d:%s", b[0], a));
  CALL(snprintf, snprintf(TEXT, 5, "%x%s", b[0] & 63, a));
  CALL(getchar, next_character() * 1000 + next_character());
  CALL(getc, getc(stdin));
  CALL(uflow, getc_unlocked(stdin));
  CALL(ungetc, (ungetc(getchar(), stdin), getchar()));
  CALL(fgets, within(fgets(TEXT, 5, stdin), TEXT) + 2 * within(fgets(TEXT + 8, 9, stdin), TEXT));
  CALL(ftell, (fseek(stdin, 0, SEEK_SET), getc(stdin), ftell(stdin)));
  CALL(gets, within(gets(TEXT), TEXT));
  CALL(getline, keep_line(getline(&line, &line_size, stdin)));
  CALL(getdelim, keep_line(getdelim(&line, &line_size, '-', stdin)));
  CALL(fread, fread(TEXT, 2, 3, stdin) + 8 * fread(TEXT + 8, 1, 9, stdin));
  CALL(scanf, scanf("%d %x,%4s", N(0), N(1), TEXT));
  CALL(scanf_text, scanf("%"
                         "s"
                         " "
                         "%"
                         "c"
                         "%"
                         "["
                         "^"
                         "\n]",
                         TEXT, N(0), TEXT + 20));
  CALL(scanf_widths, scanf("%2u%hhd%"
                           "*c%i",
                           N(0), N(1), N(2)));
  CALL(scanf_floats, scanf("%lf,%4f", N(0), N(1)));
  CALL(scanf_then_line, (scanf("%d", N(0)), within(fgets(TEXT, 6, stdin), TEXT)));
  CALL(fscanf, fscanf(stdin,
                      "%l"
                      "ld"
                      "-%"
                      "h"
                      "o",
                      N(0), N(1)));
#ifdef __GLIBC__
  CALL(rawmemchr, within(rawmemchr(a, 0), a));
  CALL(malloc, (end = malloc(200 + (unsigned char)a[0]), within(malloc(900), end)));
  CALL(printf_chk, __printf_chk(1, "%6s\n", a));
  CALL(snprintf_chk, __snprintf_chk(TEXT, 4, 1, 9, "%s", a));
  CALL(fgets_chk, within(__fgets_chk(TEXT, 9, 5, stdin), TEXT));
#endif
  return 0;
}

int main(int count, char** arguments) {
  if (count < 4) return (int)run(-1);
  int which = 0;
  for (const char* digit = arguments[1]; *digit; ++digit) which = 10 * which + (*digit - '0');
  a = arguments[2];
  b = arguments[3];
  setvbuf(stdout, NULL, _IOLBF, 0);
  errno = 0;
  seen.result = run(which);
  const char status[] = {errno == ERANGE, feof(stdin) != 0};
  fflush(stdout);
  return write(1, &seen, sizeof seen) + write(1, status, sizeof status) < 0;
}
