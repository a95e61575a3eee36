#pragma once

#include "analysis/vm/linux/kernel.h"
#include "os/machine/pc.h"

namespace clew::vm {

/// Reports a gap when a program of the guest comes to depend on what differs between real runs: random bytes,
/// the time, or the schedule of its threads.
class ChanceWatch final : public pc::Extension {
public:
  explicit ChanceWatch(const LinuxKernel& kernel) : kernel_(kernel) {}

  void add_hooks(HookTable& hooks) const;
  void on_time_stamp(Machine& machine) override;

private:
  const LinuxKernel& kernel_;
};

} // namespace clew::vm
