#include "search/watchdog.h"

#include <condition_variable>
#include <fstream>
#include <unistd.h>

namespace clew {

uint64_t resident_bytes() {
  uint64_t total_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

uint64_t default_memory_limit() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2; }

Watchdog::Watchdog(const Limits& limits, StopFlag& stop)
    : time_limit_(limits.seconds), memory_limit_(limits.memory.value_or(default_memory_limit())), stop_(stop),
      thread_([this](const std::stop_token& done) { watch(done); }) {}

void Watchdog::on_tick(std::function<void()> tick) {
  const std::lock_guard lock(mutex_);
  tick_ = std::move(tick);
}

void Watchdog::watch(const std::stop_token& done) {
  constexpr double tick_seconds = 0.2;
  double next_tick = 2 * tick_seconds;
  uint64_t next_warning = memory_limit_ / 4 * 3;
  std::unique_lock lock(mutex_);
  std::condition_variable_any never;
  while (!never.wait_for(lock, done, std::chrono::milliseconds(5), [&] { return done.stop_requested(); })) {
    const double now = seconds();
    const uint64_t used = resident_bytes();
    if (time_limit_ && now >= *time_limit_) stop_.raise(StopCause::Timeout);
    if (used >= memory_limit_ / 20 * 19) stop_.raise(StopCause::Memory);
    // What workers free stays with the process, so only further growth calls for another warning.
    if (used >= next_warning) {
      ++warnings_;
      next_warning = used + memory_limit_ / 25;
    }
    if (tick_ && now >= next_tick) {
      tick_();
      next_tick = now + tick_seconds;
    }
  }
}

} // namespace clew
