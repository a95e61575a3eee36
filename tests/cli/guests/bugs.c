// Each function has one bug that only some inputs meet. The argument names the function.
#include <assert.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define CASE __attribute__((noinline)) static void

static unsigned char in[33];
static volatile int sink;
static void* volatile escaped;
int scores[10], neighbours[10];
int lower[8] = {1}, upper[8] = {2}, last[32] = {3};

__attribute__((noinline)) static void use(const void* pointer) { escaped = (void*)pointer; }
__attribute__((noinline)) static char* block(size_t size) { return escaped = malloc(size); }

CASE heap_index(void) {
  if (in[0] <= 24) block(24)[in[0]] = 1;
}

CASE heap_underflow(void) {
  if (in[0] - 128 < 24) sink = ((unsigned char*)block(24))[in[0] - 128];
}

CASE heap_size(void) {
  if (in[0] != 0) block(in[0])[in[1] % (in[0] + 1)] = 1;
}

CASE heap_string(void) { strcpy(block(12), (char*)in); }

CASE heap_unterminated(void) { sink = strlen(memcpy(block(6), in, 6)); }

CASE heap_copy(void) { use(memcpy(block(20), in, in[0] % 22)); }

CASE heap_read(void) { sink = read(0, block(4), 6); }

CASE heap_number(void) { sink = atoi(memcpy(block(3), in, 3)); }

CASE heap_byte(void) { use(memchr(memcpy(block(4), in, 4), ':', 5)); }

CASE heap_word(void) { use(strstr(memcpy(block(4), in, 4), "ab")); }

CASE heap_span(void) { sink = strcspn(memcpy(block(4), in, 4), "\r\n"); }

CASE heap_caseless(void) { sink = strcasecmp(memcpy(block(3), in, 3), "GET"); }

CASE stack_before(void) {
  int table[10] = {0}, index = 0;
  if (in[0] == 'b') index = -1;
  sink = table[index];
}

__attribute__((noinline)) static void put(int* table, int index) { table[index] = 1; }

CASE global_passed(void) {
  if (in[0] == 'g') put(scores, 10 + sink);
}

CASE global_neighbour(void) {
  int index = 10 + sink;
  if (in[0] == 'n') upper[index] = lower[index];
}

CASE global_beyond(void) {
  if (in[0] >= 16 && in[0] < 20) sink = lower[in[0]] + upper[in[0]];
}

CASE global_either(void) { sink = lower[(in[0] & 1) * 8] + upper[(in[0] & 1) * 8]; }

CASE library_division(void) { sink = div(5, in[0]).quot; }

CASE stack_append(void) {
  char name[8] = "abcd";
  use(strncat(name, (char*)in, 4));
}

CASE global_index(void) {
  if (in[0] <= 10) scores[in[0]] = 1;
  use(scores), use(neighbours);
}

CASE stack_index(void) {
  int table[10] = {0}, other[10] = {0};
  use(other), use(table);
  if (in[0] <= 10) ((volatile int*)table)[in[0]] = 1;
}

__attribute__((noinline)) static void fill(volatile char* next, unsigned count) {
  while (count-- > 0) *next++ = 'x';
}

CASE stack_walk(void) {
  char line[16], other[16];
  use(other);
  fill(line, in[0] % 18);
}

CASE stack_smash(void) {
  char line[16];
  fill(line, in[0]);
}

__attribute__((noinline)) static int blanks(const unsigned char* text) {
  return *text == ' ' ? 1 + blanks(text + 1) : 0;
}

CASE stack_descent(void) {
  unsigned char word[5];
  sink = blanks(memcpy(word, in, sizeof word));
}

CASE stack_string(void) {
  char line[12];
  use(strcpy(line, (char*)in));
}

CASE stack_scan(void) {
  char word[6];
  if (scanf("%7s", word) == 1) use(word);
}

CASE stack_print(void) {
  char text[4];
  sprintf(text, "%d", in[0] * 4);
  use(text);
}

CASE after_free(void) {
  char* text = strcpy(block(8), "text");
  if (in[0] == 'f') free(escaped);
  if (in[1] == 'p') printf("<%s>\n", text);
}

CASE after_realloc(void) {
  volatile char* old = block(8);
  if (in[0] == 'r') use(realloc(escaped, 4000));
  *old = 1;
}

CASE double_free(void) {
  block(8);
  if (in[0] == 'a') free(escaped);
  if (in[1] == 'b') free(escaped);
}

CASE invalid_free(void) { free(block(32) + (in[0] == 'x' ? 16 : 0)); }

CASE null_pointer(void) {
  escaped = in[0] + in[1] == 300 ? NULL : scores;
  sink = ((int*)escaped)[2];
}

static void leave(int number) { _exit(number); }

