// The first argument names a check that compilers vectorise, or that is written with intrinsics.
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { size = 64 };
static _Alignas(32) uint8_t in[size];
static _Alignas(32) char secret[size + 1] =
    "Vector code is only many scalars that travel in the same wagon..";
static uint32_t table[256];

#define TRANSFORM(name)                                                                                      \
  __attribute__((noipa)) static void name(const uint8_t* restrict from, void* restrict result)

/// Whether `transform` makes the same of the input as of the secret.
static int agrees(void (*transform)(const uint8_t*, void*)) {
  _Alignas(32) uint8_t wanted[8 * size] = {0}, got[8 * size] = {0};
  transform((const uint8_t*)secret, wanted);
  transform(in, got);
  uint8_t difference = 0;
  for (size_t i = 0; i < sizeof got; ++i) difference |= wanted[i] ^ got[i];
  return difference == 0;
}

TRANSFORM(bytes) {
  uint8_t* to = result;
  for (int i = 0; i < size; ++i) to[i] = (uint8_t)((from[i] ^ i * 7) * 3 + 11) ^ from[i] >> 3;
}

TRANSFORM(rotated_letters) {
  uint8_t* to = result;
  for (int i = 0; i < size; ++i) {
    const uint8_t c = from[size - 1 - i];
    to[i] = c >= 'a' && c <= 'z' ? (c - 'a' + 13) % 26 + 'a' : c;
  }
}

TRANSFORM(widened) {
  int32_t* to = result;
  for (int i = 0; i < size; ++i) to[i] = (int8_t)from[i] * (1234567 + i) - (from[i] << i % 8);
}

TRANSFORM(neighbours) {
  uint8_t* to = result;
  for (int i = 0; i < size - 1; ++i) to[i] = from[i] + from[i + 1] * 5;
  to[size - 1] = from[size - 1];
}

TRANSFORM(words) {
  uint32_t *to = result, copy[size / 4];
  memcpy(copy, from, size);
  for (int i = 0; i < size / 4; ++i) {
    const uint32_t mixed = __builtin_bswap32(copy[i]) * 0x9e3779b1 + i;
    to[i] = mixed << 7 | mixed >> 25;
  }
}

TRANSFORM(matrix) {
  int32_t* to = result;
  for (int row = 0; row < 32; ++row) {
    int32_t sum = 0;
    for (int i = 0; i < 32; ++i) sum += from[i] * ((const int8_t*)table)[32 * row + i];
    to[row] = sum;
  }
}

TRANSFORM(sums) {
  uint32_t *to = result, sum = 0;
  uint8_t most = 0;
  for (int i = 0; i < size; ++i) sum += from[i];
  for (int i = 0; i < size; ++i) most = from[i] > most ? from[i] : most;
  to[0] = sum, to[1] = most;
}

TRANSFORM(scaled) {
  float* to = result;
  for (int i = 0; i < size; ++i) to[i] = from[i] * 1.7f + 0.3f;
}

TRANSFORM(looked_up) {
  uint32_t* to = result;
#ifdef __AVX2__
  for (int i = 0; i < size; i += 8) {
    const __m256i places = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i*)(from + i)));
    _mm256_store_si256((__m256i*)(to + i), _mm256_i32gather_epi32((const int*)table, places, 4));
  }
#else
  for (int i = 0; i < size; ++i) to[i] = table[from[i]];
#endif
}

TRANSFORM(conditional) {
  int32_t* to = result;
  for (int i = 0; i < size; ++i)
    if (from[i] > 'm') to[i] = table[i] + from[i];
}

#ifdef __SSE4_2__
TRANSFORM(hexadecimal) {
  const __m128i digits = _mm_loadu_si128((const __m128i*)"0123456789abcdef"), low = _mm_set1_epi8(15);
  for (int i = 0; i < size / 16; ++i) {
    const __m128i block = ((const __m128i*)from)[i];
    ((__m128i*)result)[2 * i] = _mm_shuffle_epi8(digits, block & low);
    ((__m128i*)result)[2 * i + 1] = _mm_shuffle_epi8(digits, _mm_srli_epi16(block, 4) & low);
  }
}

TRANSFORM(searched) {
  int* to = result;
  const __m128i* text = (const __m128i*)from;
  to[0] =
      _mm_cmpistri(_mm_loadu_si128((const __m128i*)"code\0..........."), text[0], _SIDD_CMP_EQUAL_ORDERED);
  to[1] = _mm_cvtsi128_si32(_mm_cmpistrm(_mm_loadu_si128((const __m128i*)"aeiou\0.........."), text[1], 0));
  to[2] = _mm_cmpestri(_mm_set1_epi16('z' << 8 | 'a'), 2, text[2], 16,
                       _SIDD_CMP_RANGES | _SIDD_NEGATIVE_POLARITY);
  to[3] = _mm_cmpistrc(_mm_loadu_si128((const __m128i*)(secret + 48)), text[3],
                       _SIDD_CMP_EQUAL_EACH | _SIDD_NEGATIVE_POLARITY);
}

TRANSFORM(checksums) {
  uint32_t *to = result, crc = ~0U, word;
  for (int i = 0; i < size / 4; ++i) {
    memcpy(&word, from + 4 * i, 4);
    to[i / 2] = crc = _mm_crc32_u32(crc, word);
  }
}

__attribute__((target("aes"))) TRANSFORM(encrypted) {
  const __m128i* keys = (const __m128i*)table;
  *(__m128i*)result =
      _mm_aesenclast_si128(_mm_aesenc_si128(*(const __m128i*)from ^ keys[0], keys[1]), keys[2]);
}
#endif

#define CHECK(name)                                                                                          \
  { #name, name }

static const struct {
  const char* name;
  void (*transform)(const uint8_t*, void*);
} checks[] = {CHECK(bytes),       CHECK(rotated_letters), CHECK(widened),
              CHECK(neighbours),  CHECK(words),           CHECK(matrix),
              CHECK(sums),        CHECK(scaled),          CHECK(looked_up),
              CHECK(conditional),
#ifdef __SSE4_2__
              CHECK(hexadecimal), CHECK(searched),        CHECK(checksums),
              CHECK(encrypted)
#endif
};

int main(int argc, char** argv) {
  for (uint32_t i = 0, state = 1; i < 256; ++i)
    state = state * 1664525 + 1013904223, table[i] = state ^ state >> 15;
  if (argc != 2 || read(0, in, size) != size) return 1;
  for (size_t i = 0; i < sizeof checks / sizeof *checks; ++i)
    if (strcmp(argv[1], checks[i].name) == 0 && agrees(checks[i].transform)) return puts("WIN") < 0;
  return 1;
}
