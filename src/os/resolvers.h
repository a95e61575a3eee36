#pragma once

#include "cpu/machine.h"

#include <set>

namespace clew {

/// Learns which function an IFUNC stands for, by watching its resolver return. A table of hooks has one of
/// these.
class ResolverWatch {
public:
  using Listener = std::function<void(Machine&, uint64_t function)>;

  explicit ResolverWatch(HookTable& hooks) : hooks_(hooks) {}
  void watch(uint64_t resolver, Listener listener);

private:
  void on_return(Machine& machine);

  HookTable& hooks_;
  std::mutex mutex_;
  std::deque<Listener> listeners_;
  std::set<uint64_t> return_addresses_;
};

} // namespace clew
