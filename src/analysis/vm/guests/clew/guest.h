/* For programs in a whole machine under `clew vm`. Elsewhere these calls do nothing. C or C++, on x86-64
 * Linux. */
#ifndef CLEW_GUEST_H
#define CLEW_GUEST_H

#include <string.h>
#include <sys/mman.h>

/* The host stops whoever comes to this address, and answers in its place. Without a host the answer is 0. */
#define CLEW_DOOR 0x7e57c1e0000UL
#define CLEW_DOOR_CODE "\x31\xc0\xc3" /* xor eax, eax; ret */
#define CLEW_DOOR_RETURN (CLEW_DOOR + 2)

enum { CLEW_SNAPSHOT = 1, CLEW_SYMBOLIC, CLEW_END, CLEW_WAIT, CLEW_DESCRIBE, CLEW_FETCH };

static inline long clew_request(long request, long first, long second, long third, long fourth) {
  static int is_open;
  if (!is_open) {
    void* page = mmap((void*)CLEW_DOOR, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    if (page == MAP_FAILED) return 0;
    memcpy(page, CLEW_DOOR_CODE, sizeof CLEW_DOOR_CODE);
    is_open = 1;
  }
  return ((long (*)(long, long, long, long, long))CLEW_DOOR)(request, first, second, third, fourth);
}

/* `clew vm snapshot --at marker` stops here. Returns whether a host has answered. */
static inline int clew_snapshot(void) { return clew_request(CLEW_SNAPSHOT, 0, 0, 0, 0) != 0; }

/* Makes `size` bytes an input of the search. An answer gives them under `name`. */
static inline void clew_symbolic(void* memory, size_t size, const char* name) {
  /* The host cannot page memory in, so each page gets written to. */
  volatile char* bytes = (volatile char*)memory;
  size_t at, length = 0;
  for (at = 0; at < size; at += 4096 - ((size_t)memory + at) % 4096) bytes[at] = bytes[at];
  while (((const volatile char*)name)[length] != 0) ++length;
  clew_request(CLEW_SYMBOLIC, (long)memory, (long)size, (long)name, (long)length);
}

/* Ends the path, as if the command had exited with `status`. */
static inline void clew_exit(int status) { clew_request(CLEW_END, (status & 0xff) << 8, 0, 0, 0); }

#endif
