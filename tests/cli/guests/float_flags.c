// Uses of the exception flags of floats. The argument says which.
#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile double divisor, quotient;
static volatile long double long_quotient;

/// Whether a division by zero has been noted.
static int read_register(void) {
  unsigned long flags = 0;
#if defined(__x86_64__)
  return __builtin_ia32_stmxcsr() & 4;
#elif defined(__i386__)
  __asm__ volatile("fnstsw %w0" : "+a"(flags));
  return flags & 4;
#elif defined(__aarch64__)
  __asm__ volatile("mrs %0, fpsr" : "=r"(flags));
  return flags & 2;
#elif defined(__arm__)
  __asm__ volatile("vmrs %0, fpscr" : "=r"(flags));
  return flags & 2;
#elif defined(__mips__)
  __asm__ volatile("cfc1 %0, $31" : "=r"(flags));
  return flags & 32;
#elif defined(__riscv)
  __asm__ volatile("frflags %0" : "=r"(flags));
  return flags & 8;
#elif defined(__s390x__)
  __asm__ volatile("efpc %0" : "+d"(flags));
  return flags & 0x400000;
#else
  union {
    double number;
    unsigned long long bits;
  } status;
  __asm__ volatile("mffs %0" : "=f"(status.number));
  return status.bits & 0x4000000;
#endif
}

static int has_noticed(const char* mode) {
#if defined(__x86_64__)
  if (strcmp(mode, "clear") == 0) {
    const unsigned status = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(status & ~63U);
    return status & 4;
  }
  if (strcmp(mode, "environment") == 0) {
    unsigned short environment[14];
    long_quotient = 1.0L / divisor;
    __asm__ volatile("fnstenv %0" : "=m"(environment));
    return environment[2] & 4;
  }
#endif
  if (strcmp(mode, "call") == 0) return fetestexcept(FE_DIVBYZERO);
  if (strcmp(mode, "register") == 0) return read_register();
  divisor = 0.5;
  return printf("%f\n", sin(divisor)) < 0;
}

/// Each is a tie but for a tiny last operand.
static void round_once(void) {
  static volatile float x = 0x1.001p0F, z = 0x1p-100F;
  static volatile double p = 0x1.0000004p0, q = 0x1.0000002p0, r = 0x1p-300, tie = 0x1.000001p0;
  float (*volatile single)(float, float, float) = fmaf;
  double (*volatile fused)(double, double, double) = fma;
  float (*volatile narrow)(double, double) = fadd;
  for (int sign = -1; sign <= 1; ++sign)
    printf("%a %a %a\n", single(x, x, sign * z), fused(p, q, sign * r), narrow(tie, sign * r));
#if defined(__x86_64__)
  static volatile long double a = 0x1.00000001p0L;
  printf("%La\n", fmal(a, a, r));
#endif
}

int main(int count, char** words) {
  const char* mode = count > 1 ? words[1] : "";
  if (strcmp(mode, "round") == 0) return round_once(), 0;
  divisor = getchar() - '0';
  quotient = 1 / divisor;
  if (has_noticed(mode)) puts("WIN");
  return 0;
}
