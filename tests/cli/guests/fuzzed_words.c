// A libFuzzer harness whose second letter decides whether it keeps state.
#include <stdint.h>
#include <stdlib.h>

volatile int sink;
int is_ready;
unsigned serial;

int LLVMFuzzerInitialize(int* count, char*** words) {
  is_ready = *count == 1 && (*words)[0];
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (!is_ready) abort();
  if (size > 0 && data[0] == 'a') sink = 1;
  if (size > 1 && data[1] == 's' && ++serial % 2) sink = 2;
  if (size > 2 && data[2] == '!') abort();
  return 0;
}

int main(void) { return 1; }
