#pragma once

#include "cpu/hooks.h"
#include "os/linux/modules.h"

namespace clew::libc {

/// Lets Go's `fmt.Scan` take a digit without a fork for each of its values. Does nothing to other programs.
void hook_go_scanning(HookTable& hooks, const Module& program);

} // namespace clew::libc
