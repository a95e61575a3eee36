// The slots of 32-bit ARM, in ARM and in Thumb code.
#pragma once

#include "ir/slots.h"

namespace clew::arm_slot {

enum : Slot {
  // The first four keep the flags. While `cc_op` is 0, `cc_dep1` holds NZCV in bits 31 to 28.
  cc_op,
  cc_dep1,
  cc_dep2,
  cc_ndep,
  r0,
  sp = r0 + 13,
  lr,
  it_state,         ///< a byte for each instruction left in an IT block, as VEX has it; 0 outside one
  saturated,        ///< the Q flag, set if not 0
  greater_or_equal, ///< the four GE flags, each set if not 0
  fpscr_mode = greater_or_equal + 4, ///< the bits of FPSCR that steer arithmetic
  fpscr_status,                      ///< its other bits
  tpidruro,
  reservation,
  // Only a Cortex-M has these.
  primask,
  basepri,
  faultmask,
  control,
  other_sp, ///< the main or process stack pointer, whichever `sp` is not
  traps,    ///< a set of `Trap`
  d0
};
enum Trap : uint8_t {
  misaligned_multiple = 1, ///< transfers of several words or of floats, and exclusive ones
  misaligned_single = 2,
  zero_divisor = 4
};
constexpr Slot r(unsigned number) { return r0 + number; }
constexpr Slot d(unsigned number) { return d0 + number; }
inline constexpr uint32_t fpscr_mode_bits = 0x07f70000;

} // namespace clew::arm_slot
