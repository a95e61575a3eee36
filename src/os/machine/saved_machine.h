// A stopped x86-64 PC with one CPU. All parts but `SavedMachine` itself are trivially copyable.
#pragma once

#include "base/blob.h"

#include <array>
#include <vector>

namespace clew::pc {

struct Segment {
  uint64_t base = 0;
  uint32_t limit = 0;
  uint32_t flags = 0; ///< the descriptor's second 32 bits; those of its base and limit do not count
  uint32_t selector = 0;
  bool operator==(const Segment&) const = default;
};

/// What only the operating system sets.
struct SystemRegisters {
  uint64_t cr0 = 0, cr2 = 0, cr3 = 0, cr4 = 0, efer = 0;
  Segment gdt, idt, ldt, tr;
  uint64_t star = 0, lstar = 0, cstar = 0, fmask = 0;
  uint64_t sysenter_cs = 0, sysenter_esp = 0, sysenter_eip = 0;
  uint64_t pat = 0, tsc_aux = 0;
  std::array<uint64_t, 8> debug{};
  bool operator==(const SystemRegisters&) const = default;
};

struct SavedCpu {
  std::array<uint64_t, 16> general{}; ///< in the order of their encoding: rax, rcx, rdx, rbx, rsp, ...
  uint64_t rip = 0, rflags = 0;
  std::array<Segment, 6> segments; ///< es, cs, ss, ds, fs and gs
  uint64_t kernel_gs_base = 0;
  SystemRegisters system;
  bool is_halted = false;

  uint16_t x87_control = 0x37f;
  uint16_t x87_status = 0; ///< with the top of the stack
  uint8_t x87_used = 0;    ///< a bit for each register that is not empty
  /// By physical register, not by place on the stack.
  std::array<uint64_t, 8> x87_significands{};
  std::array<uint16_t, 8> x87_exponents{};
  uint32_t mxcsr = 0x1f80;
  std::array<std::array<uint64_t, 2>, 16> xmm{};
};

/// The devices' times are in nanoseconds of this clock.
struct SavedClock {
  uint64_t nanoseconds = 0;
  uint64_t tsc = 0; ///< at that time
  uint64_t tsc_khz = 1'000'000;
  bool operator==(const SavedClock&) const = default;
};

struct LocalApic {
  uint64_t base = 0xfee00900; ///< its MSR
  uint32_t id = 0, task_priority = 0, spurious = 0xff, logical_destination = 0, destination_mode = 0xf;
  std::array<uint32_t, 8> in_service{}, level_triggered{}, requested{};
  /// Timer, thermal, performance, LINT0, LINT1 and error.
  std::array<uint32_t, 6> lvt{0x10000, 0x10000, 0x10000, 0x10000, 0x10000, 0x10000};
  std::array<uint32_t, 2> command{};
  uint32_t divide = 0, initial_count = 0;
  uint64_t loaded_at = 0;  ///< when the initial count was written; it counts nanoseconds before dividing
  bool is_overdue = false; ///< whether the timer has run out, and has still to request its interrupt
  bool operator==(const LocalApic&) const = default;
};

struct IoApic {
  uint32_t id = 0, selected = 0;
  uint32_t requested = 0; ///< a bit for each pin
  std::array<uint64_t, 24> redirections{};
  bool operator==(const IoApic&) const = default;
};

/// An 8259.
struct Pic {
  uint8_t levels = 0, requested = 0, mask = 0xff, in_service = 0;
  uint8_t vector_base = 0, level_triggered = 0;
  uint8_t init_step = 0; ///< 0, or how many initialisation words it has had
  bool wants_fourth_word = false, reads_in_service = false, ends_automatically = false;
  bool operator==(const Pic&) const = default;
};

/// It counts every 10 ns.
struct Hpet {
  struct Timer {
    uint64_t config = 0, comparator = ~uint64_t{0}, period = 0;
    bool operator==(const Timer&) const = default;
  };
  bool exists = false;
  uint64_t config = 0, status = 0;
  uint64_t counter = 0; ///< at the time of the `SavedClock`
  std::array<Timer, 3> timers;
  bool operator==(const Hpet&) const = default;
};

/// The 16550 at port 0x3f8.
struct Uart {
  uint16_t divisor = 12;
  uint8_t interrupt_enable = 0, line_control = 0, modem_control = 0, fifo_control = 0, scratch = 0;
  bool wants_data = false; ///< whether the interrupt for an empty transmitter is pending
  bool operator==(const Uart&) const = default;
};

/// The real-time clock. Its date and time are those at the time of the `SavedClock`.
struct Cmos {
  uint8_t index = 0;
  std::array<uint8_t, 128> bytes{};
  bool operator==(const Cmos&) const = default;
};

struct Chipset {
  LocalApic local_apic;
  IoApic io_apic;
  std::array<Pic, 2> pics; ///< the master first
  Hpet hpet;
  Uart uart;
  Cmos cmos;
  uint32_t pci_address = 0;    ///< what port 0xcf8 holds
  uint16_t power_port = 0x600; ///< where ACPI's fixed registers start; 0 if there are none
  bool operator==(const Chipset&) const = default;
};

/// Only its configuration space is modelled.
struct PciFunction {
  uint16_t address = 0; ///< bus << 8 | device << 3 | function
  std::array<uint8_t, 256> config{};
  bool operator==(const PciFunction&) const = default;
};

/// Whole pages of physical memory.
struct MemoryRange {
  uint64_t start = 0, size = 0;
  uint64_t offset = 0; ///< in `SavedMachine::memory`; past its end lie zeros
};

struct SavedMachine {
  /// No page is copied until a path writes to it. A saved state names a blob that is a file by its path.
  std::shared_ptr<const Blob> memory;
  std::vector<MemoryRange> ranges;
  SavedCpu cpu;
  SavedClock clock;
  Chipset chipset;
  std::vector<PciFunction> pci;
};

} // namespace clew::pc
