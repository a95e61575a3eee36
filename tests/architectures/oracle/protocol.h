// What the test and the oracle exchange. Numbers are 64 bits, little-endian.
//
// With an argument, the oracle lists its registers, one name a line. Otherwise it reads trials to the end of
// standard input, and then writes a result for each.
//   trial:  CODE_BYTES of code, the pc, and the registers. The code ends with an illegal instruction of four
//           bytes, which also fills the rest of its page.
//   result: the signal that ended it, the pc, a hash of the data, and the registers
#pragma once

#define ARENA_START 0x20000000
#define ARENA_SIZE 0x10000000
#define CODE_PAGE 0x28000000
#define CODE_START (CODE_PAGE + 0x800)
#define CODE_BYTES 24
#define DATA_START 0x28100000
#define DATA_SIZE 0x2000

static inline unsigned char initial_data(unsigned offset) {
  const unsigned mixed = (offset + 1) * 2654435761U;
  return mixed % 7 == 0 ? 0 : (unsigned char)(mixed >> 19);
}

static inline unsigned long long hash_byte(unsigned long long hash, unsigned offset, unsigned char byte) {
  return (hash * 1000003 + offset) * 257 + byte;
}
