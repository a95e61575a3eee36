// The first argument names a check on floating-point numbers, which come from standard input.
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void take(void* into, size_t size) {
  if (read(0, into, size) != (ssize_t)size) exit(1);
}

#define INPUT(type, name)                                                                                    \
  type name;                                                                                                 \
  take(&(name), sizeof(name))

static const char* line(void) {
  static char text[16];
  if (!fgets(text, sizeof text, stdin)) exit(1);
  return text;
}

static int absorbed(void) {
  INPUT(float, x);
  volatile float sum = 1024 + x;
  return sum == 1024 && x > 0;
}

static int invalid(void) {
  INPUT(double, x);
  INPUT(double, y);
  return x == x && y == y && x != 0 && isnan(x / y) && signbit(x) != signbit(y);
}

static int payload(void) {
  INPUT(double, x);
  const float narrow = x * 3;
  uint32_t bits;
  memcpy(&bits, &narrow, sizeof bits);
  return bits == 0xffc12345;
}

static int negative_zero(void) {
  INPUT(double, x);
  return x == 0 && 1 / x < 0;
}

static int denormal(void) {
  INPUT(float, x);
  volatile float product = x * 1e-30f;
  return x > 0 && fpclassify(product) == FP_SUBNORMAL;
}

static int lost_integer(void) {
  INPUT(int32_t, n);
  volatile float rounded = n;
  return n > 0 && n < 20000000 && (int32_t)rounded == n + 1;
}

static int rounding_mode(void) {
  INPUT(double, x);
  volatile double input = x, down, up;
  fesetround(FE_DOWNWARD);
  down = input / 3;
  fesetround(FE_UPWARD);
  up = input / 3;
  return x > 100 && x < 101 && down == up && rint(x) == 101;
}

static int not_associative(void) {
  INPUT(float, a);
  INPUT(float, b);
  INPUT(float, c);
  volatile float left = a + b, right = b + c;
  left += c;
  right += a;
  return a > 1 && b > 1 && c > 1 && a < 9 && b < 9 && c < 9 && left != right;
}

static int quadratic(void) {
  INPUT(double, x);
  return fabs(x * x - 5.5 * x + 3.3) < 1e-9 && x > 2;
}

static int circle(void) {
  INPUT(double, x);
  INPUT(double, y);
  return fabs(sqrt(x * x + y * y) - 13) < 1e-6 && fabs(y - 2.4 * x) < 1e-3 && x < 0;
}

static int weights(void) {
  float in[8], sum = 0;
  take(in, sizeof in);
  for (int i = 0; i < 8; ++i) {
    if (!(in[i] > 0.5f && in[i] < 4)) return 0;
    sum += in[i] * (i + 0.3f);
  }
  volatile float total = sum;
  return total == 77.25f;
}

static int system_of_three(void) {
  INPUT(double, x);
  INPUT(double, y);
  INPUT(double, z);
  return fabs(2 * x + 3 * y - z - 4.5) < 1e-6 && fabs(x - y + 2 * z - 9.1) < 1e-6 &&
         fabs(3 * x * x + y + z - 11.7) < 1e-6;
}

static int layer(void) {
  uint8_t in[16];
  take(in, sizeof in);
  for (int row = 0; row < 16; ++row) {
    float got = 0, wanted = 0;
    for (int i = 0; i < 16; ++i) {
      const float weight = ((i * 37 + row * 91 + i * i * row * row * 13) % 101 - 50) / 7.3f;
      got += weight * in[i];
      wanted += weight * "neural-net-flag!"[i];
    }
    if (!(fabsf(got - wanted) < 0.01f)) return 0;
  }
  return 1;
}

static int interest(void) {
  INPUT(double, balance);
  int years = 0;
  for (; balance < 5000 && years < 100; ++years) balance = balance * 1.05 + 10;
  return years == 40;
}

static int logistic(void) {
  INPUT(uint16_t, seed);
  double x = seed / 65536.0;
  for (int i = 0; i < 30; ++i) x = 3.9 * x * (1 - x);
  return x > 0.7123 && x < 0.7125;
}

static int wide(void) {
  INPUT(int64_t, n);
  const long double x = n / 7.0L;
  return x > 1e17L && x - 1e17L < 0.2L;
}

static int remainder_of(void) {
  INPUT(double, x);
  return x > 100 && x < 200 && fmod(x, 7.5) == 1.25;
}

static int sine(void) {
  INPUT(uint8_t, degrees);
  return fabs(sin(degrees * M_PI / 180) + 0.5) < 1e-6;
}

static int power(void) {
  INPUT(uint16_t, n);
  return fabs(pow(n, 1.5) - 1860867) < 1;
}

static int logarithm(void) {
  INPUT(double, x);
  return fabs(log(x) - 4.2) < 1e-6;
}

static int exponential(void) {
  INPUT(float, x);
  const float y = expf(x);
  return y > 1234 && y < 1235;
}

static int text_equal(void) { return (float)atof(line()) == 7.25f; }

static int text_square(void) {
  const double x = strtod(line(), 0);
  return x < 0 && fabs(x * x - 150) < 0.5;
}

static int text_tiny(void) {
  const float x = atof(line()) / -10000.0;
  volatile float sum = 1024 + x;
  return sum == 1024 && x > 0;
}

static int scanned(void) {
  float celsius;
  return scanf("%f", &celsius) == 1 && fabsf(celsius * 1.8f + 32 - 98.6f) < 0.01f;
}

static int scanned_three(void) {
  double a, b, c;
  return scanf("%lf %lf %lf", &a, &b, &c) == 3 && a * b == 24 && a + b == 11 && c == a / b;
}

static int never_negative(void) {
  INPUT(double, x);
  return x * x + 1 < 1;
}

static int never_lost(void) {
  INPUT(int32_t, n);
  volatile double exact = n;
  return (int32_t)(exact * 2 / 2) != n;
}

static int never_root(void) {
  INPUT(float, x);
  volatile float square = x * x;
  return square == 2;
}

static int never_smaller(void) {
  INPUT(float, x);
  INPUT(float, y);
  volatile float sum = x + y;
  return y > 0 && sum < x;
}

#define CHECK(name)                                                                                          \
  { #name, name }

static const struct {
  const char* name;
  int (*holds)(void);
} checks[] = {CHECK(absorbed),     CHECK(invalid),       CHECK(payload),        CHECK(negative_zero),
              CHECK(denormal),     CHECK(lost_integer),  CHECK(rounding_mode),  CHECK(not_associative),
              CHECK(quadratic),    CHECK(circle),        CHECK(weights),        CHECK(system_of_three),
              CHECK(layer),        CHECK(interest),      CHECK(logistic),       CHECK(wide),
              CHECK(remainder_of), CHECK(sine),          CHECK(power),          CHECK(logarithm),
              CHECK(exponential),  CHECK(text_equal),    CHECK(text_square),    CHECK(text_tiny),
              CHECK(scanned),      CHECK(scanned_three), CHECK(never_negative), CHECK(never_lost),
              CHECK(never_root),   CHECK(never_smaller)};

int main(int argc, char** argv) {
  for (size_t i = 0; argc == 2 && i < sizeof checks / sizeof *checks; ++i)
    if (strcmp(argv[1], checks[i].name) == 0 && checks[i].holds()) return puts("WIN") < 0;
  return 1;
}
