// Floating-point exception flags never rise in the engine, so a program that looks at them has a gap.
#pragma once

#include "cpu/machine.h"
#include "os/linux/modules.h"

namespace clew::libc {

void report_float_flags(Machine& machine);

/// Reports that wherever the module's code below `end` reads the flags itself, as an intrinsic does.
void watch_float_flags(HookTable& hooks, const Module& module, uint64_t end);

} // namespace clew::libc
