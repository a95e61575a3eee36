// The devices that the machine has itself. What they do not model throws `Unmodelled`.
#pragma once

#include "os/machine/processor.h"

namespace clew::pc {

inline constexpr uint64_t never = ~uint64_t{0};

/// How far time has come. Timers are worked out from these when they are looked at, so a waiting state has
/// nothing to keep up.
struct Times {
  SavedClock saved;
  uint64_t skipped = 0;   ///< nanoseconds in which no instruction ran
  uint64_t apic_seen = 0; ///< up to when its timer has fired
  uint64_t hpet_seen = 0; ///< the same, which is also when `Hpet::counter` held
  bool holds_timers = false;
  bool operator==(const Times&) const = default;
};

/// The state's component.
struct Board {
  Chipset chipset;
  Times times;
  uint32_t raised_lines = 0;
  uint16_t power_events = 0; ///< that are enabled
  auto fields() { return std::tie(chipset, times, raised_lines, power_events); }
};

/// Another, which seldom changes.
struct PciBus {
  std::vector<PciFunction> functions;
  auto fields() { return std::tie(functions); }
};

inline const Board& board_of(const State& state) { return *state.components.find<Board>(); }
/// Has `Pc::interrupt` look at the devices before the next instruction.
inline void call_attention(State& state) { state.next_interrupt = 0; }
inline Board& edit_board(State& state) { return call_attention(state), state.components.edit<Board>(); }
uint64_t time_stamp_of(const State& state);

/// These ask the extensions first.
Value read_device(const Pc& pc, Machine& machine, Space space, uint64_t address, unsigned size);
void write_device(const Pc& pc, Machine& machine, Space space, uint64_t address, Value value);

// The interrupt controllers

void set_line(Board& board, unsigned line, bool level);
/// The vector that the CPU would get now.
std::optional<uint8_t> pending_vector(const Board& board);
/// The CPU has taken it.
void acknowledge(Board& board);
void request_in_apic(LocalApic& apic, uint8_t vector, bool is_level_triggered);
uint32_t read_local_apic(const Board& board, unsigned offset, uint64_t now);
void write_local_apic(Board& board, unsigned offset, uint32_t value, uint64_t now);
uint32_t read_io_apic(const IoApic& apic, unsigned offset);
void write_io_apic(Board& board, unsigned offset, uint32_t value);

using Pics = std::array<Pic, 2>;
void set_pic_line(Pics& pics, unsigned line, bool level);
std::optional<unsigned> pending_pic_line(const Pics& pics);
void acknowledge_pic_line(Pics& pics, unsigned line);
/// `is_data` for the second of its two ports.
uint8_t read_pic(const Pic& pic, bool is_data);
void write_pic(Pic& pic, bool is_data, uint8_t value);

// Timers. A deadline is when one next interrupts, or `never`.

uint64_t apic_deadline(const Board& board);
void run_apic_timer(Board& board, uint64_t now);
uint64_t hpet_deadline(const Board& board);
void run_hpet(Board& board, uint64_t now);
/// Whole registers of 64 bits; `mask` has the bits that are written.
uint64_t read_hpet(const Board& board, unsigned offset, uint64_t now);
void write_hpet(Board& board, unsigned offset, uint64_t value, uint64_t mask, uint64_t now);

// The other devices on ports

inline constexpr uint16_t serial_port = 0x3f8;
inline constexpr unsigned serial_line = 4;
Value read_serial(State& state, unsigned offset);
void write_serial(Machine& machine, unsigned offset, Value value);
uint8_t read_cmos(const State& state);
void write_cmos(Cmos& cmos, uint8_t value);

/// By their address in `Space::PciConfig`.
uint32_t read_pci(const State& state, uint32_t address, unsigned size);
void write_pci(State& state, uint32_t address, unsigned size, uint32_t value);
/// The PCI function whose base address register seems to hold the address; empty if there is none.
std::string pci_owner(const State& state, Space space, uint64_t address);

} // namespace clew::pc
