#pragma once

#include "os/linux/linux.h"

namespace clew {

namespace windows {
class Library;
}

/// Windows as a console program sees it. As in Wine, its DLLs do their work through the calls of Linux, so
/// files, threads and the clock are those of the same sandbox.
class Windows final : public Kernel {
public:
  /// Throws `UserError` if the program is unusable. For one of its DLLs, it is `start` that throws.
  explicit Windows(const Launch& launch);
  ~Windows() override;

  const System& system() const { return linux_.system(); }
  /// The first pc after the DLLs and the TLS callbacks have started.
  uint64_t entry() const;
  /// As `Platform::popped_by`.
  uint64_t popped_by(uint64_t pc) const;
  /// As `Linux::start`.
  std::unique_ptr<State> start(Machine& machine, const Launch& launch);
  void add_hooks(HookTable& hooks) const;

  void system_call(Machine& machine, ir::Jump jump) override;
  void trap(Machine& machine, ir::Jump jump) override;
  void fault(Machine& machine, MemoryFault fault) override;
  void interrupt(Machine& machine) override { linux_.interrupt(machine); }
  uint64_t ticks(Machine& machine) override { return linux_.ticks(machine); }

private:
  Linux linux_;
  std::unique_ptr<windows::Library> library_;
};

} // namespace clew
