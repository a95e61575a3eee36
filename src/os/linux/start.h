#pragma once

#include "cpu/machine.h"
#include "os/linux/system.h"

namespace clew {

/// Does to the machine's empty state what `execve` would: maps the program and its interpreter, builds
/// the stack and opens the standard streams.
void start_process(Machine& machine, const System& system, const Launch& launch);

} // namespace clew
