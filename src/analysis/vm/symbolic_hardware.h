// The devices that were added to a snapshot, as hardware that may answer anything. Each answer and each time
// of an interrupt is a mark of the guest, so it is saved, replayed and explained as any other.
#pragma once

#include "analysis/vm/linux/kernel.h"
#include "os/machine/pc.h"

namespace clew::vm {

class SymbolicHardware final : public pc::Extension {
public:
  std::optional<Value> read(Machine& machine, pc::Space space, uint64_t address, unsigned size) override;
  bool write(Machine& machine, pc::Space space, uint64_t address, Value value) override;
  void on_idle(Machine& machine) override;
};

/// Learns from Linux which memory the devices write to.
void add_dma_hooks(const LinuxKernel& kernel, HookTable& hooks);
/// What a verdict rests on, and what a search leaves out.
void report_symbolic_hardware(Machine& machine, bool is_search);

} // namespace clew::vm
