#pragma once

#include "analysis/invert/trace.h"

namespace clew {

/// Traces of short contents for the boundary's buffer, which between them leave its reader by every way that
/// was found, with several sizes of output. The user's sample comes first.
std::vector<Trace> trace_samples(Workbench& bench, const Boundary& from, std::span<const uint64_t> entries);

} // namespace clew
