// Functions for `clew stability`. The first argument names one, and the second says how often it is called.
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define TARGET __attribute__((noipa)) void
volatile int sink;

TARGET steady(void) {
  char text[40];
  char* copy = malloc(100);
  snprintf(text, sizeof text, "%d %s", 42, "words");
  strcpy(copy, text);
  for (const char *at = copy, *end = copy + strlen(copy); at < end; ++at)
    if (*at == ' ' && at - copy > 1) sink = puts(copy) < 0;
  char* longer = realloc(copy, 5000);
  if (longer && ((uintptr_t)longer & 7) == 0 && strcmp(longer, text) == 0) sink = 1;
  free(longer ? longer : copy);
}

unsigned statistics;
TARGET counts_in_vain(void) {
  const unsigned before = *(volatile unsigned*)&statistics;
  ++*(volatile unsigned*)&statistics;
  if (*(volatile unsigned*)&statistics - before != 1) sink = 1;
}

TARGET draws_in_vain(void) {
  volatile unsigned die = 0;
  if (getrandom((void*)&die, sizeof die, 0) < 0) return;
  die %= 6;
  if (die > 5 || time(NULL) == -1 || getpid() < 0) sink = 1;
}

TARGET seeds_each_time(void) {
  srand(7);
  if (rand() % 2) sink = 1;
}

TARGET draws(void) {
  if (rand() % 2) sink = 1;
}

TARGET rarely(void) {
  unsigned drawn = 0;
  const int file = open("/dev/urandom", O_RDONLY);
  if (read(file, &drawn, sizeof drawn) == sizeof drawn && drawn == 0x12345678) sink = 1;
  close(file);
}

TARGET by_the_day(void) {
  if (time(NULL) / 86400 % 30 == 29) sink = 1;
}

TARGET by_process(void) {
  if (getpid() % 2) sink = 1;
}

TARGET by_variable(void) {
  if (getenv("VERBOSE")) sink = 1;
}

TARGET sets_variable(void) {
  if (getenv("SEEN")) sink = 1;
  setenv("SEEN", "1", 1);
}

// The two ways in which a compiler checks that it may use vectors.
TARGET checks_overlap(void) {
  char* volatile first = malloc(100);
  char* volatile second = malloc(100);
  const volatile int starts_before = first < second + 100, ends_after = second < first + 100;
  if (starts_before & ends_after) sink = 1;
  if ((uintptr_t)first - (uintptr_t)second < 32) sink = 2;
  free(first);
  free(second);
}

TARGET aligns(void) {
  char* volatile asked = aligned_alloc(64, 128);
  char* volatile plain = malloc(200);
  const volatile uintptr_t rounded = ((uintptr_t)plain + 63) & ~(uintptr_t)63;
  if ((uintptr_t)asked % 64 != 0 || rounded % 64 != 0) sink = 1;
  free(asked);
  free(plain);
}

// The branch reads no random value, and uses none as an index.
TARGET salts_table(void) {
  volatile char slots[16] = {0};
  slots[rand() % 16] = 1;
  for (volatile int i = 0; i < 16; ++i)
    if (slots[i]) sink = 1;
}

TARGET orders_blocks(void) {
  char* volatile first = malloc(24);
  char* volatile second = malloc(24);
  if (first < second) sink = 1;
}

unsigned* volatile counter;
TARGET counts_on_heap(void) {
  if (!counter) counter = calloc(1, sizeof *counter);
  if (++*counter % 3 == 0) sink = 1;
}

TARGET flushes_late(void) {
  static unsigned since_flush;
  if (++since_flush == 5000) sink = 1;
}

int* volatile table;
TARGET caches(void) {
  if (!table) {
    table = malloc(4 * sizeof *table);
    for (int i = 0; i < 4; ++i) table[i] = i;
  }
  for (int i = 0; i < 4; ++i)
    if (table[i] == 2) sink = i;
}

TARGET hashes_pointer(void) {
  void* block = malloc(24);
  if ((uintptr_t)block / 16 % 3 == 0) sink = 1;
  sink = block != NULL;
}

TARGET hashes_local(void) {
  int local = 0;
  if (((uintptr_t)&local >> 12) & 1) sink = 1;
}

TARGET hashes_global(void) {
  if (((uintptr_t)&table >> 16) % 3) sink = 1;
}

TARGET reads_unwritten_heap(void) {
  volatile int* block = malloc(64);
  block[6] = 1;
  if (block[6] && block[7] == 3) sink = 1;
  free((void*)block);
}

TARGET reads_unwritten_stack(void) {
  volatile int numbers[8];
  numbers[0] = 1;
  if (numbers[5] == 3) sink = 1;
}

TARGET makes_folder(void) {
  if (mkdir("made", 0700) == 0) sink = 1;
}

volatile int winner;
static void* race(void* self) {
  for (int i = 0; i < 300; ++i) sink = i;
  winner = self != NULL;
  return NULL;
}
TARGET races(void) {
  pthread_t threads[2];
  for (size_t i = 0; i < 2; ++i) pthread_create(&threads[i], NULL, race, i ? threads : NULL);
  for (size_t i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
  if (winner) sink = 1;
}

// The second branch has no data from the source.
TARGET passes_flag(void) {
  volatile int flag = 0;
  if (rand() % 2) flag = 1;
  for (int i = 0; i < 3; ++i) sink = i;
  if (flag) sink = 2;
}

unsigned turn;
TARGET several(void) {
  caches();
  for (int round = 0; round < 3; ++round)
    for (unsigned i = 0; i < turn % 3; ++i) sink = 1;
  ++turn;
  draws();
}

TARGET reads_input(void) {
  char first = 0;
  if (read(0, &first, 1) == 1 && first == 'r') draws();
}

jmp_buf escape;
TARGET jumps_out(void) {
  draws();
  longjmp(escape, 1);
}

#define LISTED(name)                                                                                         \
  { #name, name }
const struct {
  const char* name;
  void (*run)(void);
} targets[] = {LISTED(steady),
               LISTED(counts_in_vain),
               LISTED(draws_in_vain),
               LISTED(seeds_each_time),
               LISTED(draws),
               LISTED(rarely),
               LISTED(by_the_day),
               LISTED(by_process),
               LISTED(by_variable),
               LISTED(sets_variable),
               LISTED(checks_overlap),
               LISTED(aligns),
               LISTED(salts_table),
               LISTED(orders_blocks),
               LISTED(counts_on_heap),
               LISTED(flushes_late),
               LISTED(caches),
               LISTED(hashes_pointer),
               LISTED(hashes_local),
               LISTED(reads_unwritten_heap),
               LISTED(reads_unwritten_stack),
               LISTED(makes_folder),
               LISTED(races),
               LISTED(hashes_global),
               LISTED(passes_flag),
               LISTED(several),
               LISTED(reads_input),
               LISTED(jumps_out)};

int main(int count, char** words) {
  for (volatile size_t i = 0; count > 1 && i < sizeof targets / sizeof *targets; ++i)
    for (volatile int calls = count > 2 ? atoi(words[2]) : 1;
         strcmp(words[1], targets[i].name) == 0 && calls > 0; --calls)
      if (setjmp(escape) == 0) targets[i].run();
  return 0;
}
