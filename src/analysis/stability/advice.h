#pragma once

#include "analysis/stability/shadow.h"

namespace clew::tracing {

/// Sets what the user should change, and the fix with which that can be tried. `reset` is the origin's.
void advise(Cause& cause, const std::string& reset, const Fixes& applied);

Fixes joined(Fixes fixes, const Fixes& more);

} // namespace clew::tracing