CASE null_handled(void) {
  signal(SIGSEGV, leave);
  null_pointer();
}

CASE chosen_array(void) {
  volatile char small[8], large[16];
  volatile char* chosen = in[0] & 1 ? small : large;
  chosen[in[1] % 9] = 1;
}

CASE division(void) { sink = 1000 / (in[0] - 3 * in[1] - 7); }

CASE assertion(void) { assert(in[0] != '<' || in[1] != '&'); }

CASE aborts(void) {
  if (memcmp(in, "\x1b[2J", 4) == 0) abort();
}

CASE illegal(void) {
  if (in[3] == 77) __builtin_trap();
}

CASE jump(void) {
  void (*target)(void) = NULL;
  memcpy(&target, in + 1, sizeof target);
  if (in[0] == 'j') target();
}

CASE format(void) {
  in[4] = 0;
  printf((char*)in); // NOLINT(clang-diagnostic-format-security): that is the bug
}

CASE recursion(void) {
  char frame[2000];
  use(frame);
  if (in[0] == 'r') recursion();
  use(frame);
}

CASE leak(void) {
  block(40);
  if (in[0] != 'l') free(escaped);
  use(block(8));
}

CASE uninitialized(void) {
  char* flags = block(2);
  flags[0] = 1;
  if (in[0] != 'u') flags[1] = 0;
  use(flags);
  if (flags[1] == 5) puts("five");
}

CASE signed_overflow(void) { sink = (in[0] << 23) + (in[1] << 23); }

CASE float_division(void) { sink = 1.0 / (in[0] - 65) > 0; }

// To be called: it reads one byte too many, or needs more room than the text has bytes.
void copy_field(const unsigned char* field, size_t size, char* into, const char* text) {
  if (size != 0 && field[0] <= size) sink = field[field[0]];
  strcpy(into, text);
}

// These have none.
__attribute__((noinline)) static void fill_own(int count) {
  volatile char large[200];
  for (int i = 0; i < count; ++i) large[i] = 1;
}

CASE whole_copy(void) {
  struct {
    int numbers[9];
  } one = {{1}}, two = one, three = two;
  use(&three);
}

CASE shifted_index(void) {
  long code = 9 + sink;
  sink = upper[code - 8] + *(last + code - 8) + last[in[0] % 32 + code - 9];
}

CASE one_based(void) {
  int first[8] = {0}, second[8] = {0};
  int *one = first - 1, *other = second - 1, *global = upper - 1; // NOLINT: old numerical code does this
  use(first), use(second);
  for (int i = 1; i <= 8; ++i) one[i] = other[i] + global[i];
  sink = other[1 + in[0] % 8];
}

CASE tail_call(void) {
  sink = getpid() * 0;
  fill_own(200 + sink);
}

CASE endless(void) {
  while (in[0] == 'e') sink = sink + 1;
}

int main(int count, char** words) {
#define ENTRY(name)                                                                                          \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {ENTRY(heap_index),
               ENTRY(heap_underflow),
               ENTRY(heap_size),
               ENTRY(heap_string),
               ENTRY(heap_unterminated),
               ENTRY(heap_copy),
               ENTRY(heap_read),
               ENTRY(heap_number),
               ENTRY(heap_byte),
               ENTRY(heap_word),
               ENTRY(heap_span),
               ENTRY(heap_caseless),
               ENTRY(stack_before),
               ENTRY(global_passed),
               ENTRY(global_index),
               ENTRY(global_neighbour),
               ENTRY(global_beyond),
               ENTRY(global_either),
               ENTRY(library_division),
               ENTRY(stack_append),
               ENTRY(shifted_index),
               ENTRY(one_based),
               ENTRY(stack_index),
               ENTRY(stack_walk),
               ENTRY(stack_smash),
               ENTRY(endless),
               ENTRY(tail_call),
               ENTRY(whole_copy),
               ENTRY(stack_descent),
               ENTRY(stack_string),
               ENTRY(stack_scan),
               ENTRY(stack_print),
               ENTRY(after_free),
               ENTRY(after_realloc),
               ENTRY(double_free),
               ENTRY(invalid_free),
               ENTRY(null_pointer),
               ENTRY(null_handled),
               ENTRY(chosen_array),
               ENTRY(division),
               ENTRY(assertion),
               ENTRY(aborts),
               ENTRY(illegal),
               ENTRY(jump),
               ENTRY(format),
               ENTRY(recursion),
               ENTRY(leak),
               ENTRY(uninitialized),
               ENTRY(signed_overflow),
               ENTRY(float_division)};
  if (count != 2 || read(0, in, 16) != 16) return 0;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i)
    if (strcmp(words[1], cases[i].name) == 0) cases[i].run();
  return 0;
}
