// Code without a bug, of the kinds that a checker could take for one. The input picks a function.
#include <algorithm>
#include <alloca.h>
#include <csetjmp>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <unistd.h>
#include <vector>

#define CASE __attribute__((noinline)) static void

static unsigned char in[5];
static volatile long sink;
char first[8], second[8], third[8];
int letters[26], digits[10];

__attribute__((noinline)) static void use(const void* pointer) { sink = reinterpret_cast<long>(pointer); }

CASE folded_bases() {
  int local[26] = {}, before[26] = {};
  use(before), use(local);
  if (in[1] >= 'a' && in[1] <= 'z') letters[in[1] - 'a']++, local[in[1] - 'a']++;
  if (in[2] >= '0' && in[2] <= '9') digits[in[2] - '0']++;
  use(local), use(letters), use(digits);
}

CASE chosen_pointers() {
  char a[8], b[8];
  char* volatile rows[] = {
      first, second, third, a, b, static_cast<char*>(malloc(8)), static_cast<char*>(malloc(8)), first};
  rows[in[1] % 8][in[2] % 8] = 1;
  (in[3] & 1 ? a : b)[in[2] % 8] = 2;
  use(a), use(b);
  const volatile size_t start = reinterpret_cast<size_t>(first),
                        distance = reinterpret_cast<size_t>(second) - start;
  char* volatile masked = reinterpret_cast<char*>(start + (distance & -static_cast<size_t>(in[3] > 9)));
  *masked = 3;
  masked[in[2] % 8] = 4;
  for (char* row : rows)
    for (volatile char* next = row; next != row + 8; ++next) *next = 0;
  free(rows[5]), free(rows[6]);
}

CASE backwards() {
  volatile char a[16], b[16];
  int number = 0;
  char after[4] = "";
  use(&number);
  for (size_t i = 4; i < 8; ++i) after[i - 4] = 1, first[i - 4] = second[i - 4];
  for (size_t i = 16; i < 32; ++i) a[i - 16] = b[i - 16] = after[i % 4];
  for (size_t i = 8; i < 16; ++i) first[i - 8] = second[i - 8] = third[i - 8];
  for (volatile char* end = a + 16; end != a;) *--end = 1;
  for (int i = 16; i > in[1] % 4; --i) b[i - 1] = a[16 - i];
}

__attribute__((noinline)) static int index_at_once(int index) {
  int table[3] = {1, 2, 3};
  int number = 0;
  const int* pointer = &number;
  table[index] = *pointer;
  return table[2];
}

CASE from_the_end() {
  int a = 1, b = 2, low[4] = {}, high[4] = {};
  for (long i = 1; i <= 4; ++i)
    sink = reinterpret_cast<char*>(&a + 1)[-i] + reinterpret_cast<char*>(&b + 1)[-i] + (low + 4)[-i] +
           (high + 4)[-i] + (first + 8)[-i] + (second + 8)[-i] + index_at_once(i % 3);
}

CASE early_stops() {
  char* field = static_cast<char*>(malloc(4));
  std::copy_n("12x:", 4, field);
  use(field);
  sink = atoi(field) + strtol(field, nullptr, 2) + strspn(field, "12") + (strcasecmp(field, "12Y") == 0);
  use(strchr(field, ':')), use(memchr(field, 'x', 99));
  free(field);
}

CASE shared_slots() {
  if (in[1] & 1) {
    char small[40];
    use(memset(small, 1, in[2] % 41));
  } else {
    char large[200];
    use(memset(large, 2, in[2] % 201));
  }
  const int size = in[3] % 3 + 1;
  use(memset(alloca(size * 16), 3, size * 16));
}

CASE short_strings() {
  char* copy = strdup(reinterpret_cast<char*>(in + 1));
  char raw[3] = {'a', 'b', 'c'}, text[16];
  use(raw);
  sink = strlen(copy) + (strchr(copy, ':') != nullptr) + (strncmp(raw, copy, 3) == 0) +
         (memchr(raw, in[1], 3) != nullptr);
  snprintf(text, sizeof text, "%.3s%.*s", raw, 2, raw);
  int number = 0;
  char word[4];
  sscanf("abc 12", "%3s %d", word, &number);
  free(copy);
  size_t room = 2;
  char* line = static_cast<char*>(malloc(room));
  FILE* file = fmemopen(text, strlen(text), "r");
  sink = getline(&line, &room, file);
  fclose(file), free(line);
}

static int compare(const void* a, const void* b) {
  return strcmp(static_cast<const char*>(a), static_cast<const char*>(b));
}

CASE callbacks() {
  char names[4][8] = {"delta", "alpha", "charlie", "bravo"};
  qsort(names, 4, 8, compare);
  atexit([] { printf("%s %ld\n", first, static_cast<long>(sink)); });
  signal(SIGUSR1, [](int) { use(memset(first, 0, 8)); });
  raise(SIGUSR1);
}

static jmp_buf back;
__attribute__((noinline)) static void descend(int depth, bool throws) {
  char frame[24];
  use(frame);
  if (depth == 0 && throws) throw std::runtime_error("deep");
  if (depth == 0) longjmp(back, 1);
  descend(depth - 1, throws);
  use(frame);
}

CASE fill_large() {
  volatile char large[600];
  for (volatile char& byte : large) byte = 1;
}

CASE unwinding() {
  if (setjmp(back) == 0) descend(4, false);
  fill_large();
  try {
    descend(4, true);
  } catch (const std::exception& error) {
    use(error.what());
  }
  fill_large();
}

CASE containers() {
  std::vector<std::string> words = {"one", std::string(40, 'x'), std::string(in[1] % 3, 'y')};
  std::map<std::string, int> counts;
  for (int i = 0; i < 20; ++i) words.push_back(words[i % 3] + "!");
  std::sort(words.begin(), words.end());
  for (const std::string& word : words) ++counts[word];
  sink = counts.size();
}

__attribute__((noinline)) static long sum(int count, ...) {
  va_list list;
  va_start(list, count);
  long total = 0;
  while (count-- > 0) total += va_arg(list, int);
  va_end(list);
  return total;
}

CASE arithmetic() {
  sink = sum(9, 1, 2, 3, 4, 5, 6, 7, 8, 9) / (in[1] | 1);
  if (in[2] != 0) sink = sink % in[2];
  auto* sized = static_cast<volatile char*>(calloc(in[3] + 1, 2));
  sized[2 * in[3] + 1] = 1;
  sized = static_cast<char*>(realloc(const_cast<char*>(sized), 600));
  if (sized[2 * in[3] + 1] != 1) abort();
  free(const_cast<char*>(sized));
}

int main() {
  void (*const cases[])() = {folded_bases,  chosen_pointers, backwards,  shared_slots,
                             short_strings, callbacks,       unwinding,  containers,
                             arithmetic,    from_the_end,    early_stops};
  if (read(0, in, 4) == 4 && in[0] < std::size(cases)) cases[in[0]]();
}
