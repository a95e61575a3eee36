// The slots of MIPS32 and MIPS64.
#pragma once

#include "ir/slots.h"

namespace clew::mips_slot {

enum : Slot {
  r0,
  v0 = r0 + 2,
  v1,
  a0,
  a3 = a0 + 3,
  t9 = r0 + 25,
  gp = r0 + 28,
  sp,
  fp,
  ra,
  hi,
  lo,
  user_local,
  reservation,
  fcsr,       ///< without the condition codes
  conditions, ///< eight of them
  /// In 32-bit code only the even ones are used: an odd register is the upper half of the one before.
  f0 = conditions + 8
};
constexpr Slot r(unsigned number) { return r0 + number; }
constexpr Slot f(unsigned number) { return f0 + number; }

} // namespace clew::mips_slot
