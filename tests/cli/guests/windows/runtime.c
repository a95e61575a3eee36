// Prints what the C runtime gives, for comparing with Wine's.
#include <ctype.h>
#include <direct.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <wchar.h>

static int order(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }
static void last(void) { puts("at exit"); }

static void text(void) {
  char buffer[64] = "", *end = NULL;
  wchar_t wide[32] = L"", *wide_end = NULL;
  printf("%ld %lu %I64d %p %5.1f %e %g %05s %ls %c\n", -1L, -1L, 1LL << 40, (void*)255, 2.26, 1234.5, 1e20,
         "ab", L"wide", 'x');
  printf("%d ", _snprintf(buffer, 4, "%d", 123456)), puts(buffer);
  printf("%ld ", strtol("99999999999x", &end, 10)), printf("%d %s\n", errno, end);
  printf("%d %d %d %d\n", strcmp(end, "a"), _stricmp(end, "A"), isalpha(*end) != 0, atoi(" -12"));
  printf("%s ", _itoa(-255, buffer, 16)), puts(_strupr(_strrev(buffer)));
  _snwprintf(wide, 32, L"%s-%S-%d", L"a", "b", 31), wprintf(L"%s %d\n", wide, (int)wcslen(wide));
  printf("%ld ", wcstol(wcsrchr(wide, '-') + 1, &wide_end, 16)),
      printf("%d %d\n", (int)(wide_end - wide), wcscmp(wide, L"b"));
  int number = 0;
  long other[2] = {0, 5};
  printf("%d ", sscanf("12 -7 word", "%d %ld %S", &number, other, wide)),
      printf("%d %ld %ld %ls\n", number, other[0], other[1], wide);
  srand(7), printf("%d ", rand()), printf("%d %.4f\n", rand(), pow(number, 0.5));
  int numbers[] = {3, 1, 2};
  qsort(numbers, 3, sizeof *numbers, order);
  const time_t moment = 86400 * 400 + 3661;
  strftime(buffer, sizeof buffer, "%Y-%m-%d %H:%M", gmtime(&moment));
  _putenv("Name=value"), printf("%d %s %s\n", numbers[0], buffer, getenv("NAME"));
  char* block = malloc(21);
  printf("%d\n", (int)_msize(block)), free(block);
}

static void files(void) {
  char buffer[64];
  _mkdir("Folder");
  FILE* file = fopen("folder\\Lines.txt", "w");
  fputs("one\ntwo\r\nthree\032four\n", file), fclose(file);
  struct _stat64 status;
  _stat64("FOLDER/lines.TXT", &status), printf("%d bytes\n", (int)status.st_size);
  file = _wfopen(L"folder/lines.txt", L"r");
  while (fgets(buffer, sizeof buffer, file)) printf("%d ", (int)strlen(buffer));
  printf("%d\n", feof(file) != 0), fclose(file);
  const int descriptor = _open("folder/lines.txt", _O_RDONLY | _O_BINARY);
  printf("%d ", _read(descriptor, buffer, sizeof buffer)), printf("%ld\n", _lseek(descriptor, -2, SEEK_END)),
      _close(descriptor);
  struct __finddata64_t found;
  const intptr_t search = _findfirst64("folder\\*.txt", &found);
  printf("%s %d %d\n", found.name, (int)found.size, _findnext64(search, &found)), _findclose(search);
  printf("%d ", _rmdir("folder")), puts(strerror(errno));
  printf("%d ", remove("folder/lines.txt")), printf("%d\n", _rmdir("folder"));
}

int main(int count, char** words) {
  atexit(last), text(), files();
  for (int i = 1; i < count; ++i) printf("[%s]", words[i]);
  for (int c; (c = getchar()) != EOF;) printf("%02x", c);
  return 3;
}
