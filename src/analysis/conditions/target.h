// Memory that is to hold given bytes.
#pragma once

#include "cpu/machine.h"

namespace clew {

/// The condition that the watched memory holds `wanted`.
Value holds_target(Machine& machine, std::string_view wanted);

/// Limits the path to where the changes of `watch` have stored what is wanted there, and reports that as a
/// gap.
void prune_for_target(Machine& machine, const MemoryWatch& watch, std::string_view wanted);

} // namespace clew
