// Tells real stdio and real files from simple models of them, in the way that its argument names.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int wins(const char* how) {
  static char byte, buffer[4];
  long number = 0;
  if (strcmp(how, "reopen") == 0)
    return read(0, &byte, 1) == 1 && read(open("/dev/stdin", O_RDONLY), buffer, 2) == 1;
  if (strcmp(how, "map") == 0) return ((volatile char*)mmap(NULL, 8192, PROT_READ, MAP_PRIVATE, 0, 0))[5000];
  if (strcmp(how, "overflow") == 0) return errno = 0, scanf("%ld", &number) == 1 && errno == ERANGE;
  if (strcmp(how, "buffer") == 0) setvbuf(stdin, buffer, _IOFBF, sizeof buffer);
  const int first = getchar();
  if (strcmp(how, "flush") == 0) return fflush(stdin) == 0 && read(0, &byte, 1) == 1 && byte == 'b';
  if (strcmp(how, "buffer") == 0) return read(0, &byte, 1) == 1 && byte == 'e';
  if (strcmp(how, "seek") == 0) return first == 'a' && lseek(0, 0, SEEK_SET) == 0 && getchar() == 'b';
  if (strcmp(how, "rewind") == 0) return fseek(stdin, 0, SEEK_SET) == 0 && getchar() != first;
  if (strcmp(how, "tell") == 0) return lseek(0, 0, SEEK_CUR) == 3;
  if (strcmp(how, "close") == 0) return close(0) == 0 && getchar() == 'b';
  if (strcmp(how, "purge") == 0) return __fpurge(stdin), getchar() == EOF && ftell(stdin) == 3;
  return printf("WI%c", first - first / 2) < 0 || write(1, "-", 1) < 0 || puts("") < 0;
}

int main(int count, char** arguments) { return count == 2 && wins(arguments[1]) ? puts("WIN") < 0 : 0; }
