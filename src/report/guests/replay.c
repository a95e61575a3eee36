// Plays the kernel and the device of recorded paths to a recovered driver, and checks that it makes the I/O
// that the binary made.
//
//     cc -O1 driver.c replay.c -o replay && ./replay paths/*
//
// Each line of a path is a letter and four hexadecimal numbers:
//
//     d PAGE                       the device's registers lie in this page
//     e FUNCTION ... x             the kernel calls the driver, and the driver returns
//     k FUNCTION ... b             the driver calls the kernel, and the kernel returns
//     s REGISTER VALUE             after e or b, the register holds this
//     m LOAD ADDRESS SIZE VALUE    by the driver's load of that number, others have put this in memory
//     r SPACE ADDRESS SIZE VALUE   the driver reads this from the device
//     w SPACE ADDRESS SIZE VALUE   the driver writes this to the device
#include "host.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096 };
struct Page {
  struct Page* next;
  uint64_t start;
  int is_device;
  uint8_t bytes[PAGE];
};

uint64_t cpu[256];
static struct Page* pages;
static const char* name;
static FILE* file;
static unsigned long line_number, accesses;
static uint64_t loads;
static char kind; ///< of the line in hand; 0 at the end
static uint64_t numbers[4];

static _Noreturn void fail(const char* what, uint64_t address, uint64_t value) {
  fprintf(stderr, "%s:%lu: the C %s (%#" PRIx64 ", %#" PRIx64 ")\n", name, line_number, what, address, value);
  exit(1);
}

static void advance(void) {
  char line[1024];
  ++line_number;
  kind = 0;
  if (fgets(line, sizeof line, file) && sscanf(line, "%c %" SCNx64 " %" SCNx64 " %" SCNx64 " %" SCNx64, &kind,
                                               numbers, numbers + 1, numbers + 2, numbers + 3) != 5)
    fail("is given a line that cannot be read", 0, 0);
}

static struct Page* page_of(uint64_t address) {
  for (struct Page* page = pages; page; page = page->next)
    if (address - page->start < PAGE) return page;
  struct Page* made = calloc(1, sizeof *made);
  if (!made) fail("runs out of memory", address, 0);
  made->next = pages;
  made->start = address - address % PAGE;
  return pages = made;
}

static uint8_t* byte_at(uint64_t address) { return &page_of(address)->bytes[address % PAGE]; }

static int is_next(char wanted, enum Space space, uint64_t address, unsigned size) {
  return kind == wanted && numbers[0] == space && numbers[1] == address && numbers[2] == size;
}

uint64_t io_read(enum Space space, uint64_t address, unsigned size) {
  if (!is_next('r', space, address, size)) fail("reads another register", address, size);
  const uint64_t value = numbers[3];
  return ++accesses, advance(), value;
}

void io_write(enum Space space, uint64_t address, unsigned size, uint64_t value) {
  if (!is_next('w', space, address, size) || numbers[3] != low(value, 8 * size))
    fail("makes another write", address, low(value, 8 * size));
  ++accesses, advance();
}

void store(uint64_t address, unsigned size, uint64_t value) {
  if (page_of(address)->is_device) return io_write(MEMORY, address, size, value);
  for (unsigned i = 0; i < size; ++i) *byte_at(address + i) = value >> 8 * i;
}

uint64_t load(uint64_t address, unsigned size) {
  if (page_of(address)->is_device) return io_read(MEMORY, address, size);
  if (kind == 'm' && numbers[0] == loads) {
    if ((numbers[1] != 0 && numbers[1] != address) || numbers[2] != size)
      fail("makes another load", address, size);
    store(address, size, numbers[3]);
    advance();
  }
  ++loads;
  uint64_t value = 0;
  for (unsigned i = 0; i < size; ++i) value |= (uint64_t)*byte_at(address + i) << 8 * i;
  return value;
}

static void set_registers(void) {
  for (advance(); kind == 's'; advance()) cpu[(uint8_t)numbers[0]] = numbers[1];
}

static void call_entry_points(void) {
  while (kind == 'e') {
    uint64_t saved[256];
    const uint64_t function = numbers[0];
    memcpy(saved, cpu, sizeof cpu);
    set_registers();
    call(function);
    if (kind != 'x') fail("returns early from a function", function, 0);
    memcpy(cpu, saved, sizeof cpu);
    advance();
  }
}

void kernel(uint64_t address) {
  if (kind != 'k' || numbers[0] != address) fail("calls another function of the kernel", address, 0);
  advance();
  call_entry_points();
  if (kind != 'b') fail("is given no return from the kernel", address, 0);
  set_registers();
}

uint64_t unexplored(uint64_t address) { fail("comes to code that was not recovered", address, 0); }

int main(int count, char** names) {
  for (int i = 1; i < count; ++i) {
    if (!(file = fopen(name = names[i], "r"))) return perror(name), 2;
    loads = line_number = 0;
    for (advance(); kind == 'd'; advance()) page_of(numbers[0])->is_device = 1;
    call_entry_points();
    if (kind != 0) fail("has ended early", 0, 0);
    fclose(file);
    for (struct Page* next = NULL; pages; pages = next) next = pages->next, free(pages);
  }
  printf("paths: %d, accesses: %lu, all as the binary made them\n", count - 1, accesses);
  return 0;
}
