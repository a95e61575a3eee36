// The slots of 32-bit and 64-bit PowerPC.
#pragma once

#include "ir/slots.h"

namespace clew::powerpc_slot {

enum : Slot {
  r0,
  lr = r0 + 32,
  ctr,
  cr0, ///< the condition register, a slot for each bit, most significant first
  xer_so = cr0 + 32,
  xer_ov,
  xer_ca,
  xer_count,
  fpscr_mode,   ///< the low byte of FPSCR
  fpscr_status, ///< its other bits
  vrsave,
  vscr,
  reservation,
  vectors
};
constexpr Slot r(unsigned number) { return r0 + number; }
constexpr Slot cr(unsigned bit) { return cr0 + bit; }
/// Of the 64 VSX registers. Part 0 is the less significant half.
constexpr Slot vector(unsigned number, unsigned part) { return vectors + 2 * number + part; }
constexpr Slot f(unsigned number) { return vector(number, 1); }
/// What `dcbz` clears, for AT_DCACHEBSIZE.
constexpr unsigned cache_line(unsigned word_bits) { return word_bits == 64 ? 128 : 32; }

} // namespace clew::powerpc_slot
