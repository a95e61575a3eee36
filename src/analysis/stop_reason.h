#pragma once

#include "search/watchdog.h"

#include <fmt/core.h>

namespace clew {

/// Says what raised the flag.
inline std::string describe_stop(const StopFlag& stop, const Limits& limits, const Watchdog& watchdog) {
  if (stop.cause() == StopCause::Timeout)
    return fmt::format("the time limit of {} s ran out", limits.seconds.value_or(0));
  if (stop.cause() == StopCause::Memory)
    return fmt::format("the memory limit of {} MiB was reached", watchdog.memory_limit() >> 20);
  return "it was interrupted";
}

} // namespace clew
