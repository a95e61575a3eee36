// What the tests and the oracle exchange. The layout is the same in 32-bit and in 64-bit code.
#pragma once

#include <stdint.h>

enum {
  /// The memory that snippets work on ends with this page. Both neighbours of the page are unmapped.
  data_page = 0x20000000,
  data_words = 80,
  data_start = data_page + 4096 - 8 * data_words,
};

/// The bits of `Snippet::traits`, which snippets.S sets.
enum {
  uses_floats = 1,      ///< its operands are floating-point numbers
  uses_x87 = 2,         ///< it needs a random register stack
  is_extension = 4,     ///< CPUID does not advertise it, so the host may lack it
  sets_x87_codes = 8,   ///< C0, C2 and C3 are defined afterwards
  sets_x87_sign = 16,   ///< and so is C1, as something other than the direction of rounding
  may_be_declined = 32, ///< the engine need not run it
};

enum { no_count = 256, count_in_cl = 257 };

struct Snippet {
  uint32_t address;
  uint32_t size; ///< with the int3 that ends it
  uint32_t traits;
  uint32_t undefined_flags;
  uint32_t count; ///< of a shift or rotation, which decides which of those flags are defined after all
  uint32_t width; ///< of what is shifted
  char group[24];
  char text[464];
};

/// The start of what fxsave writes.
struct FloatState {
  uint16_t x87_control;
  uint16_t x87_status;
  uint16_t x87_used;
  uint16_t last_operation[9];
  uint32_t sse_control;
  uint32_t sse_control_mask;
  uint64_t stack[8][2];
  uint64_t vectors[16][2];
};

/// The machine before a snippet or after it.
struct Context {
  uint64_t general[16];
  uint64_t flags;
  uint64_t pc;
  uint64_t signal; ///< that ended the snippet
  uint64_t fault_address;
  uint64_t upper_vectors[16][2];
  struct FloatState floats;
  uint64_t data[data_words];
};
