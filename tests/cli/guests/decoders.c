// Hex, then base64, then run-length decoding, then a comparison with SIZE bytes.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifndef SIZE
#define SIZE 200
#endif

static int from_hex(const uint8_t* in, int size, uint8_t* out) {
  int made = 0, high = -1;
  for (int i = 0; i < size; i++) {
    int value;
    if (in[i] >= '0' && in[i] <= '9')
      value = in[i] - '0';
    else if (in[i] >= 'a' && in[i] <= 'f')
      value = in[i] - 'a' + 10;
    else
      return -1;
    if (high < 0)
      high = value;
    else
      out[made++] = high << 4 | value, high = -1;
  }
  return high < 0 ? made : -1;
}

static int from_base64(const uint8_t* in, int size, uint8_t* out) {
  int made = 0, bits = 0;
  unsigned held = 0;
  for (int i = 0; i < size && in[i] != '='; i++) {
    int value;
    if (in[i] >= 'A' && in[i] <= 'Z')
      value = in[i] - 'A';
    else if (in[i] >= 'a' && in[i] <= 'z')
      value = in[i] - 'a' + 26;
    else if (in[i] >= '0' && in[i] <= '9')
      value = in[i] - '0' + 52;
    else if (in[i] == '+')
      value = 62;
    else if (in[i] == '/')
      value = 63;
    else
      return -1;
    held = held << 6 | value;
    if ((bits += 6) >= 8) out[made++] = held >> (bits -= 8);
  }
  return made;
}

static int from_runs(const uint8_t* in, int size, uint8_t* out, int room) {
  int made = 0;
  for (int i = 0; i < size;) {
    int is_run = in[i] >= 128, count = (in[i] & 127) + 1;
    i++;
    if (made + count > room || i + (is_run ? 1 : count) > size) return -1;
    for (int k = 0; k < count; k++) out[made++] = in[is_run ? i : i + k];
    i += is_run ? 1 : count;
  }
  return made;
}

static uint8_t text[4 * SIZE], letters[2 * SIZE], runs[2 * SIZE], plain[2 * SIZE], wanted[SIZE];

int main(void) {
  uint32_t state = 1;
  for (int i = 0; i < SIZE; i++) wanted[i] = (state = state * 1664525 + 1013904223) >> 24;
  int size = from_hex(text, read(0, text, sizeof text), letters);
  if (size >= 0) size = from_base64(letters, size, runs);
  if (size >= 0) size = from_runs(runs, size, plain, sizeof plain);
  puts(size == SIZE && memcmp(plain, wanted, SIZE) == 0 ? "WIN" : "LOSE");
  return 0;
}
