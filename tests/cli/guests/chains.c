// Two decoders, behind each of the ways in which a program gets its input. A macro picks the way.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define APART __attribute__((noinline))
static const char wanted[] = "Daedalus built it so well, that he could barely escape it himself..... 1234";

static int nibble(int c) { return c <= '9' ? c - '0' : (c | 32) - 'a' + 10; }

APART static long from_hex(const char* in, long size, char* out) {
  if (size % 2 != 0) return -1;
  for (long i = 0; i < size; i += 2) {
    if (!isxdigit((unsigned char)in[i]) || !isxdigit((unsigned char)in[i + 1])) return -1;
    out[i / 2] = (char)(nibble(in[i]) << 4 | nibble(in[i + 1]));
  }
  return size / 2;
}

APART static long from_url(const char* in, long size, char* out) {
  long made = 0;
  for (long i = 0; i < size; ++i) {
    if (in[i] == ' ' || in[i] == ',') return -1;
    if (in[i] != '%') {
      out[made++] = in[i];
      continue;
    }
    if (i + 2 >= size || from_hex(in + i + 1, 2, out + made++) < 0) return -1;
    i += 2;
  }
  return made;
}

static int is_wanted(const char* text, long size) {
  return size == sizeof wanted - 1 && memcmp(text, wanted, size) == 0;
}

APART int check(const char* text, long size) {
  static char first[400], second[400];
  size = size < 800 ? from_hex(text, size, first) : -1;
  return size >= 0 && is_wanted(second, from_url(first, size, second));
}

APART static int wins(const char* argument) {
  char text[500];
#if defined(ARGUMENT)
  return check(argument, (long)strlen(argument));
#elif defined(IN_FILE)
  FILE* file = fopen("in.txt", "rb");
  return file && check(text, (long)fread(text, 1, sizeof text, file));
#elif defined(GROWING)
  char* line = NULL;
  size_t room = 0;
  const long size = getline(&line, &room, stdin);
  return size > 0 && check(line, size - (line[size - 1] == '\n'));
#elif defined(IN_PLACE)
  if (!fgets(text, sizeof text, stdin)) return 0;
  const long size = from_hex(text, (long)strcspn(text, "\n"), text);
  return size >= 0 && is_wanted(text, from_url(text, size, text));
#elif defined(DEFLATED)
  char plain[200];
  uLongf made = sizeof plain;
  const long size = read(0, text, sizeof text);
  return size > 0 && uncompress((Bytef*)plain, &made, (Bytef*)text, size) == Z_OK &&
         is_wanted(plain, (long)made);
#else
  return check(text, read(0, text, sizeof text));
#endif
}

int main(int count, char** words) { return puts(wins(words[count - 1]) ? "WIN" : "LOSE") < 0; }
