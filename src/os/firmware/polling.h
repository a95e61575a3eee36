// Notices when firmware waits for a device, or starts on another command. That only steers the search, and
// rules no path out.
#pragma once

#include "cpu/machine.h"

namespace clew {

/// `value` holds new variables, which the device at `address` has just given. If the path has asked the same
/// before, the model gets the answer that let it go on then.
void note_device_read(Machine& machine, uint64_t address, Value value);
void note_device_write(Machine& machine);
/// `other` has just parted from `state` over `condition`.
void note_fork(State& state, State& other, Value condition);

} // namespace clew
