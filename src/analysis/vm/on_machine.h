#pragma once

#include "analysis/platform.h"
#include "analysis/vm/door.h"
#include "analysis/vm/linux/chance.h"
#include "analysis/vm/linux/served_streams.h"
#include "analysis/vm/symbolic_hardware.h"
#include "os/libc/summaries.h"

namespace clew::vm {

/// A snapshot's machine, as analyses see it. Its modules are the user's program, if there is one, the
/// kernel's modules, the kernel, and while the program runs its libraries.
class OnMachine final : public Platform {
public:
  /// `launch` has come from `in_machine`. Throws `UserError`.
  explicit OnMachine(const Launch& launch);

  /// Add extensions before any machine runs.
  pc::Pc& pc() { return pc_; }
  const LinuxKernel& linux_kernel() const { return linux_; }
  const Snapshot& snapshot() const { return snapshot_; }
  /// Nothing unless the command is a program that gets symbolic text. Call it before `equip`.
  std::optional<SummarisedProgram> prepare_summaries(const Launch& launch, HookTable& hooks) const;

  Kernel& kernel() override { return pc_; }
  const Image& image() const override { return *first_.image; }
  const Arch& arch() const override { return pc::arch(); }
  std::unique_ptr<Observer> equip(MachineSetup& setup, HookTable& hooks) override;
  std::unique_ptr<State> start(Machine& machine, const Launch& launch) override;
  uint64_t entry() const override { return pc_.saved().cpu.rip; }
  uint64_t allocate(Machine& machine, uint64_t size) const override;

  std::vector<Module> modules(const State& state) const override;
  bool is_mapped(const State& state, uint64_t address) const override;
  bool loads_code() const override { return loads_modules_; }
  CodeOrigin origin(const State& state) const override;
  Location locate(const State& state) const override { return Platform::locate(state, state.thread().pc); }

private:
  uint64_t code_offset() const;
  void open_libraries(const Launch& launch);
  std::vector<Module> mapped_libraries(const AddressSpace& memory) const;
  bool is_in_program(Machine& machine) const;
  void check_placement(Machine& machine) const;

  Snapshot snapshot_;
  Door door_;
  pc::Pc pc_;
  LinuxKernel linux_;
  ChanceWatch chance_{linux_};
  ServedStreams streams_{linux_};
  SymbolicHardware hardware_;
  std::optional<Image> program_;
  std::map<std::string, Image> libraries_; ///< that it is linked to, by name
  Module first_;
  bool runs_program_;  ///< as the command itself
  bool loads_modules_; ///< perhaps
  bool passes_output_;
};

} // namespace clew::vm
