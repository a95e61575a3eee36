/* What `clew cc` links into a harness, as C or as C++. In a native run it takes the inputs from the file that
   KTEST_FILE names. Clew hooks the functions that it must, and neither checks nor covers any whose name
   starts with klee_. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "klee/klee.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A call of such a function must stay one, with all its arguments and effects. */
#define HOOKED __attribute__((weak, noinline))

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((noreturn)) void klee_give_up(const char* what, const char* name) {
  fprintf(stderr, "clew runtime: %s%s\n", what, name);
  exit(2);
}

/* In a block of just that size. */
unsigned char* klee_read_all(FILE* file, const char* name, size_t* size) {
  unsigned char *bytes = NULL, part[4096];
  size_t count = 0;
  if (!file) klee_give_up("cannot open ", name);
  for (*size = 0; (count = fread(part, 1, sizeof part, file)) != 0; *size += count) {
    unsigned char* longer = (unsigned char*)realloc(bytes, *size + count);
    if (!longer) klee_give_up("there is no memory for ", name);
    bytes = longer;
    memcpy(bytes + *size, part, count);
  }
  if (ferror(file)) klee_give_up("cannot read ", name);
  fclose(file);
  return bytes ? bytes : (unsigned char*)malloc(0);
}

static struct {
  const char* path;
  unsigned char* bytes;
  size_t size, next, objects, first_object;
} test;

unsigned char* klee_take(size_t size) {
  if (size > test.size - test.next) klee_give_up("this .ktest file is damaged: ", test.path);
  test.next += size;
  return test.bytes + test.next - size;
}

