// Needs each kind of relocation that a program can have.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern char** environ;
static __thread int counter = 40;
static __thread char aligned[3] __attribute__((aligned(128)));
static const char* const words[] = {"one", "two", "three"};
static size_t (*volatile measure)(const char*) = strlen;

static int doubled(int number) { return 2 * number; }
#if defined __mips__ || defined __riscv
#define indirect doubled
#else
static int (*choose(void))(int) { return doubled; }
int indirect(int) __attribute__((ifunc("choose")));
#endif

__attribute__((constructor)) static void first(void) { ++counter; }
__attribute__((destructor)) static void last(void) { fputs("last\n", stdout); }

int main(int count, char** arguments) {
  char buffer[8];
  printf("%d %d %s %zu %d %d %d\n", counter, (int)((size_t)aligned % 128), words[count], measure(words[2]),
         measure == strlen, indirect(21), environ == arguments + count + 1);
  // A long argument overflows, for the stack guard or the fortified copy to notice.
  strcpy(buffer, arguments[count - 1] + (count == 1 ? strlen(arguments[0]) : 0));
  return puts(buffer) < 0;
}
