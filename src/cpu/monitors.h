#pragma once

#include "cpu/monitor.h"

namespace clew {

/// One monitor that tells each of several, in order, until one ends the path.
std::unique_ptr<Monitor> joined(Machine& machine, std::vector<std::unique_ptr<Monitor>> monitors);

} // namespace clew
