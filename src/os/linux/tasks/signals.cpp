// Sending and delivering signals.
#include "os/linux/tasks/signals.h"

#include "cpu/status_flags.h"

#include <bit>
#include <csignal>
#include <cstring>
#include <fmt/core.h>

namespace clew {
namespace {

/// Signals from this one on are queued, where the others are only noted.
constexpr int first_realtime = 32;
constexpr size_t longest_queue = 1024;

void die(Machine& machine, const System& system, int signal, std::string_view cause) {
  const char* name = sigabbrev_np(signal);
  end_process(machine, system,
              {Ending::Kind::Crashed, Value(signal, 8),
               (name ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal)) +
                   (cause.empty() ? "" : ": ") + std::string(cause)});
}

uint64_t stack_pointer_of(Machine& machine) {
  return machine.concretize(machine.registers().get(machine.arch().stack_pointer));
}

void run_handler(Machine& machine, const System& system, const Signal& signal) {
  State& state = machine.state();
  const SignalAction action = action_of(state.process(), signal.number);
  uint64_t stack_pointer = stack_pointer_of(machine);
  const ThreadSignals& before = signals_of(state.thread());
  if ((action.flags & SA_ONSTACK) != 0 && before.stack_size != 0 &&
      !before.is_on_alternate_stack(stack_pointer))
    stack_pointer = before.stack_start + before.stack_size;
  try {
    enter_handler(machine, system, signal, action, stack_pointer);
  } catch (const MemoryFault&) {
    return die(machine, system, SIGSEGV, "the stack has no room for a signal's frame");
  }
  ThreadSignals& signals = edit_signals(state.thread());
  signals.usually_blocked.reset();
  signals.blocked |= action.mask | ((action.flags & SA_NODEFER) != 0 ? 0 : bit_of(signal.number));
  if ((action.flags & SA_RESETHAND) != 0)
    state.process().components.edit<Signals>().actions.erase(signal.number);
}

/// Those that the running thread neither blocks nor ignores.
uint64_t deliverable(const State& state) {
  uint64_t mask = pending_mask(state) & ~signals_of(state.thread()).blocked;
  for (uint64_t rest = mask; rest != 0; rest &= rest - 1)
    if (const int signal = std::countr_zero(rest) + 1; is_ignored(state.process(), signal))
      mask &= ~bit_of(signal);
  return mask;
}

void enqueue(std::vector<Signal>& pending, const Signal& signal) {
  const bool is_queued =
      signal.number >= first_realtime && signal.code != SI_TIMER && pending.size() < longest_queue;
  if (is_queued || std::ranges::find(pending, signal.number, &Signal::number) == pending.end())
    pending.push_back(signal);
}

} // namespace

SignalAction action_of(const Process& process, int signal) {
  const auto& actions = process.components.find<Signals>()->actions;
  const auto found = actions.find(signal);
  return found == actions.end() ? SignalAction{} : found->second;
}

// Nothing would continue a stopped guest, so the signals that stop one are ignored too.
bool is_ignored(const Process& process, int signal) {
  const SignalAction action = action_of(process, signal);
  const bool is_harmless = (signal >= SIGCHLD && signal <= SIGURG) || signal == SIGWINCH;
  return action.is_ignore() || (!action.has_handler() && is_harmless);
}

void send_signal(State& state, Process& process, Signal signal, Thread* thread) {
  const auto takes = [&](const Thread& one) {
    return !has_exited(one) && (signals_of(one).blocked & bit_of(signal.number)) == 0;
  };
  if (info_of(process).status) return;
  if (const auto first = std::ranges::find_if(process.threads, takes);
      !thread && first != process.threads.end())
    thread = &*first;
  if (thread && takes(*thread)) {
    if (is_ignored(process, signal.number)) return;
    wake(state, *thread);
  }
  enqueue(thread ? edit_signals(*thread).pending : process.components.edit<Signals>().pending, signal);
  wake_all(state, Wait::For::Signal);
}

uint64_t pending_mask(const State& state) {
  uint64_t mask = 0;
  for (const auto* pending :
       {&signals_of(state.thread()).pending, &state.process().components.find<Signals>()->pending})
    for (const Signal& signal : *pending) mask |= bit_of(signal.number);
  return mask;
}

Signal take_signal(State& state, uint64_t mask) {
  const int number = std::countr_zero(pending_mask(state) & mask) + 1;
  std::vector<Signal>* pending = &edit_signals(state.thread()).pending;
  if (std::ranges::count(*pending, number, &Signal::number) == 0)
    pending = &state.process().components.edit<Signals>().pending;
  const auto found = std::ranges::find(*pending, number, &Signal::number);
  const Signal signal = *found;
  pending->erase(found);
  return signal;
}

std::optional<SignalAction> next_action(const State& state) {
  const uint64_t mask = deliverable(state);
  if (mask == 0) return std::nullopt;
  return action_of(state.process(), std::countr_zero(mask) + 1);
}

bool deliver_signal(Machine& machine, const System& system) {
  State& state = machine.state();
  const uint64_t mask = pending_mask(state) & ~signals_of(state.thread()).blocked;
  if (mask == 0) return false;
  // What the frame needs as a number may fork, so it comes before the signal is taken.
  stack_pointer_of(machine);
  if (system.abi->frame.status) status_flags(machine);
  const Signal signal = take_signal(state, mask);
  if (action_of(state.process(), signal.number).has_handler())
    run_handler(machine, system, signal);
  else if (!is_ignored(state.process(), signal.number))
    die(machine, system, signal.number, "");
  return true;
}

void force_signal(Machine& machine, const System& system, Signal signal, std::string_view cause) {
  const bool is_blocked = (signals_of(machine.state().thread()).blocked & bit_of(signal.number)) != 0;
  if (is_blocked || !action_of(machine.state().process(), signal.number).has_handler())
    return die(machine, system, signal.number, cause);
  run_handler(machine, system, signal);
}

void block_during_call(State& state, uint64_t mask) {
  ThreadSignals& signals = edit_signals(state.thread());
  if (!signals.usually_blocked) signals.usually_blocked = std::exchange(signals.blocked, mask);
}

void after_call(State& state, Value result) {
  Thread& thread = state.thread();
  if (const Wait& wait = info_of(thread).wait; wait.is_in_call || wait.since != 0 || wait.written != 0)
    edit_info(thread).wait = {};
  if (signals_of(thread).usually_blocked && !result.is(-uint64_t{EINTR}))
    edit_signals(thread).blocked = *std::exchange(edit_signals(thread).usually_blocked, std::nullopt);
  if (pending_mask(state) != 0) reschedule(state);
}

} // namespace clew
