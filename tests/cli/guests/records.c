// A parser of records with a magic number and a checksum, and a bug behind them.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t checksum(const uint8_t* bytes, size_t size) {
  uint32_t sum = 0x811c9dc5;
  for (size_t i = 0; i < size; ++i) sum = (sum << 5) + sum + bytes[i];
  return sum;
}

static uint32_t word_at(const uint8_t* bytes) {
  return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

int main(void) {
  uint8_t file[64];
  const size_t size = fread(file, 1, sizeof file, stdin);
  if (size < 20) return 1;
  if (word_at(file) != 0x9a7e11c3) return 2;
  if (word_at(file + 4) != checksum(file + 8, size - 8)) return 3;
  if (file[8] == 1) return puts("<script>text</script>"), 4;
  if (file[8] != 2) return 5;
  if (word_at(file + 12) * 7 != 0x51c0ffee) return 6;
  abort();
}
