// The slots of s390x.
#pragma once

#include "ir/slots.h"

namespace clew::s390x_slot {

enum : Slot {
  // The first four keep the condition code. While `cc_op` is 0, `cc_dep1` holds it.
  cc_op,
  cc_dep1,
  cc_dep2,
  cc_ndep,
  r0,
  access = r0 + 16, ///< the access registers in pairs, the even one above; the first is the thread pointer
  fpc = access + 8,
  progress,    ///< how far an instruction has come that works in steps; 0 between instructions
  step,        ///< which step of that comes next, and what an `execute` has fetched; 0 between instructions
  call_number, ///< of the last `svc`
  vectors
};
constexpr Slot r(unsigned number) { return r0 + number; }
/// Part 0 is the less significant half.
constexpr Slot vector(unsigned number, unsigned part) { return vectors + 2 * number + part; }
/// A `float` lies in the upper half of it.
constexpr Slot f(unsigned number) { return vector(number, 1); }

} // namespace clew::s390x_slot
