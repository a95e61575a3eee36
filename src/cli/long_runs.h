// --checkpoint, --resume, --cluster and `clew batch`.
#pragma once

#include "cli/commands.h"

namespace clew {

/// As `perform`, for an invocation with any of the three.
Report perform_long_run(Invocation invocation, StopFlag& stop);

Report perform_batch(const Invocation& invocation, const StopFlag& stop);

/// What `clew worker` does for a cluster, whose socket is its standard input. Returns the exit status.
int work_for_cluster();

} // namespace clew
