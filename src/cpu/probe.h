#pragma once

#include "cpu/machine.h"

namespace clew {

/// Flags are kept as the operation that last set them, and only the lifter knows how to work them out. So
/// this lifts `probe`, and returns what it would put in `result`. Other slots count as at their start. May
/// fork.
Value run_probe(Machine& machine, uint32_t probe, Slot result);

} // namespace clew
