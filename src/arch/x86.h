// The slots of x86, which has the same ones in 32-bit and in 64-bit code as far as possible.
#pragma once

#include "ir/slots.h"

namespace clew::x86_slot {

// The status flags are kept as the operation that last set them, and its operands.
inline constexpr Slot cc_op = 0; ///< 0 means that `cc_dep1` holds them as eflags does
inline constexpr Slot cc_dep1 = 1;
inline constexpr Slot cc_dep2 = 2;
inline constexpr Slot cc_ndep = 3;

inline constexpr Slot direction = 4; ///< 1, or -1 if the direction flag is set
inline constexpr Slot id_flag = 5;
inline constexpr Slot fs_base = 6;
inline constexpr Slot gs_base = 7;
inline constexpr Slot selectors = 8; ///< es, cs, ss, ds, fs and gs

inline constexpr Slot sse_mode = 14;   ///< the part of mxcsr that is a `float_mode`
inline constexpr Slot sse_status = 15; ///< its exception flags

inline constexpr Slot x87_control = 16;
inline constexpr Slot x87_status = 17; ///< without the top of the stack
inline constexpr Slot x87_top = 18;
inline constexpr Slot x87_used = 19; ///< a bit for each register that is not empty
inline constexpr Slot x87_significands = 20;
inline constexpr Slot x87_exponents = 28; ///< each with its sign

inline constexpr Slot stale_float_flags = 36;

inline constexpr Slot general = 37; ///< in the order of their encoding
enum : Slot { ax = general, cx, dx, bx, sp, bp, si, di, r8, r9, r10, r11 };

constexpr unsigned register_count(unsigned word_bits) { return word_bits / 4; }

/// Only 64-bit code has the upper halves that AVX adds.
constexpr unsigned vector_parts(unsigned word_bits) { return word_bits / 16; }

constexpr Slot vector(unsigned word_bits, unsigned number, unsigned part) {
  return general + register_count(word_bits) + number * vector_parts(word_bits) + part;
}

} // namespace clew::x86_slot

namespace clew {

/// What CPUID's leaf 1 gives in edx: x87, rdtsc, cmpxchg8b, cmov, MMX, fxsave, SSE and SSE2.
inline constexpr uint32_t x86_features = 0x07808111;
inline constexpr uint16_t x87_initial_control = 0x37f;

} // namespace clew
