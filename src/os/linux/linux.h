#pragma once

#include "cpu/machine.h"
#include "os/launch.h"

namespace clew {

class StandIns;
struct System;

/// Linux as a guest sees it, inside the sandbox. It holds what all paths have in common.
class Linux final : public Kernel {
public:
  /// Throws `UserError` if the program, its interpreter, the sysroot or a mount is missing or unusable.
  /// For a missing library, it is `system_call` that throws.
  explicit Linux(const Launch& launch);
  ~Linux() override;

  const Arch& arch() const;
  /// Null if the libraries are loaded.
  const StandIns* stand_ins() const { return stand_ins_.get(); }
  const System& system() const { return *system_; }

  /// A state at the first instruction, which `machine` has entered. `launch` differs from the
  /// constructor's in its inputs at most.
  std::unique_ptr<State> start(Machine& machine, const Launch& launch);

  /// Adds the hooks that every machine of this guest needs.
  void add_hooks(HookTable& hooks) const;

  void system_call(Machine& machine, ir::Jump jump) override;
  void trap(Machine& machine, ir::Jump jump) override;
  void fault(Machine& machine, MemoryFault fault) override;
  void interrupt(Machine& machine) override;
  uint64_t ticks(Machine& machine) override;

private:
  std::unique_ptr<System> system_;
  std::unique_ptr<StandIns> stand_ins_;
};

} // namespace clew
