#pragma once

#include "analysis/options.h"
#include "analysis/place_watch.h"
#include "os/input/input_list.h"

namespace clew {

/// Returns at once from the function, at whose start it must run. Both arguments outlive it.
PlaceWatch::Action skipping(const Platform& platform, const SkippedFunction& function, InputId id);

} // namespace clew