size_t klee_take_number(void) {
  const unsigned char* bytes = klee_take(4);
  return (size_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

void klee_open_test(void) {
  size_t version = 0, left = 0;
  test.path = getenv("KTEST_FILE");
  if (!test.path) klee_give_up("set KTEST_FILE to the test that is to be replayed", "");
  test.bytes = klee_read_all(fopen(test.path, "rb"), test.path, &test.size);
  if (memcmp(klee_take(5), "KTEST", 5) != 0 && memcmp(test.bytes, "BOUT\n", 5) != 0)
    klee_give_up("this is not a .ktest file: ", test.path);
  version = klee_take_number();
  for (left = klee_take_number(); left > 0; --left) klee_take(klee_take_number());
  if (version >= 2) klee_take(8);
  test.objects = klee_take_number();
  test.first_object = test.next;
}

/* It takes the first object of that name, and then spoils the name. A test that was made before its path
   ended lacks the later objects, which are zeros. */
HOOKED void klee_make_symbolic(void* address, size_t size, const char* name) {
  size_t left = 0;
  if (!test.path) klee_open_test();
  if (!name || !*name) name = "unnamed";
  test.next = test.first_object;
  for (left = test.objects; left > 0; --left) {
    const size_t name_size = klee_take_number();
    unsigned char* own_name = klee_take(name_size);
    const size_t own_size = klee_take_number();
    const unsigned char* bytes = klee_take(own_size);
    if (name_size != strlen(name) || memcmp(own_name, name, name_size) != 0) continue;
    if (own_size != size) klee_give_up("the test has another size for the object ", name);
    own_name[0] = 0;
    memcpy(address, bytes, size);
    return;
  }
  memset(address, 0, size);
}

HOOKED void klee_assume(uintptr_t condition) {
  if (!condition) klee_give_up("the test does not meet a klee_assume", "");
}

int klee_int(const char* name) {
  int value = 0;
  klee_make_symbolic(&value, sizeof value, name);
  return value;
}

int klee_range(int begin, int end, const char* name) {
  int value = begin;
  if (begin >= end) klee_report_error(__FILE__, __LINE__, "klee_range is given an empty range", "user");
  if (begin + 1 != end) value = klee_int(name);
  klee_assume((value >= begin) & (value < end));
  return value;
}

uintptr_t klee_choose(uintptr_t count) {
  uintptr_t value = 0;
  klee_make_symbolic(&value, sizeof value, "klee_choose");
  klee_assume(value < count);
  return value;
}

HOOKED void klee_prefer_cex(void* object, uintptr_t condition) { (void)object, (void)condition; }
void klee_posix_prefer_cex(void* object, uintptr_t condition) { klee_prefer_cex(object, condition); }

HOOKED long klee_get_valuel(long value) { return value; }
int32_t klee_get_value_i32(int32_t value) { return (int32_t)klee_get_valuel(value); }

int64_t klee_get_value_i64(int64_t value) {
  const uint64_t high = (uint32_t)klee_get_value_i32((int32_t)(value >> 32));
  return (int64_t)(high << 32 | (uint32_t)klee_get_value_i32((int32_t)value));
}

__extension__ long long klee_get_valuell(long long value) { return klee_get_value_i64(value); }

float klee_get_valuef(float value) {
  int32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  bits = klee_get_value_i32(bits);
  memcpy(&value, &bits, sizeof bits);
  return value;
}

double klee_get_valued(double value) {
  int64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  bits = klee_get_value_i64(bits);
  memcpy(&value, &bits, sizeof bits);
  return value;
}

HOOKED void klee_silent_exit(int status) { exit(status); }
HOOKED void klee_abort(void) { abort(); }

HOOKED void klee_report_error(const char* file, int line, const char* message, const char* suffix) {
  fprintf(stderr, "%s:%d: %s (%s)\n", file, line, message, suffix);
  abort();
}

HOOKED void klee_assert_fail(const char* text, const char* file, unsigned line, const char* function) {
  fprintf(stderr, "%s:%u: %s: the assertion `%s` fails\n", file, line, function, text);
  abort();
}

HOOKED unsigned klee_is_symbolic(uintptr_t value) { return (void)value, 0; }
HOOKED unsigned klee_is_replay(void) { return 1; }
HOOKED void klee_check_memory_access(const void* address, size_t size) { (void)address, (void)size; }

HOOKED size_t klee_get_obj_size(void* pointer) {
  (void)pointer;
  klee_give_up("klee_get_obj_size has no answer in a native run", "");
}

int klee_get_errno(void) { return errno; }

void klee_define_fixed_object(void* address, size_t size) {
  const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
  char* at = (char*)address - (uintptr_t)address % page;
  for (; at < (char*)address + size; at += page)
    if (mmap(at, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) !=
            at &&
        errno != EEXIST)
      klee_give_up("klee_define_fixed_object cannot map its address", "");
}

void klee_warning(const char* message) {
  if (klee_is_replay()) fprintf(stderr, "warning: %s\n", message);
}

void klee_warning_once(const char* message) {
  static const char* last;
  if (message != last) klee_warning(last = message);
}

void klee_print_range(const char* name, int value) {
  if (klee_is_replay()) fprintf(stderr, "%s: %d\n", name, value);
}

/* Nothing tells the types of the other arguments. */
void klee_print_expr(const char* message, ...) {
  if (klee_is_replay()) fprintf(stderr, "%s\n", message);
}

void klee_stack_trace(void) {}
void klee_mark_global(void* object) { (void)object; }
void klee_set_forking(unsigned enable) { (void)enable; }
void klee_open_merge(void) {}
void klee_close_merge(void) {}

__attribute__((weak)) int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int* count, char*** arguments);

/* Gives a fuzz target each file that is named, or else standard input. */
int klee_fuzz_main(int count, char** arguments) {
  int next = 0;
  if (!LLVMFuzzerTestOneInput) klee_give_up("the program has neither main nor LLVMFuzzerTestOneInput", "");
  if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&count, &arguments);
  for (next = count > 1; next < count; ++next) {
    size_t size = 0;
    unsigned char* data = next == 0 ? klee_read_all(stdin, "standard input", &size)
                                    : klee_read_all(fopen(arguments[next], "rb"), arguments[next], &size);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
  }
  return 0;
}

__asm__(".weak main\n.set main, klee_fuzz_main");

#ifdef __cplusplus
}
#endif
