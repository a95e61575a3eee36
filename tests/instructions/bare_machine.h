#pragma once

#include "cpu/machine.h"

namespace clew::test {

/// A machine with no operating system under it. Whatever would enter the kernel ends the path as Crashed,
/// with the signal that Linux would send.
class BareMachine : Kernel {
public:
  /// A machine that `compiles` does so the first time that it meets a block.
  BareMachine(Translator& translator, bool compiles, const HookTable* hooks = nullptr);

  Machine& machine() { return machine_; }
  /// Runs the side of each fork that the model takes, `slice` instructions at a time.
  void run_to_end(State& state, uint64_t slice = 100'000);
  /// Of the last run; 0 unless that ended with a bad access.
  uint64_t fault_address() const { return fault_address_; }

private:
  void system_call(Machine& machine, ir::Jump jump) override;
  void trap(Machine& machine, ir::Jump jump) override;
  void fault(Machine& machine, MemoryFault fault) override;
  uint64_t ticks(Machine& machine) override { return machine.state().instructions; }

  StopFlag stop_;
  Machine machine_;
  uint64_t fault_address_ = 0;
};

} // namespace clew::test
