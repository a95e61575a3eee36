// The rounding mode, as the C library sees it.
#pragma once

#include "cpu/machine.h"

#include <array>

namespace clew::libc {

/// Where the processor keeps the mode. The constants of <fenv.h> are its bits, in their place.
struct RoundingField {
  Slot slot;
  uint32_t mask;
  std::array<uint32_t, 4> constants; ///< by `float_mode`
};
RoundingField rounding_field(const Arch& arch);

inline bool rounds_to_nearest(Machine& machine) {
  const RoundingField field = rounding_field(machine.arch());
  return (machine.registers().get(field.slot) & field.mask).is(0);
}

} // namespace clew::libc
