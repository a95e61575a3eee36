// A whole x86-64 machine under the guest. It knows nothing of the guest's operating system.
#pragma once

#include "cpu/machine.h"
#include "os/machine/saved_machine.h"

namespace clew::pc {

enum class Space : uint8_t {
  Port,
  Memory,    ///< by physical address, where there is no RAM
  PciConfig, ///< at `PciFunction::address` << 8 | offset
};

/// Adds devices to the machine, or watches it. All workers call the same object, so what it remembers about a
/// path belongs in a component. As in a hook, whatever may fork comes before what must not be done twice.
class Extension {
public:
  virtual ~Extension() = default;
  /// `size` is 1, 2, 4 or 8 bytes. Nothing, or false, leaves the access to the next extension, and then to
  /// the machine's own devices. The pc is at the instruction.
  virtual std::optional<Value> read(Machine& /*machine*/, Space /*space*/, uint64_t /*address*/,
                                    unsigned /*size*/) {
    return std::nullopt;
  }
  virtual bool write(Machine& /*machine*/, Space /*space*/, uint64_t /*address*/, Value /*value*/) {
    return false;
  }
  /// At a `syscall`, with the pc past it. True if this has done the call, so that the kernel is not entered.
  virtual bool serve_system_call(Machine& /*machine*/) { return false; }
  /// The guest reads the time stamp counter.
  virtual void on_time_stamp(Machine& /*machine*/) {}
  /// The CPU has halted and no interrupt is pending. Unless this raises one or ends the path, the clock moves
  /// on to the next timer.
  virtual void on_idle(Machine& /*machine*/) {}
};

/// The architecture to translate for: `amd64()` with a few more slots.
const Arch& arch();

/// It holds what all paths have in common.
class Pc final : public Kernel {
public:
  /// Throws `UserError` if the CPU is in a mode, or uses a feature, that is not modelled.
  explicit Pc(SavedMachine saved);

  /// Before any machine runs. The extension outlives this.
  void add(Extension& extension) { extensions_.push_back(&extension); }
  std::span<Extension* const> extensions() const { return extensions_; }
  const SavedMachine& saved() const { return saved_; }

  /// The saved machine. Its memory can be read, by virtual address, without a `Machine`.
  std::unique_ptr<State> make_state() const;
  /// The same, which `machine` has entered.
  std::unique_ptr<State> start(Machine& machine) const;

  void system_call(Machine& machine, ir::Jump jump) override;
  void trap(Machine& machine, ir::Jump jump) override;
  void fault(Machine& machine, MemoryFault fault) override;
  void interrupt(Machine& machine) override;
  uint64_t ticks(Machine& machine) override;
  Value load_device(Machine& machine, uint64_t physical, unsigned size) override;
  void store_device(Machine& machine, uint64_t physical, Value value) override;

private:
  SavedMachine saved_;
  std::vector<Extension*> extensions_;
};

/// 0 in the kernel, 3 in a user's program.
unsigned privilege(const State& state);
bool interrupts_enabled(const State& state);
void enable_interrupts(State& state, bool enabled);
const SystemRegisters& system_registers(const State& state);
const Chipset& chipset(const State& state);
/// The path's own clock. An instruction takes one nanosecond, and a halted CPU skips to its next timer.
uint64_t nanoseconds(const State& state);
/// While they are held, timers fire only when the CPU has halted. The clock runs on.
void hold_timers(State& state, bool held);

/// A place behind a base address register.
struct PciRegister {
  uint16_t function = 0; ///< its `PciFunction::address`
  unsigned bar = 0;
  uint64_t offset = 0;
};
/// Sizes are not saved, so this is the nearest range that can hold the address.
std::optional<PciRegister> pci_register(const State& state, Space space, uint64_t address);
/// The inputs of the I/O APIC that would take an interrupt now, of the PCI functions from `first` on.
std::vector<unsigned> open_interrupt_lines(const State& state, uint16_t first);

/// Sets an input of the interrupt controllers: 0 to 15 as on the ISA bus, 16 to 23 at the I/O APIC alone.
/// The interrupt is taken before the next instruction at which the guest allows it. One that a device raises
/// during a memory-mapped read waits for the end of the block.
void set_interrupt_line(State& state, unsigned line, bool level);

/// Queues bytes for the serial port to receive. What the guest sends there is its standard output.
void type_on_console(State& state, std::string_view bytes);

} // namespace clew::pc
