// Everyday kinds of work, for architectures whose programs are not installed. Each prints a checksum.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t seed = 1;
static uint32_t draw(void) { return (seed = seed * 1664525 + 1013904223) >> 8; }

static char* make_word(char* into) {
  uint32_t bits = draw() % 20000 * 2654435761U;
  for (unsigned length = 2 + bits % 7; length > 0; --length, bits = bits >> 4 | bits << 28)
    *into++ = "etaoinshrdlucmfw"[bits & 15];
  return into;
}

static uint32_t compress(void) {
  enum { size = 1 << 23, window = 1 << 15 };
  static char text[size + 300];
  static int heads[1 << 15], earlier[window];
  for (char* end = text; end < text + size; *end++ = ' ') end = make_word(end);
  uint32_t sum = 0;
  for (int at = 1, best = 1; at < size; at += best) {
    const unsigned key = (text[at] << 10 ^ text[at + 1] << 5 ^ text[at + 2]) & 32767;
    best = 1;
    for (int from = heads[key], tries = 32; from > 0 && at - from < window && tries-- > 0;
         from = earlier[from % window]) {
      int length = 0;
      while (length < 255 && text[from + length] == text[at + length]) ++length;
      if (length > best) best = length;
    }
    earlier[at % window] = heads[key];
    heads[key] = at;
    sum = sum * 31 + best;
  }
  return sum;
}

static uint32_t rotate(uint32_t value, unsigned by) { return value << by | value >> (32 - by); }

static void stir(uint32_t* state, unsigned a, unsigned b, unsigned c, unsigned d) {
  state[d] = rotate(state[d] ^ (state[a] += state[b]), 16);
  state[b] = rotate(state[b] ^ (state[c] += state[d]), 12);
  state[d] = rotate(state[d] ^ (state[a] += state[b]), 8);
  state[b] = rotate(state[b] ^ (state[c] += state[d]), 7);
}

static uint32_t hash(void) {
  uint32_t state[16] = {draw()};
  for (unsigned round = 0; round < 6000000; ++round)
    for (unsigned i = 0; i < 4; ++i)
      stir(state, i, 4 + (i + round) % 4, 8 + (i + 2 * round) % 4, 12 + (i + 3 * round) % 4);
  return state[0];
}

static int compare(const void* a, const void* b) { return strcmp(*(char* const*)a, *(char* const*)b); }

static uint32_t sort(void) {
  enum { count = 400000 };
  static char text[count * 10], *words[count];
  char* end = text;
  for (unsigned i = 0; i < count; ++i) end = make_word(words[i] = end) + 1;
  qsort(words, count, sizeof *words, compare);
  uint32_t sum = 0;
  for (unsigned i = 0; i < count; ++i) sum = sum * 31 + words[i][1];
  return sum;
}

static uint32_t table(void) {
  static struct entry {
    struct entry* next;
    char word[];
  } * buckets[4096];
  uint32_t hits = 0;
  for (unsigned i = 0; i < 2000000; ++i) {
    char word[10] = {0};
    make_word(word);
    unsigned key = 0;
    for (const char* letter = word; *letter; ++letter) key = key * 33 + *letter;
    struct entry** link = &buckets[key % 4096];
    while (*link && strcmp((*link)->word, word) != 0) link = &(*link)->next;
    struct entry* found = *link;
    if (found) {
      *link = found->next;
      free(found);
      ++hits;
    } else {
      *link = calloc(1, sizeof **link + strlen(word) + 1);
      memcpy((*link)->word, word, strlen(word));
    }
  }
  return hits;
}

static uint32_t bodies(void) {
  enum { count = 16 };
  static double place[count][3], speed[count][3];
  for (unsigned i = 0; i < 3 * count; ++i) place[i / 3][i % 3] = draw() % 1000;
  for (unsigned step = 0; step < 15000; ++step)
    for (unsigned i = 0; i < count; ++i) {
      for (unsigned j = 0; j < count; ++j) {
        double square = 1;
        for (unsigned k = 0; k < 3; ++k) square += (place[j][k] - place[i][k]) * (place[j][k] - place[i][k]);
        const double pull = 1 / (square * sqrt(square));
        for (unsigned k = 0; k < 3; ++k) speed[i][k] += pull * (place[j][k] - place[i][k]);
      }
      for (unsigned k = 0; k < 3; ++k) place[i][k] += speed[i][k] / 16;
    }
  return (uint32_t)(int32_t)place[0][0];
}

static uint32_t interpret(void) {
  uint8_t code[256];
  uint32_t cells[8] = {1, 2, 3};
  for (unsigned i = 0; i < sizeof code; ++i) code[i] = (uint8_t)draw();
  for (unsigned step = 0, pc = 0; step < 40000000; ++step) {
    const uint8_t operation = code[pc++ % sizeof code];
    uint32_t *a = &cells[operation >> 3 & 7], b = cells[operation >> 5];
    switch (operation & 7) {
    case 0: *a += b; break;
    case 1: *a -= b ^ step; break;
    case 2: *a = *a * 9 + 1; break;
    case 3: *a ^= b >> 3; break;
    case 4: pc += (step & 1023) == 0; break;
    case 5: *a = *a < b ? b : *a + 1; break;
    case 6: *a /= (b & 3) + 1; break;
    default: *a = ~b;
    }
  }
  return cells[0];
}

static uint32_t format(void) {
  uint32_t sum = 0;
  for (unsigned i = 0; i < 150000; ++i) {
    char line[80], *rest;
    const uint32_t number = draw();
    snprintf(line, sizeof line, "%u %8x %.3f %s", number, i, number / 7.0, "end");
    sum += strtoul(line, &rest, 10);
    sum += strtoul(rest, &rest, 16);
    sum += (uint32_t)strtod(rest, NULL);
  }
  return sum;
}

int main(int count, char** words) {
  const struct {
    const char* name;
    uint32_t (*run)(void);
  } kernels[] = {{"compress", compress}, {"hash", hash},           {"sort", sort},    {"table", table},
                 {"bodies", bodies},     {"interpret", interpret}, {"format", format}};
  for (unsigned i = 0; i < sizeof kernels / sizeof *kernels; ++i)
    if (count > 1 && strcmp(words[1], kernels[i].name) == 0) printf("%08x\n", kernels[i].run());
  return 0;
}
