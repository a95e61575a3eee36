// Calls the function that its first argument names on its other two, or on standard input, and writes all
// that the call has changed. With no arguments it lists the names.
#define _GNU_SOURCE
#define __NO_CTYPE
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char* gets(char*);
int __printf_chk(int, const char*, ...);
char* __fgets_chk(char*, size_t, int, FILE*);
int __snprintf_chk(char*, size_t, int, size_t, const char*, ...);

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

#define TEXT seen.text
#define N(i) (&seen.numbers[i])
#define LIMIT ((size_t)(b[0] & 7))
#define PARSED(call) (*N(0) = (call), end - a)
#define CALLS(X)                                                                                                                          \
  X(strlen, strlen(a))                                                                                                                    \
  X(strnlen, strnlen(a, LIMIT))                                                                                                           \
  X(strcmp, sign(strcmp(a, b)))                                                                                                           \
  X(strncmp, sign(strncmp(a, "1a", LIMIT))) X(strcasecmp, sign(strcasecmp(a, b))) X(                                                      \
      strncasecmp, sign(strncasecmp(a, b, 2))) X(memcmp,                                                                                  \
                                                 sign(memcmp(strncpy(TEXT, a, 8), "1a\0 -", LIMIT & 3)))                                  \
      X(memchr, within(memchr(strncpy(TEXT, a, 8), '1', LIMIT), TEXT)) X(                                                                 \
          rawmemchr,                                                                                                                      \
          within(rawmemchr(a, 0),                                                                                                         \
                 a)) X(strchr,                                                                                                            \
                       within(strchr(a, b[0]), a)) X(strchrnul, within(strchrnul(a, '1'), a))                                             \
          X(strrchr, within(strrchr(a, '1'), a)) X(strspn, strspn(a, "01")) X(strcspn, strcspn(a, "a-")) X(                               \
              strpbrk,                                                                                                                    \
              within(strpbrk(a, "a-"),                                                                                                    \
                     a)) X(strstr,                                                                                                        \
                           within(strstr(a, b), a)) X(memcpy, within(memcpy(TEXT, "01234567", LIMIT), TEXT))                              \
              X(memmove, within(memmove(TEXT + 1, TEXT, LIMIT), TEXT)) X(                                                                 \
                  mempcpy,                                                                                                                \
                  within(                                                                                                                 \
                      mempcpy(TEXT, "01234567", LIMIT),                                                                                   \
                      TEXT)) X(memset,                                                                                                    \
                               within(memset(TEXT, a[0], LIMIT), TEXT)) X(strcpy, within(strcpy(TEXT, a), TEXT))                          \
                  X(stpcpy, within(stpcpy(TEXT, a), TEXT)) X(strncpy, within(strncpy(TEXT, a, 4), TEXT)) X(                               \
                      stpncpy,                                                                                                            \
                      within(                                                                                                             \
                          stpncpy(TEXT, a, 4),                                                                                            \
                          TEXT)) X(strcat,                                                                                                \
                                   within(strcat(strcat(TEXT, b), a), TEXT)) X(strncat, within(strncat(TEXT, a, 3), TEXT))                \
                      X(malloc, (end = malloc(200 + (unsigned char)a[0]), within(malloc(900), end))) X(                                   \
                          realloc, strlen(realloc(                                                                                        \
                                       strdup(b),                                                                                         \
                                       5 + LIMIT *                                                                                        \
                                               9))) X(tolower, tolower(a[0])) X(toupper, toupper(a[0]))                                   \
                          X(isupper, isupper(a[0])) X(                                                                                    \
                              islower, islower(a[0])) X(isalpha, isalpha(a[0]))                                                           \
                              X(isdigit, isdigit(a[0])) X(isxdigit, isxdigit(a[0])) X(isspace, isspace(a[0])) X(                          \
                                  isprint, isprint(a[0])) X(isgraph, isgraph(a[0]))                                                       \
                                  X(isblank, isblank(a[0])) X(                                                                            \
                                      iscntrl, iscntrl(a[0])) X(ispunct, ispunct(a[0]))                                                   \
                                      X(isalnum, isalnum(a[0])) X(strtol, PARSED(strtol(a, &end, 10))) X(                                 \
                                          strtoul,                                                                                        \
                                          PARSED(                                                                                         \
                                              strtoul(a, &end, 16))) X(strtoll, PARSED(strtoll(a, &end, 0)))                              \
                                          X(strtoull, PARSED(strtoull(a, &end, 36))) X(atoi, atoi(a)) X(atol, atol(a)) X(                 \
                                              atoll,                                                                                      \
                                              atoll(a)) X(sscanf, sscanf(a, "%d-%2hhx%s", N(0), N(1), TEXT))                              \
                                              X(sscanf_sets, sscanf(a, "%i %c%2[^-a]", N(0), N(1), TEXT)) X(                              \
                                                  printf,                                                                                 \
                                                  printf("<%s|%5d|%-4x|%c|%.2s%%>\n", a, b[0],                                            \
                                                         (                                                                                \
                                                             unsigned char)a[0],                                                          \
                                                         b[0],                                                                            \
                                                         a))                                                                              \
                                                  X(printf_padded,                                                                        \
                                                    printf("%04d %02X %.3u %lld %o\n", a[0], a[0] & 255,                                  \
                                                           b[0] & 31,                                                                     \
                                                           a[0] * 99999999999LL,                                                          \
                                                           b[0])) X(printf_chk, __printf_chk(1, "%6s\n", a))                              \
                                                      X(fprintf, fprintf(stderr, "%hhd %s", a[0], b)) X(                                  \
                                                          puts,                                                                           \
                                                          puts(                                                                           \
                                                              a)) X(fputs, (fputs("held ", stdout), fputs(a, stdout)))                    \
                                                          X(putchar, putchar(a[0])) X(fputc, fputc(a[0], stderr)) X(                      \
                                                              fwrite,                                                                     \
                                                              fwrite(                                                                     \
                                                                  "0123456789abcdef",                                                     \
                                                                  2,                                                                      \
                                                                  LIMIT,                                                                  \
                                                                  stdout)) X(sprintf,                                                     \
                                                                             sprintf(TEXT, "%d:%s", b[0], a))                             \
                                                              X(snprintf, snprintf(TEXT, 5, "%x%s", b[0] & 63, a)) X(                     \
                                                                  snprintf_chk,                                                           \
                                                                  __snprintf_chk(                                                         \
                                                                      TEXT,                                                               \
                                                                      4, 1,                                                               \
                                                                      9, "%s",                                                            \
                                                                      a)) X(getchar, next_character() * 1000 + next_character())          \
                                                                  X(getc, getc(stdin)) X(uflow, getc_unlocked(stdin)) X(                  \
                                                                      ungetc,                                                             \
                                                                      (ungetc(getchar(), stdin), getchar()))                              \
                                                                      X(fgets,                                                            \
                                                                        within(fgets(TEXT, 5, stdin),                                     \
                                                                               TEXT) +                                                    \
                                                                            2 * within(fgets(TEXT + 8, 9,                                 \
                                                                                             stdin),                                      \
                                                                                       TEXT))                                             \
                                                                          X(fgets_chk, within(__fgets_chk(TEXT, 9, 5, stdin), TEXT)) X(   \
                                                                              ftell,                                                      \
                                                                              (                                                           \
                                                                                  fseek(stdin, 0, SEEK_SET),                              \
                                                                                  getc(stdin),                                            \
                                                                                  ftell(                                                  \
                                                                                      stdin))) X(gets,                                    \
                                                                                                 within(gets(TEXT), TEXT))                \
                                                                              X(getline, keep_line(getline(&line, &line_size, stdin))) X( \
                                                                                  getdelim,                                               \
                                                                                  keep_line(getdelim(                                     \
                                                                                      &line, &line_size,                                  \
                                                                                      '-', stdin)))                                       \
                                                                                  X(fread,                                                \
                                                                                    fread(TEXT, 2, 3,                                     \
                                                                                          stdin) +                                        \
                                                                                        8 * fread(TEXT + 8,                               \
                                                                                                  1, 9,                                   \
                                                                                                  stdin))                                 \
                                                                                      X(scanf,                                            \
                                                                                        scanf(                                            \
                                                                                            "%d %x,%4s",                                  \
                                                                                            N(0), N(1),                                   \
                                                                                            TEXT)) X(scanf_text,                          \
                                                                                                     scanf(                               \
                                                                                                         "%"                              \
                                                                                                         "s"                              \
                                                                                                         " "                              \
                                                                                                         "%"                              \
                                                                                                         "c"                              \
                                                                                                         "%"                              \
                                                                                                         "["                              \
                                                                                                         "^"                              \
                                                                                                         "\n]",                           \
                                                                                                         TEXT,                            \
                                                                                                         N(0), TEXT + 20))                \
                                                                                          X(scanf_widths,                                 \
                                                                                            scanf("%2u%hhd%"                              \
                                                                                                  "*c%i",                                 \
                                                                                                  N(0),                                   \
                                                                                                  N(1),                                   \
                                                                                                  N(2)))                                  \
                                                                                              X(scanf_then_line,                          \
                                                                                                (scanf(                                   \
                                                                                                     "%d",                                \
                                                                                                     N(0)),                               \
                                                                                                 within(                                  \
                                                                                                     fgets(                               \
                                                                                                         TEXT,                            \
                                                                                                         6,                               \
                                                                                                         stdin),                          \
                                                                                                     TEXT)))                              \
                                                                                                  X(fscanf,                               \
                                                                                                    fscanf(                               \
                                                                                                        stdin,                            \
                                                                                                        "%l"                              \
                                                                                                        "ld"                              \
                                                                                                        "-%"                              \
                                                                                                        "h"                               \
                                                                                                        "o",                              \
                                                                                                        N(0),                             \
                                                                                                        N(1)))

#define DEFINE(name, call)                                                                                   \
  static long long call_##name(void) { return (call); }
CALLS(DEFINE)
#define ROW(name, call) {#name, call_##name},
static const struct {
  const char* name;
  long long (*run)(void);
} calls[] = {CALLS(ROW)};

int main(int count, char** arguments) {
  if (count < 4) {
    for (size_t i = 0; i < sizeof calls / sizeof *calls; ++i) puts(calls[i].name);
    return 0;
  }
  size_t which = 0;
  for (const char* digit = arguments[1]; *digit; ++digit) which = 10 * which + (*digit - '0');
  a = arguments[2];
  b = arguments[3];
  setvbuf(stdout, NULL, _IOLBF, 0);
  errno = 0;
  seen.result = calls[which].run();
  const char status[] = {errno == ERANGE, (stdin->_flags & _IO_EOF_SEEN) != 0};
  fflush(stdout);
  return write(1, &seen, sizeof seen) + write(1, status, sizeof status) < 0;
}
