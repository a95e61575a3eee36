// Signals have the host's numbers here, and so have the bits of masks.
#pragma once

#include "os/linux/tasks/tasks.h"
#include "os/linux/timer.h"

namespace clew {

struct Signal {
  int number = 0;
  int code = 0;         ///< as in `si_code`
  Value address{0, 64}; ///< of a fault
  uint32_t sender = 0;
  Value value{0, 64}; ///< a child's status, or what the sender attached
  auto fields() { return std::tie(number, code, address, sender, value); }
};

struct SignalAction {
  uint64_t handler = 0;
  uint64_t flags = 0;
  uint64_t restorer = 0;
  uint64_t mask = 0;

  bool is_ignore() const { return handler == 1; }
  bool has_handler() const { return handler > 1; }
  auto fields() { return std::tie(handler, flags, restorer, mask); }
};

struct SignalTimer {
  Timer timer;
  Signal signal;       ///< with the number 0 if it sends none
  uint32_t thread = 0; ///< or 0 for the process
  int clock = 0;
  auto fields() { return std::tie(timer, signal, thread, clock); }
};

constexpr uint64_t bit_of(int signal) { return signal > 64 ? 0 : uint64_t{1} << (signal - 1); }

/// The process's component.
struct Signals {
  std::map<int, SignalAction> actions;
  std::vector<Signal> pending;       ///< those that every thread blocked
  std::map<int, SignalTimer> timers; ///< by id; those of `setitimer` have negative ones
  auto fields() { return std::tie(actions, pending, timers); }
};

/// The thread's component.
struct ThreadSignals {
  uint64_t blocked = 0;
  /// What `blocked` was before a call that waits under another mask.
  std::optional<uint64_t> usually_blocked;
  std::vector<Signal> pending;
  uint64_t stack_start = 0, stack_size = 0; ///< of the alternate stack
  /// The registers that each frame interrupted, by its address. A frame holds only some of them.
  std::map<uint64_t, Registers> interrupted;

  bool is_on_alternate_stack(uint64_t stack_pointer) const {
    return stack_pointer - stack_start < stack_size;
  }
  auto fields() { return std::tie(blocked, usually_blocked, pending, stack_start, stack_size, interrupted); }
};

inline const ThreadSignals& signals_of(const Thread& thread) {
  return *thread.components.find<ThreadSignals>();
}
inline ThreadSignals& edit_signals(Thread& thread) { return thread.components.edit<ThreadSignals>(); }

SignalAction action_of(const Process& process, int signal);
bool is_ignored(const Process& process, int signal);
/// To `thread`, or to the first one that does not block it.
void send_signal(State& state, Process& process, Signal signal, Thread* thread = nullptr);
/// The signals that wait for the running thread.
uint64_t pending_mask(const State& state);
/// Removes one of them that is in `mask`, which there must be.
Signal take_signal(State& state, uint64_t mask);
/// What the next signal that the running thread does not block will do, if there is one.
std::optional<SignalAction> next_action(const State& state);
/// Returns whether there was one.
bool deliver_signal(Machine& machine, const System& system);
/// For a fault or trap: runs the handler, or else ends the process with `cause`.
void force_signal(Machine& machine, const System& system, Signal signal, std::string_view cause);

/// Makes the running thread block `mask` until its call is over, and any handler that this lets in has begun.
void block_during_call(State& state, uint64_t mask);
/// The running thread's call has given `result`.
void after_call(State& state, Value result);

/// Returns when the next timer is due.
uint64_t fire_signal_timers(State& state);

/// Builds the frame that the architecture's kernel would below `stack_pointer`, and enters the handler.
void enter_handler(Machine& machine, const System& system, const Signal& signal, const SignalAction& action,
                   uint64_t stack_pointer);
Result leave_handler(Call& call);
/// What the handlers that name no restorer return to.
std::vector<FixedCode> trampolines(const System& system);

/// A `sigset_t` and a `siginfo_t`, as the guest has them.
Record mask_record(const System& system, uint64_t mask);
uint64_t load_mask(const Call& call, uint64_t address);
Record info_record(const System& system, const Signal& signal);

} // namespace clew
