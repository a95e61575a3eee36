#include "os/linux/descriptors.h"
#include "os/linux/tasks/signals.h"

#include <csignal>

namespace clew {
namespace {

bool can_be_changed(int signal) { return signal != SIGKILL && signal != SIGSTOP; }

/// Gives the old one. A signal that is ignored from now on no longer waits, even if it is blocked.
SignalAction change_action(Process& process, int signal, const SignalAction& action) {
  Signals& signals = process.components.edit<Signals>();
  const SignalAction before = std::exchange(signals.actions[signal], action);
  if (!is_ignored(process, signal)) return before;
  const auto is_it = [&](const Signal& pending) { return pending.number == signal; };
  std::erase_if(signals.pending, is_it);
  for (Thread& thread : process.threads) std::erase_if(edit_signals(thread).pending, is_it);
  return before;
}

Result set_action(Call& call) {
  const int signal = call.abi.signals.to_host(call.integer(0));
  const uint64_t fresh = call.number(1), old = call.number(2);
  const unsigned word = call.word();
  const ActionLayout& layout = call.abi.action;
  if (signal < 1 || signal > call.abi.signal_count || (fresh != 0 && !can_be_changed(signal))) return -EINVAL;
  const SignalAction before = action_of(call.state().process(), signal);
  if (fresh != 0) {
    const SignalAction action{
        call.load(fresh + layout.handler, word),
        call.abi.action_flags.flags_to_host(call.load(fresh + layout.flags, layout.flags_size)),
        layout.restorer ? call.load(fresh + *layout.restorer, word) : 0,
        load_mask(call, fresh + layout.mask)};
    change_action(call.state().process(), signal, action);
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
  const SignalAction action{call.number(1), uint64_t{SA_RESETHAND} | SA_NODEFER};
  if (signal < 1 || signal > call.abi.signal_count || !can_be_changed(signal)) return -EINVAL;
  return change_action(call.state().process(), signal, action).handler;
}

Result set_mask(Call& call) {
  const int how = call.abi.mask_changes.to_host(call.integer(0));
  const uint64_t fresh = call.number(1), old = call.number(2),
                 before = signals_of(call.state().thread()).blocked;
  if (fresh != 0) {
    const uint64_t mask = load_mask(call, fresh);
    if (how < SIG_BLOCK || how > SIG_SETMASK) return -EINVAL;
    edit_signals(call.state().thread()).blocked = how == SIG_BLOCK     ? before | mask
                                                  : how == SIG_UNBLOCK ? before & ~mask
                                                                       : mask;
  }
  return old == 0 ? 0 : mask_record(call.system, before).store(call, old);
}

Result set_stack(Call& call) {
  const uint64_t fresh = call.number(0), old = call.number(1);
  const unsigned word = call.word(), size_offset = call.abi.swaps_signal_fields ? word : 2 * word,
                 flags_offset = 3 * word - size_offset;
  const uint64_t stack_pointer =
      call.machine.concretize(call.machine.registers().get(call.system.arch.stack_pointer));
  const ThreadSignals& before = signals_of(call.state().thread());
  const uint64_t start = before.stack_start, size = before.stack_size;
  const int flags = size == 0 ? SS_DISABLE : before.is_on_alternate_stack(stack_pointer) ? SS_ONSTACK : 0;
  if (fresh != 0) {
    const uint64_t asked = call.load(fresh + flags_offset, 4);
    if (asked > SS_DISABLE) return call.unsupported("an alternate stack that disarms itself", EINVAL);
    const bool disables = asked == SS_DISABLE;
    const uint64_t new_start = call.load(fresh, word), new_size = call.load(fresh + size_offset, word);
    if (flags == SS_ONSTACK) return -EPERM;
    if (constexpr uint64_t smallest = 2048; !disables && new_size < smallest) return -ENOMEM;
    edit_signals(call.state().thread()).stack_start = disables ? 0 : new_start;
    edit_signals(call.state().thread()).stack_size = disables ? 0 : new_size;
  }
  if (old == 0) return 0;
  Record().fields(word, {start, size, size}).store(call, old);
  return Record().field(4, flags).pad_to(word).store(call, old + flags_offset);
}

/// Sends the signal that an argument names, to each of `processes`, or to `thread` of the only one.
Result send(Call& call, unsigned argument, Signal signal, const std::vector<Process*>& processes,
            Thread* thread = nullptr) {
  signal.number = call.abi.signals.to_host(call.integer(argument));
  signal.sender = call.process().id;
  if (signal.number < 0 || signal.number > call.abi.signal_count) return -EINVAL;
  if (signal.number > 64) return call.unsupported("signals above 64", EINVAL);
  for (Process* process : processes) {
    const bool stops = signal.number >= SIGSTOP && signal.number <= SIGTTOU &&
                       action_of(*process, signal.number).handler == 0;
    if (stops && call.state().processes.size() > 1) return call.give_up("stopping a process");
    if (stops)
      call.machine.report({Caveat::Kind::Assumption, "the program is continued whenever it stops", ""});
    if (process != &call.state().process()) report_race(call.machine);
    if (signal.number != 0) send_signal(call.state(), *process, signal, thread);
  }
  return processes.empty() ? -ESRCH : 0;
}

Result signal_processes(Call& call) {
  const int64_t target = call.integer(0);
  if (target == guest_parent_pid) return 0;
  if (target == init_pid) return refuse_user(call, EPERM);
  Signal signal{.code = SI_USER};
  if (call.name == "rt_sigqueueinfo")
    signal = {.code = SI_QUEUE,
              .value = resize(call.machine.load(call.value(2) + (16 + call.word()), call.word()), 64)};
  std::vector<Process*> chosen;
  for (Process& process : call.state().processes) {
    const ProcessInfo& info = info_of(process);
    const bool is_meant = target > 0     ? info.id == target
                          : target == -1 ? info.id != call.process().id
                                         : info.group == (target == 0 ? call.process().group : -target);
    if (is_meant && !info.is_reaped) chosen.push_back(&process);
  }
  return send(call, 1, signal, chosen);
}

Result signal_thread(Call& call) {
  const unsigned argument = call.name == "tgkill" ? 1 : 0;
  const uint32_t id = call.integer(argument);
  for (Process& process : call.state().processes)
    if (Thread* thread = find_thread(process, id);
        thread && (argument == 0 || info_of(process).id == static_cast<uint32_t>(call.integer(0))))
      return send(call, argument + 1, {.code = SI_TKILL}, {&process}, thread);
  return -ESRCH;
}

Result wait_for_handler(Call& call) {
  if (call.name == "rt_sigsuspend") block_during_call(call.state(), load_mask(call, call.number(0)));
  return block(call, {Wait::For::Signal});
}

Result wait_for_signal(Call& call) {
  const uint64_t mask = load_mask(call, call.number(0)), info = call.number(1), given = call.number(2);
  std::optional<uint64_t> timeout;
  if (given != 0 && !(timeout = load_time(call, given))) return -EINVAL;
  if ((pending_mask(call.state()) & mask) == 0) return block(call, {Wait::For::Signal, timeout, -EAGAIN});
  const Signal signal = take_signal(call.state(), mask);
  info_record(call.system, signal).store_unless_null(call, info);
  return call.abi.signals.to_guest(signal.number);
}

} // namespace

std::vector<SystemCall> signal_calls() {
  return {
      {"rt_sigaction", set_action},
      {"signal", set_handler},
      {"rt_sigprocmask", set_mask},
      {"sigaltstack", set_stack},
      {"rt_sigreturn", leave_handler},
      {"sigreturn", leave_handler},
      {"rt_sigpending",
       [](Call& call) {
         return mask_record(call.system, pending_mask(call.state())).store(call, call.number(0));
       }},
      {"kill", signal_processes},
      {"rt_sigqueueinfo", signal_processes},
      {"tkill", signal_thread},
      {"tgkill", signal_thread},
      {"pause", wait_for_handler},
      {"rt_sigsuspend", wait_for_handler},
      {"rt_sigtimedwait", wait_for_signal},
      {"rt_sigtimedwait_time64", wait_for_signal},
  };
}

} // namespace clew
