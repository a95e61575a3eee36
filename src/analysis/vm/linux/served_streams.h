#pragma once

#include "analysis/vm/linux/kernel.h"
#include "os/machine/pc.h"

namespace clew::vm {

/// Gives summaries of the C library the standard streams that they have in user mode. Symbolic standard input
/// is then made as it is read, and the guest's own file stays empty. Only `read` and stdio see it, so such a
/// search finds answers, and proves nothing.
class ServedStreams final : public pc::Extension {
public:
  explicit ServedStreams(const LinuxKernel& kernel) : kernel_(kernel) {}

  /// For a search that is to have them, before the door's hook. False if too little is known of the kernel.
  bool add_hooks(HookTable& hooks) const;
  static bool are_served(const State& state);
  /// Leaves summaries the descriptors that the running process has not redirected.
  void update(State& state) const;

  bool serve_system_call(Machine& machine) override;

private:
  uint64_t file_of(const State& state, uint32_t descriptor) const;

  const LinuxKernel& kernel_;
};

} // namespace clew::vm
