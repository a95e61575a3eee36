#pragma once

#include "analysis/invert/stages.h"

namespace clew {

/// Contents for the last buffer with which the program goes on to a goal.
std::optional<std::string> find_target(Workbench& bench, const Boundary& last, uint64_t patience);

} // namespace clew
