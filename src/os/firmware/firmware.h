#pragma once

#include "cpu/bus.h"
#include "os/firmware/firmware_image.h"

namespace clew {

/// The board under a program that has no operating system. It holds what all paths have in common.
class Firmware final : public Kernel, public Bus {
public:
  /// The launch has a board. Throws `UserError`.
  explicit Firmware(const Launch& launch);

  const Image& image() const { return *firmware_.image; }
  bool is_cortex_m() const { return firmware_.is_cortex_m; }
  /// A state at reset, which `machine` has entered. The reads of devices are still to be declared.
  std::unique_ptr<State> start(Machine& machine) const;

  void system_call(Machine& machine, ir::Jump jump) override;
  void trap(Machine& machine, ir::Jump jump) override;
  void fault(Machine& machine, MemoryFault fault) override;
  uint64_t ticks(Machine& machine) override;

  Value claims(Value address) const override;
  Value load(Machine& machine, uint64_t address, unsigned size) override;
  void store(Machine& machine, uint64_t address, Value value) override;
  void on_fork(State& state, State& other, Value condition) override;

private:
  bool is_device(uint64_t address, unsigned size) const;
  void check_for_transfer(Machine& machine, Value written) const;
  void report_board(Machine& machine) const;

  FirmwareImage firmware_;
  std::vector<AddressRange> devices_;
  std::optional<uint64_t> console_;
};

} // namespace clew
