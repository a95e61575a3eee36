// The CPU's part in the system instructions. Each function forks and throws before it changes anything.
#pragma once

#include "arch/x86_machine.h"
#include "os/machine/pc.h"

#include <fmt/core.h>

namespace clew::pc {

/// The state's component for what is not in a slot.
struct Processor {
  SystemRegisters system;
  bool is_halted = false;
  auto fields() { return std::tie(system, is_halted); }
};

enum Vector : uint8_t {
  divide_error = 0,
  invalid_opcode = 6,
  double_fault = 8,
  invalid_task = 10,
  absent_segment = 11,
  stack_fault = 12,
  general_protection = 13,
  page_fault = 14,
};

/// An exception or interrupt.
struct Event {
  enum class Kind : uint8_t { Exception, Software, External };
  Kind kind = Kind::Exception;
  uint8_t vector = 0;
  std::optional<uint32_t> error_code;
  uint64_t address = 0; ///< of a page fault
};

/// Thrown by an instruction that raises an exception, and caught by `Pc`.
struct Refusal {
  Vector vector = general_protection;
  std::optional<uint32_t> error_code = 0;
};

/// Thrown to end the path, and caught by `Pc`.
struct Unmodelled {
  template <class... Args>
  explicit Unmodelled(fmt::format_string<Args...> format, Args&&... args)
      : what(fmt::format(format, std::forward<Args>(args)...)) {}
  std::string what;
};

// rflags

/// May fork.
Value read_flags(Machine& machine);
/// May fork, and so comes first in whatever changes the state. Only the status flags stay symbolic.
Value settle_flags(Machine& machine, Value flags);
/// They are settled.
void write_flags(State& state, Value flags);

// Control and debug registers, MSRs and CPUID

/// Throws `Unmodelled` for a mode or feature.
void check_modes(const SystemRegisters& system);
/// Makes translation follow the control registers and the privilege.
void update_paging(State& state);
uint64_t read_control(const State& state, unsigned number);
void write_control(State& state, unsigned number, uint64_t value);
uint64_t read_debug(const State& state, unsigned number);
void write_debug(State& state, unsigned number, uint64_t value);
Value read_msr(const State& state, uint32_t number);
void write_msr(Machine& machine, uint32_t number, Value value);
/// Tells the extensions.
uint64_t read_time_stamp(const Pc& pc, Machine& machine);
/// eax, ebx, ecx and edx.
std::array<uint32_t, 4> identify(uint32_t leaf, uint32_t index);

// Segments

/// The first eight bytes of an entry of the GDT, an LDT or the IDT.
struct Descriptor {
  uint64_t bits = 0;

  unsigned type() const { return bits >> 40 & 15; }
  bool is_system() const { return (bits >> 44 & 1) == 0; }
  unsigned privilege() const { return bits >> 45 & 3; }
  bool is_present() const { return (bits >> 47 & 1) != 0; }
  bool is_code() const { return !is_system() && (type() & 8) != 0; }
  bool is_conforming() const { return is_code() && (type() & 4) != 0; }
  bool is_long() const { return (bits >> 53 & 3) == 1; }
  bool is_readable() const { return !is_system() && (!is_code() || (type() & 2) != 0); }
  bool is_writable() const { return !is_system() && !is_code() && (type() & 2) != 0; }
  uint64_t base() const { return (bits >> 16 & 0xffffff) | (bits >> 56) << 24; }
  uint32_t limit() const;
};

constexpr bool is_null(uint16_t selector) { return selector < 4; }
/// An exception that names the selector.
inline Refusal refusal_of(uint16_t selector, Vector vector = general_protection) {
  return {vector, selector & ~3U};
}

/// A privileged access to the CPU's own tables and stacks, at any privilege. Throws `MemoryFault`.
void check_system_access(Machine& machine, uint64_t address, unsigned size, Access access);
uint64_t read_system(Machine& machine, uint64_t address, unsigned size);
/// Nothing if the selector is null or past its table.
std::optional<Descriptor> find_descriptor(Machine& machine, uint16_t selector);
void check_stack_segment(Machine& machine, uint16_t selector, unsigned level);
void load_segment(Machine& machine, Slot slot, uint16_t selector);
/// lldt or ltr.
void load_system_segment(Machine& machine, bool is_task, uint16_t selector);
/// What lar, lsl, verr or verw finds, if it succeeds.
std::optional<uint32_t> inspect_segment(Machine& machine, SystemRequest::Inspection what, uint16_t selector);
void check_port_access(Machine& machine, uint16_t port, unsigned size);

// Changes of privilege

/// Enters the handler, or that of the exception that doing so raises. The pc is the one to save, and
/// `instruction` the one for such an exception.
void deliver(Machine& machine, Event event, uint64_t instruction);
/// Nothing if the access has become worth another try.
std::optional<Event> event_of(Machine& machine, MemoryFault fault, bool is_privileged);
void enter_by_call(Machine& machine);
void return_from_call(Machine& machine, unsigned width);
void return_from_interrupt(Machine& machine, unsigned width);
void return_far(Machine& machine, unsigned width, uint64_t popped);

/// Carries out the `SystemRequest` in the registers.
void serve_request(const Pc& pc, Machine& machine);

} // namespace clew::pc
