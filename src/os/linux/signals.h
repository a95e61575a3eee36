#pragma once

#include "os/linux/call.h"

namespace clew {

struct Signal {
  int number;
  int code = 0;         ///< as in `si_code`
  uint64_t address = 0; ///< of a fault
  auto fields() { return std::tie(number, code, address); }
};

struct SignalAction {
  uint64_t handler = 0;
  uint64_t flags = 0;
  uint64_t restorer = 0;
  uint64_t mask = 0;
  auto fields() { return std::tie(handler, flags, restorer, mask); }
};

constexpr uint64_t bit_of(int signal) { return signal > 64 ? 0 : uint64_t{1} << (signal - 1); }

/// The process's component.
struct Signals {
  std::map<int, SignalAction> actions;
  std::vector<Signal> pending;
  uint64_t blocked = 0;
  uint64_t stack_start = 0, stack_size = 0; ///< of the alternate stack
  std::optional<uint64_t> alarm;            ///< when it is due
  /// The registers that each frame interrupted, by its address. A frame holds only some of them.
  std::map<uint64_t, Registers> interrupted;

  bool is_on_alternate_stack(uint64_t stack_pointer) const {
    return stack_pointer - stack_start < stack_size;
  }
  auto fields() { return std::tie(actions, pending, blocked, stack_start, stack_size, alarm, interrupted); }
};

/// It is delivered when a system call next returns.
void send_signal(State& state, Signal signal);
void deliver_pending_signals(Machine& machine, const System& system);
/// For a fault or trap: runs the handler, or else ends the path with `cause`.
void force_signal(Machine& machine, const System& system, Signal signal, std::string_view cause);

/// Moves the clock on by `length` nanoseconds, or until a signal wakes the guest. Returns how far.
uint64_t pass_time(State& state, uint64_t length);

/// Builds the frame that the architecture's kernel would below `stack_pointer`, and enters the handler.
void enter_handler(Machine& machine, const System& system, Signal signal, const SignalAction& action,
                   uint64_t stack_pointer);
Result leave_handler(Call& call);
/// What the handlers that name no restorer return to.
std::vector<FixedCode> trampolines(const System& system);

/// A `sigset_t` and a `siginfo_t`, as the guest has them.
Record mask_record(const System& system, uint64_t mask);
uint64_t load_mask(const Call& call, uint64_t address);
Record info_record(const System& system, const Signal& signal);

} // namespace clew
