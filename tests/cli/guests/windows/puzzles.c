// One puzzle or bug for each letter in the first argument.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static int holds(char puzzle, const char* given) {
  char line[32] = "";
  int a = 0, b = 0, count = 0;
  DWORD size = 0;
  switch (puzzle) {
  case 'n': return scanf("%d %d", &a, &b) == 2 && a * 3 + b == 1000 && b == -20;
  case 'r': return fgets(line, sizeof line, stdin) && strcmp(line, "a\r\n") == 0;
  case 'z': return getchar() == 0x1a;
  case 'b':
    return ReadFile(GetStdHandle(STD_INPUT_HANDLE), line, 4, &size, NULL) && size == 3 &&
           memcmp(line, "\r\n\x1a", 3) == 0;
  case 'a': return strcmp(given, "a \"b\\") == 0;
  case 'w': return wcscmp(CommandLineToArgvW(GetCommandLineW(), &count)[2], L"k y") == 0;
  case 'f':
    return fread(line, 1, 3, fopen("Data\\KEY.bin", "rb")) == 3 && line[0] + line[1] == 27 && line[2] == '\r';
  case 'm': return getchar() == 'x' && GetSystemMetrics(0) == 77;
  default: return 0;
  }
}

static int misbehave(void) {
  char *block = HeapAlloc(GetProcessHeap(), 0, 8), *other = malloc(4), local[8] = "";
  const int kind = getchar(), index = getchar() & 15;
  if (kind == 'h') block[index] = 1;
  if (kind == 's') local[index] = 1;
  if (kind == 'd') return 100 / index;
  free(other);
  return kind == 'u' ? *other : local[0]; // NOLINT(clang-analyzer-unix.Malloc): the bug to find
}

int main(int count, char** words) {
  if (count == 1) return misbehave();
  puts(holds(words[1][0], words[count - 1]) ? "WIN" : "LOSE");
  return 0;
}
