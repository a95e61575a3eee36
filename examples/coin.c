// Each call tosses a coin, and so takes one of two paths.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((noipa)) void toss(void) {
  if (rand() % 2 == 0)
    puts("Here!");
  else
    fputs("There!\n", stdout);
}

int main(void) {
  srand(time(NULL));
  toss();
  toss();
  return 0;
}
