// Gives KLEE its input without the cost of its POSIX runtime.
#include <stddef.h>
#include <sys/types.h>

void klee_make_symbolic(void* address, size_t size, const char* name);

ssize_t read(int file, void* into, size_t size) {
  klee_make_symbolic(into, size, "input");
  return (ssize_t)size;
}
