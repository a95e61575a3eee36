// A target for libFuzzer that reads one byte too many of a record with the right checksum.
#include <cstdint>
#include <cstdlib>
#include <cstring>

static bool is_ready;
static volatile uint8_t sink;

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  is_ready = true;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (!is_ready) abort();
  if (size < 9 || memcmp(data, "REC1", 4) != 0) return 0;
  uint32_t stated = 0;
  memcpy(&stated, data + 4, sizeof stated);
  if (stated != data[8] * 2654435761U || data[8] > size - 9) return 0;
  sink = data[9 + data[8]];
  return 0;
}
