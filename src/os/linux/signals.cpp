#include "os/linux/signals.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fmt/core.h>

namespace clew {
namespace {

constexpr uint64_t default_handler = 0, ignoring_handler = 1, billion = 1'000'000'000;

constexpr uint64_t unblockable = bit_of(SIGKILL) | bit_of(SIGSTOP);

const Signals& signals_of(const State& state) { return *state.process().components.find<Signals>(); }
Signals& edit_signals(State& state) { return state.process().components.edit<Signals>(); }

SignalAction action_of(const State& state, int signal) {
  const auto& actions = signals_of(state).actions;
  const auto found = actions.find(signal);
  return found == actions.end() ? SignalAction{} : found->second;
}

/// Nothing would continue a stopped guest, so the signals that stop one are ignored too.
bool is_ignored(const State& state, int signal) {
  const uint64_t handler = action_of(state, signal).handler;
  const bool is_harmless = (signal >= SIGCHLD && signal <= SIGURG) || signal == SIGWINCH;
  return handler == ignoring_handler || (handler == default_handler && is_harmless);
}

void die(Machine& machine, int signal, std::string_view cause) {
  const char* name = sigabbrev_np(signal);
  machine.end({Ending::Kind::Crashed, Value(signal, 8),
               (name ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal)) +
                   (cause.empty() ? "" : ": ") + std::string(cause)});
}

void run_handler(Machine& machine, const System& system, Signal signal) {
  const SignalAction action = action_of(machine.state(), signal.number);
  uint64_t stack_pointer = machine.concretize(machine.registers().get(machine.arch().stack_pointer));
  const Signals& before = signals_of(machine.state());
  if ((action.flags & SA_ONSTACK) != 0 && before.stack_size != 0 &&
      !before.is_on_alternate_stack(stack_pointer))
    stack_pointer = before.stack_start + before.stack_size;
  try {
    enter_handler(machine, system, signal, action, stack_pointer);
  } catch (const MemoryFault&) {
    return die(machine, SIGSEGV, "the stack has no room for a signal's frame");
  }
  Signals& signals = edit_signals(machine.state());
  signals.blocked |=
      (action.mask | ((action.flags & SA_NODEFER) != 0 ? 0 : bit_of(signal.number))) & ~unblockable;
  if ((action.flags & SA_RESETHAND) != 0) signals.actions.erase(signal.number);
}

Result set_action(Call& call) {
  const int signal = call.abi.signals.to_host(call.integer(0));
  const uint64_t fresh = call.number(1), old = call.number(2);
  const unsigned word = call.word();
  const ActionLayout& layout = call.abi.action;
  if (signal < 1 || signal > call.abi.signal_count || (fresh != 0 && (bit_of(signal) & unblockable) != 0))
    return -EINVAL;
  const SignalAction before = action_of(call.state(), signal);
  if (fresh != 0) {
    const SignalAction action{
        call.load(fresh + layout.handler, word),
        call.abi.action_flags.flags_to_host(call.load(fresh + layout.flags, layout.flags_size)),
        layout.restorer ? call.load(fresh + *layout.restorer, word) : 0,
        load_mask(call, fresh + layout.mask)};
    edit_signals(call.state()).actions[signal] = action;
  }
  if (old == 0) return 0;
  Record().field(word, before.handler).store(call, old + layout.handler);
  Record()
      .field(layout.flags_size, call.abi.action_flags.flags_to_guest(before.flags))
      .store(call, old + layout.flags);
  if (layout.restorer) Record().field(word, before.restorer).store(call, old + *layout.restorer);
  return mask_record(call.system, before.mask).store(call, old + layout.mask);
}

Result set_handler(Call& call) {
  const int signal = call.abi.signals.to_host(call.integer(0));
  const uint64_t handler = call.number(1);
  if (signal < 1 || signal > call.abi.signal_count || (bit_of(signal) & unblockable) != 0) return -EINVAL;
  return std::exchange(edit_signals(call.state()).actions[signal],
                       {handler, uint64_t{SA_RESETHAND} | SA_NODEFER})
      .handler;
}

Result set_mask(Call& call) {
  const int how = call.abi.mask_changes.to_host(call.integer(0));
  const uint64_t fresh = call.number(1), old = call.number(2), before = signals_of(call.state()).blocked;
  if (fresh != 0) {
    const uint64_t mask = load_mask(call, fresh);
    if (how < SIG_BLOCK || how > SIG_SETMASK) return -EINVAL;
    edit_signals(call.state()).blocked = how == SIG_BLOCK     ? before | mask
                                         : how == SIG_UNBLOCK ? before & ~mask
                                                              : mask;
  }
  return mask_record(call.system, before).store_unless_null(call, old);
}

Result set_stack(Call& call) {
  const uint64_t fresh = call.number(0), old = call.number(1);
  const unsigned word = call.word(), size_offset = call.abi.swaps_signal_fields ? word : 2 * word,
                 flags_offset = 3 * word - size_offset;
  const uint64_t start = signals_of(call.state()).stack_start, size = signals_of(call.state()).stack_size;
  if (fresh != 0) {
    const bool disables = (call.load(fresh + flags_offset, 4) & SS_DISABLE) != 0;
    const uint64_t new_start = call.load(fresh, word), new_size = call.load(fresh + size_offset, word);
    edit_signals(call.state()).stack_start = disables ? 0 : new_start;
    edit_signals(call.state()).stack_size = disables ? 0 : new_size;
  }
  if (old == 0) return 0;
  Record().fields(word, {start, size, size}).store(call, old);
  return Record().field(4, size == 0 ? SS_DISABLE : 0).pad_to(word).store(call, old + flags_offset);
}

Result send(Call& call) {
  const int target = call.integer(0),
            signal = call.abi.signals.to_host(call.integer(call.name == "tgkill" ? 2 : 1));
  if (signal < 0 || signal > call.abi.signal_count) return -EINVAL;
  if (target != 0 && std::abs(int64_t{target}) != guest_pid) return target == guest_parent_pid ? 0 : -ESRCH;
  if (signal != 0) send_signal(call.state(), {signal, call.name == "kill" ? SI_USER : SI_TKILL});
  return 0;
}

/// Returns the nanoseconds that the old alarm had left.
uint64_t replace_alarm(Machine& machine, uint64_t delay) {
  if (delay != 0) report_chance(machine, "an alarm, and so for the time");
  State& state = machine.state();
  const uint64_t now = nanoseconds(state);
  const auto old =
      std::exchange(edit_signals(state).alarm, delay == 0 ? std::nullopt : std::optional(now + delay));
  return std::max(old.value_or(0), now) - now;
}

Result set_timer(Call& call) {
  const uint64_t fresh = call.number(1), old = call.number(2);
  const unsigned word = call.word();
  if (call.integer(0) != 0 || fresh == 0 || call.load(fresh, word) != 0 || call.load(fresh + word, word) != 0)
    return call.unsupported("timers that repeat or count CPU time", EINVAL);
  const uint64_t seconds = call.load(fresh + 2 * word, word);
  const uint64_t left =
      replace_alarm(call.machine, seconds * billion + call.load(fresh + 3 * word, word) * 1000);
  return Record().fields(word, {0, 0, left / billion, left % billion / 1000}).store_unless_null(call, old);
}

Result wait_for_signal(Call& call) {
  constexpr uint64_t forever = billion * billion;
  if (pass_time(call.state(), forever) < forever) return -EINTR;
  call.machine.end({Ending::Kind::Stuck, {}, "it waits for a signal that nothing sends"});
  return std::nullopt;
}

} // namespace

