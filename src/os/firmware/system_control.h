// The registers of a Cortex-M that change what its core does.
#pragma once

#include "cpu/machine.h"
#include "os/firmware/cortex_m.h"

namespace clew::cortex_m {

void reset_traps(Machine& machine, Profile profile);
/// A core of unknown profile traps on its path's first misaligned access. This reports the doubt, and returns
/// whether the access is to be tried again as a mainline core would make it.
bool retries_misaligned(Machine& machine, Profile profile);

/// `drawn`, but for the bits at `address` whose values are known.
Value read_control(Machine& machine, uint64_t address, Value drawn);
/// May fork. Throws `MemoryFault` if the instruction must start again, in a block lifted for other traps.
void write_control(Machine& machine, Profile profile, uint64_t address, Value value);
/// Whether it is such a fault.
bool is_restart(MemoryFault fault);

} // namespace clew::cortex_m
