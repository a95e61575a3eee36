// The slots of RISC-V.
#pragma once

#include "ir/slots.h"

namespace clew::riscv_slot {

enum : Slot { x0, ra, sp, gp, tp, a0 = x0 + 10, a7 = a0 + 7, frm = x0 + 32, fflags, reservation, f0 };
constexpr Slot x(unsigned number) { return x0 + number; }
constexpr Slot f(unsigned number) { return f0 + number; }

} // namespace clew::riscv_slot