void send_signal(State& state, Signal signal) {
  std::vector<Signal>& pending = edit_signals(state).pending;
  if (std::ranges::find(pending, signal.number, &Signal::number) == pending.end()) pending.push_back(signal);
}

uint64_t pass_time(State& state, uint64_t length) {
  const Signals& signals = signals_of(state);
  const uint64_t now = nanoseconds(state);
  if (signals.alarm && !is_ignored(state, SIGALRM) && (signals.blocked & bit_of(SIGALRM)) == 0)
    length = std::min(length, std::max(*signals.alarm, now) - now);
  state.components.edit<Chance>().slept += length;
  return length;
}

void deliver_pending_signals(Machine& machine, const System& system) {
  State& state = machine.state();
  if (const auto alarm = signals_of(state).alarm; alarm && *alarm <= nanoseconds(state)) {

    edit_signals(state).alarm.reset();
    send_signal(state, {SIGALRM, SI_KERNEL});
  }
  for (size_t i = 0; i < signals_of(state).pending.size() && !state.ending;) {
    const Signal signal = signals_of(state).pending[i];
    if ((signals_of(state).blocked & bit_of(signal.number)) != 0) {
      ++i;
      continue;
    }
    std::vector<Signal>& pending = edit_signals(state).pending;
    pending.erase(pending.begin() + i);
    if (is_ignored(state, signal.number)) continue;
    if (action_of(state, signal.number).handler == default_handler)
      die(machine, signal.number, "");
    else
      run_handler(machine, system, signal);
  }
}

void force_signal(Machine& machine, const System& system, Signal signal, std::string_view cause) {
  const bool is_blocked = (signals_of(machine.state()).blocked & bit_of(signal.number)) != 0;
  if (is_blocked || action_of(machine.state(), signal.number).handler <= ignoring_handler)
    return die(machine, signal.number, cause);
  run_handler(machine, system, signal);
}

std::vector<SystemCall> signal_calls() {
  return {
      {"rt_sigaction", set_action},
      {"signal", set_handler},
      {"rt_sigprocmask", set_mask},
      {"sigaltstack", set_stack},
      {"rt_sigreturn", leave_handler},
      {"sigreturn", leave_handler},
      {"kill", send},
      {"tkill", send},
      {"tgkill", send},
      {"alarm",
       [](Call& call) -> Result {
         const uint32_t seconds = call.integer(0);
         return (replace_alarm(call.machine, seconds * billion) + billion / 2) / billion;
       }},
      {"setitimer", set_timer},
      {"pause", wait_for_signal},
  };
}

} // namespace clew
