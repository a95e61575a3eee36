#pragma once

#include "base/process_memory.h"
#include "base/stop.h"
#include "search/limits.h"

#include <chrono>
#include <functional>
#include <mutex>
#include <thread>

namespace clew {

/// Raises the stop flag when time or memory runs out, from a thread of its own.
class Watchdog {
public:
  /// Earlier runs count in `seconds`, but not against the limit.
  Watchdog(const Limits& limits, StopFlag& stop, double earlier_seconds = 0);

  double seconds() const {
    return earlier_seconds_ +
           std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  uint64_t memory_limit() const { return cap_.bytes(); }
  /// As of a few milliseconds ago.
  uint64_t memory_used() const { return used_.load(std::memory_order_relaxed); }
  /// Goes up whenever memory is nearly used up, so that workers can free some.
  uint32_t memory_warnings() const { return warnings_.load(std::memory_order_relaxed); }
  /// For a thread that takes memory fast, and must not count on the watchdog getting its turn.
  void check_memory_if_near() const;
  /// Has `tick` called a few times a second; null ends that.
  void on_tick(std::function<void()> tick);

private:
  void watch(const std::stop_token& done);
  uint64_t first_warning() const { return memory_limit() / 10 * 7; }
  void check_memory() const;

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double earlier_seconds_;
  std::optional<double> time_limit_;
  MemoryCap cap_;
  StopFlag& stop_;
  mutable std::atomic<uint32_t> warnings_{0};
  mutable std::atomic<uint64_t> used_{0}, next_warning_{first_warning()};
  std::mutex mutex_;
  std::function<void()> tick_;
  std::jthread thread_;
};

} // namespace clew
