#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

namespace clew {

class Machine;

/// Runs before the instruction at its address. If it moves the pc or ends the path, the instruction
/// does not run. After a fork it may run again for the same visit.
struct Hook {
  uint64_t address;
  std::function<void(Machine&)> run;
  /// A goal runs before other hooks, and a jump that can go almost anywhere tries it first.
  bool is_goal = false;
};

/// The hooks that all workers of a search share. They are only ever added.
class HookTable {
public:
  void add(Hook hook) {
    const std::lock_guard lock(mutex_);
    hooks_.push_back(std::move(hook));
    size_.store(hooks_.size(), std::memory_order_release);
  }
  size_t size() const { return size_.load(std::memory_order_acquire); }
  const Hook& at(size_t index) const {
    const std::lock_guard lock(mutex_);
    return hooks_[index];
  }

  /// Runs after each instruction, hook or system call that changes watched memory, and must empty the watch's
  /// changes. Set it before any machine runs.
  std::function<void(Machine&)> on_watched_change;

private:
  mutable std::mutex mutex_;
  std::deque<Hook> hooks_;
  std::atomic<size_t> size_{0};
};

} // namespace clew
