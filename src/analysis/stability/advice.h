#pragma once

#include "analysis/stability/shadow.h"

namespace clew::tracing {

/// Sets what the user should change, and the fix with which that can be tried.
void advise(Cause& cause, const Origin& origin, const Fixes& applied);

Fixes joined(Fixes fixes, const Fixes& more);

} // namespace clew::tracing
