// Functions of 32-bit x86 that take their arguments off the stack. Without a frame pointer, `main` relies on
// that.
#include <stdio.h>
#include <stdlib.h>

struct pair {
  int first, second, third;
};

__attribute__((noipa, stdcall)) int check(int first, int second) {
  if (first != second) abort();
  return 0;
}

__attribute__((noipa)) struct pair make_pair(int first) { return (struct pair){first, rand()}; }

__attribute__((noipa)) int judge(int key) {
  make_pair(key);
  return check(key, 2) + key;
}

int main(void) { puts(judge(getchar()) == 'k' + 1 ? "WIN" : "no"); }
