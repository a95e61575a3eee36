#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

namespace clew {

/// In nanoseconds since the guest started.
struct Timer {
  std::optional<uint64_t> due;
  uint64_t interval = 0;

  /// How often it has come due by `now`. It then waits for the next time, if it repeats.
  uint64_t expire(uint64_t now) {
    if (!due || *due > now) return 0;
    const uint64_t count = interval == 0 ? 1 : 1 + (now - *due) / interval;
    due = interval == 0 ? std::nullopt : std::optional(*due + count * interval);
    return count;
  }
  auto fields() { return std::tie(due, interval); }
};

} // namespace clew
