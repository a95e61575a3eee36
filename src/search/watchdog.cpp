#include "search/watchdog.h"

#include <condition_variable>

namespace clew {

Watchdog::Watchdog(const Limits& limits, StopFlag& stop, double earlier_seconds)
    : earlier_seconds_(earlier_seconds), time_limit_(limits.seconds),
      cap_(limits.memory ? *limits.memory : default_memory_limit()), stop_(stop),
      thread_([this](const std::stop_token& done) { watch(done); }) {}

void Watchdog::on_tick(std::function<void()> tick) {
  const std::lock_guard lock(mutex_);
  tick_ = std::move(tick);
}

void Watchdog::check_memory() const {
  const uint64_t used = used_ = resident_bytes();
  if (used >= memory_limit() / 20 * 19) stop_.raise(StopCause::Memory);
  // Workers may be unable to free any, so only further growth calls for another warning.
  const uint64_t due = next_warning_, further = std::max(used + memory_limit() / 25, first_warning());
  if (used >= due) ++warnings_;
  if (used >= due || further < due) next_warning_ = further;
}

void Watchdog::check_memory_if_near() const {
  constexpr uint64_t near = 256 << 20;
  constexpr auto pause = std::chrono::microseconds(500);
  thread_local std::chrono::steady_clock::time_point next;
  if (memory_used() + near <= first_warning() || std::chrono::steady_clock::now() < next) return;
  check_memory();
  next = std::chrono::steady_clock::now() + pause;
}

void Watchdog::watch(const std::stop_token& done) {
  constexpr double tick_seconds = 0.2;
  double next_tick = 2 * tick_seconds;
  std::unique_lock lock(mutex_);
  std::condition_variable_any never;
  while (!never.wait_for(lock, done, std::chrono::milliseconds(5), [&] { return done.stop_requested(); })) {
    const double now = seconds() - earlier_seconds_;
    if (time_limit_ && now >= *time_limit_) stop_.raise(StopCause::Timeout);
    check_memory();
    if (tick_ && now >= next_tick) {
      tick_();
      next_tick = now + tick_seconds;
    }
  }
}

} // namespace clew
