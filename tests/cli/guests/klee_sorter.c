// A harness for KLEE. It has an order for each way that three numbers compare, and three planted errors.
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  int a = 0, b = klee_range(-5, 100, "b");
  char tag[2];
  klee_make_symbolic(&a, sizeof a, "a");
  klee_make_symbolic(tag, sizeof tag, "tag");
  klee_assume(a > -1000);
  klee_prefer_cex(tag, tag[1] == '~');
  if (a == 5000) klee_silent_exit(0);
  if (a == 6000) klee_report_error(__FILE__, __LINE__, "a <b>planted</b> error", "user");
  klee_assert(a != 7000);
  if (a == 8000) return tag[klee_choose(3)];
  if (b >= 100 || a <= -1000) klee_abort();
  if (a < b) return 10;
  if (a == b) return 11;
  return tag[0] == 'x' ? puts("x") + 10 : 13;
}
