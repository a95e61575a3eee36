// Does floating-point arithmetic through the helpers of the ARM EABI, and prints the bits.
#include <stdio.h>

// NOLINTBEGIN(bugprone-reserved-identifier): these are the compiler's own names
typedef unsigned long long Double;
typedef unsigned Float;
Double __aeabi_dadd(Double, Double), __aeabi_ddiv(Double, Double), __aeabi_i2d(int),
    __aeabi_ul2d(unsigned long long), __aeabi_f2d(Float);
Float __aeabi_fmul(Float, Float), __aeabi_d2f(Double), __aeabi_l2f(long long);
int __aeabi_dcmplt(Double, Double), __aeabi_fcmpge(Float, Float), __aeabi_d2iz(Double);
unsigned long long __aeabi_d2ulz(Double);
// NOLINTEND(bugprone-reserved-identifier)

int main(void) {
  unsigned long long bits = 1;
  for (int round = 0; round < 40; ++round) {
    bits = bits * 6364136223846793005 + 1442695040888963407;
    const Double large = __aeabi_ul2d(bits), third = __aeabi_ddiv(__aeabi_i2d((int)bits), __aeabi_i2d(3));
    const Float single = __aeabi_fmul(__aeabi_d2f(third), __aeabi_l2f((long long)bits));
    printf("%llx %llx %llx %d %d %d %llu\n", large, __aeabi_dadd(third, large), __aeabi_f2d(single),
           __aeabi_dcmplt(third, 0), __aeabi_fcmpge(single, 0), __aeabi_d2iz(third), __aeabi_d2ulz(large));
  }
  return 0;
}
