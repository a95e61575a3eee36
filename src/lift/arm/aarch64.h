#pragma once

#include "arch/aarch64.h"
#include "lift/arm/flags.h"
#include "lift/encoding.h"

namespace clew::lift::arm {

/// Register 31 reads as zero.
inline ir::Expr get_general(Guest& guest, unsigned number, unsigned width = 64) {
  return number == 31 ? guest.builder.constant(0, width)
                      : guest.builder.get(aarch64_slot::x(number)).low(width);
}

inline void put_general(Guest& guest, unsigned number, ir::Expr value) {
  if (number != 31) guest.builder.put(aarch64_slot::x(number), value.zero_extend(64));
}

/// The floating-point instructions whose NaNs or rounding VEX only approximates. False for any other.
bool lift_aarch64_float(Guest& guest, Encoding in);

} // namespace clew::lift::arm
