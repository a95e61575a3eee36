#pragma once

#include "cpu/machine.h"

namespace clew {

/// The bytes of arguments that the function at the pc takes off the stack itself, as its code shows. Only
/// 32-bit x86 has such functions: those of Windows, methods, and those that return a structure.
uint64_t popped_by_code(Machine& machine);

} // namespace clew
