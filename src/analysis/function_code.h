// What the code of the function at the pc shows, without running it.
#pragma once

#include "cpu/machine.h"

namespace clew {

/// The bytes of arguments that it takes off the stack itself. Only 32-bit x86 has such functions: those of
/// Windows, methods, and those that return a structure.
uint64_t popped_by_code(Machine& machine);

struct Clobbers {
  SlotSet seen;
  bool are_all_seen = true;

  bool may_include(Slot slot) const { return !are_all_seen || seen.contains(slot); }
};

/// The registers that it and its callees write. A compiler that sees those keeps values in the others.
Clobbers clobbered_by_code(Machine& machine);

} // namespace clew
