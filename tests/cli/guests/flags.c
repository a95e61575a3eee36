// Compares two bytes of input at the label `compared`, and prints the flags that the processor had there.
// With an argument, another comparison first runs often enough to be compiled.
#include <stdio.h>

__attribute__((noipa)) unsigned long compare(unsigned a, unsigned b) {
  unsigned long flags;
#if defined(__x86_64__) || defined(__i386__)
  __asm__ volatile("cmp %b2, %b1; .globl compared; compared: pushf; pop %0" : "=r"(flags) : "q"(a), "q"(b));
#elif defined(__aarch64__)
  __asm__ volatile("cmp %w1, %w2; .globl compared; compared: mrs %0, nzcv"
                   : "=r"(flags)
                   : "r"(a << 24), "r"(b << 24));
#else
  __asm__ volatile("cmp %1, %2; .globl compared; compared: mrs %0, apsr"
                   : "=r"(flags)
                   : "r"(a << 24), "r"(b << 24)
                   : "cc");
#endif
  return flags;
}

int main(int count, char** words) {
#ifdef __x86_64__
  // The program itself never reads the flags at `unread`.
  for (int i = 0; count > 1 && i < 10000; ++i)
    __asm__ volatile("cmp $9000, %0; .globl unread; unread: or $1, %%eax" : : "d"(i) : "eax");
#endif
  const int a = getchar(), b = getchar();
  printf("%lu\n", compare(a & 255, b & 255));
  return 0;
}
