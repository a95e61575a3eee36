#pragma once

#include "cpu/machine.h"

#include <set>

namespace clew {

/// Ends a path that goes round a loop which changes nothing. If the loop polls a device, the path that left
/// it at once stands for those that wait. Subscribe it to the machines that use `hooks`.
class IdleLoops final : public Observer {
public:
  explicit IdleLoops(HookTable& hooks) : hooks_(hooks) {}

  void on_new_code(Machine& machine, Arrival arrival) override;

private:
  HookTable& hooks_;
  std::mutex mutex_;
  std::set<uint64_t> hooked_;
};

} // namespace clew
