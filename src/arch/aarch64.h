// The slots of AArch64.
#pragma once

#include "ir/slots.h"

namespace clew::aarch64_slot {

// The first four keep the flags. While `cc_op` is 0, `cc_dep1` holds NZCV in bits 31 to 28.
enum : Slot { cc_op, cc_dep1, cc_dep2, cc_ndep, x0, sp = x0 + 31, tpidr, fpcr, fpsr, reservation, vectors };
constexpr Slot x(unsigned number) { return x0 + number; }
/// Part 0 is the low half.
constexpr Slot vector(unsigned number, unsigned part) { return vectors + 2 * number + part; }

} // namespace clew::aarch64_slot
