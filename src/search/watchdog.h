#pragma once

#include "base/stop.h"
#include "search/limits.h"

#include <chrono>
#include <functional>
#include <mutex>
#include <thread>

namespace clew {

/// Of this process.
uint64_t resident_bytes();
uint64_t default_memory_limit();

/// Raises the stop flag when time or memory runs out, from a thread of its own.
class Watchdog {
public:
  Watchdog(const Limits& limits, StopFlag& stop);

  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  uint64_t memory_limit() const { return memory_limit_; }
  /// Goes up whenever memory is nearly used up, so that workers can free some.
  uint32_t memory_warnings() const { return warnings_.load(std::memory_order_relaxed); }
  /// Has `tick` called a few times a second; null ends that.
  void on_tick(std::function<void()> tick);

private:
  void watch(const std::stop_token& done);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<double> time_limit_;
  uint64_t memory_limit_;
  StopFlag& stop_;
  std::atomic<uint32_t> warnings_{0};
  std::mutex mutex_;
  std::function<void()> tick_;
  std::jthread thread_;
};

} // namespace clew
