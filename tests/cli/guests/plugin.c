// A library that needs each of the less usual things that a dynamic loader does.
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

extern int host_level;
extern char blob_size[];
static int key;

// The linker is told that this is DT_INIT.
void set_up(void) { key = 42; }
int needs_init(int x) { return key == 42 && x == 7; }

static int plus_one(int x) { return x + 1; }
static int (*choose(void))(int) { return plus_one; }
static int chosen(int x) __attribute__((ifunc("choose")));
int needs_ifunc(int x) { return chosen(x) == 8; }

int needs_absolute(int x) { return (size_t)blob_size == 5 && x == 7; }

#ifdef HAS_HOST
int needs_host(int x) { return host_level == 0 && x == 7; }
int needs_level(int x) { return host_level == 3 && x == 7; }
#endif

static volatile int five = 5;
__attribute__((noipa)) static int local(void) { return five; }
int twice(int x) { return 2 * x; }
int apply(int (*function)(int), int x) { return function(x) + local(); }
long widen(int x) { return x; }
