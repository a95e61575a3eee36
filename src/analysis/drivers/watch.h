#pragma once

#include "analysis/drivers/c_writer.h"
#include "analysis/drivers/memory_checks.h"
#include "cpu/monitor.h"

namespace clew::drivers {

/// What a search has seen of the unit's code, for recovering it.
struct SeenCode {
  BlockSet blocks;
  std::unordered_set<uint64_t> recorded; ///< the blocks that some recording runs
};

/// Sees every step of the unit's own code, and none of the kernel's.
std::unique_ptr<Monitor> make_watch(Bench& bench, Hardware& hardware, MemoryChecks& checks, SeenCode& seen);

} // namespace clew::drivers
