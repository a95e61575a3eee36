#pragma once

#include <atomic>
#include <cstdint>

namespace clew {

enum class StopCause : uint8_t { None, Finished, Timeout, Interrupt, Memory };

/// Asks long work to end. Anything that can run for more than a few milliseconds polls it.
class StopFlag {
public:
  /// The first cause stands. Safe in a signal handler.
  void raise(StopCause cause) {
    StopCause expected = StopCause::None;
    cause_.compare_exchange_strong(expected, cause);
  }
  StopCause cause() const { return cause_.load(std::memory_order_relaxed); }
  bool raised() const { return cause() != StopCause::None; }

private:
  std::atomic<StopCause> cause_{StopCause::None};
};

} // namespace clew
