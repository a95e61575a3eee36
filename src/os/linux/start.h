#pragma once

#include "cpu/machine.h"
#include "os/linux/system.h"

namespace clew {

/// Does to the machine's empty state what `execve` would: maps the program and its interpreter, builds
/// the stack and opens the standard streams.
void start_process(Machine& machine, const System& system, const Launch& launch);

/// Jumps to the function that a pointer of `program` stands for. On 64-bit PowerPC that may be a descriptor,
/// whose addresses lack `bias` until the program is relocated.
void enter_function(Machine& machine, const Image& program, uint64_t pointer, uint64_t bias);

} // namespace clew
