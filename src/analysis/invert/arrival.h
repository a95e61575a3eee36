#pragma once

#include "analysis/invert/boundary.h"
#include "os/input/input_list.h"

namespace clew {

/// Where the input, of up to `bound` bytes, first lies in memory. Nothing if it never does as a whole.
std::optional<Boundary> find_arrival(Workbench& bench, InputId id, size_t bound);

} // namespace clew
