#include "search/watchdog.h"

#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <malloc.h>
#include <mimalloc.h>
#include <unistd.h>

// Null unless the program has that allocator.
#pragma weak mi_collect
#pragma weak mi_option_set

namespace clew {
namespace {

/// The least limit of this process's control group and of those above it.
uint64_t cgroup_limit() {
  uint64_t least = ~uint64_t{0};
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find('/') + 1);; group = group.parent_path()) {
      if (uint64_t limit = 0;
          std::ifstream(root / group / (is_unified ? "memory.max" : "memory.limit_in_bytes")) >> limit)
        least = std::min(least, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

} // namespace

uint64_t resident_bytes() {
  uint64_t total_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

uint64_t default_memory_limit() {
  static const uint64_t limit =
      std::min<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), cgroup_limit()) / 2;
  return limit;
}

void release_free_memory() {
  if (&mi_collect == nullptr) return void(malloc_trim(0));
    // From now on nothing is held back for reuse, which collecting alone would not release.
#if MI_MALLOC_VERSION < 210
  mi_option_set(mi_option_decommit_delay, 0);
#else
  mi_option_set(mi_option_purge_delay, 0);
#endif
  mi_collect(true);
}

Watchdog::Watchdog(const Limits& limits, StopFlag& stop, double earlier_seconds)
    : earlier_seconds_(earlier_seconds), time_limit_(limits.seconds),
      memory_limit_(limits.memory ? *limits.memory : default_memory_limit()), stop_(stop),
      thread_([this](const std::stop_token& done) { watch(done); }) {}

void Watchdog::on_tick(std::function<void()> tick) {
  const std::lock_guard lock(mutex_);
  tick_ = std::move(tick);
}

void Watchdog::check_memory() const {
  const uint64_t used = used_ = resident_bytes();
  if (used >= memory_limit_ / 20 * 19) stop_.raise(StopCause::Memory);
  // Workers may be unable to free any, so only further growth calls for another warning.
  const uint64_t due = next_warning_, further = std::max(used + memory_limit_ / 25, first_warning());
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
