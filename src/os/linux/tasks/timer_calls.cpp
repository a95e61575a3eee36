// Timers that send a signal or make a descriptor ready. They all run on the one virtual clock.
#include "os/linux/channels/channels.h"
#include "os/linux/tasks/signals.h"

#include <csignal>
#include <fcntl.h>
#include <sys/time.h>

namespace clew {
namespace {

std::map<int, SignalTimer>& timers_of(const Call& call) {
  return call.state().process().components.edit<Signals>().timers;
}

/// The `itimerspec` or `itimerval` that a call reads and writes.
struct Setting {
  uint64_t fresh = 0, old = 0; ///< addresses, or 0
  bool in_microseconds = false;
  std::optional<int> absolute_clock;
};

uint64_t left_of(const State& state, const Timer& timer) {
  return timer.due ? std::max(*timer.due, nanoseconds(state) + 1) - nanoseconds(state) : 0;
}

Timer started(const Call& call, uint64_t delay, uint64_t interval) {
  report_chance(call.machine, "an alarm, and so for the time");
  reschedule(call.state());
  return {nanoseconds(call.state()) + delay, interval};
}

/// Stores what `timer` is set to, and gives its new setting. Nothing if that is out of range.
std::optional<Timer> exchange_setting(const Call& call, Timer timer, const Setting& setting) {
  const size_t size = time_record(call, 0).size();
  std::optional<uint64_t> interval, delay;
  if (setting.fresh != 0) {
    interval = load_time(call, setting.fresh, setting.in_microseconds);
    delay = load_time(call, setting.fresh + size, setting.in_microseconds);
    if (!interval || !delay) return std::nullopt;
  }
  if (setting.old != 0) {
    time_record(call, timer.interval, setting.in_microseconds).store(call, setting.old);
    time_record(call, left_of(call.state(), timer), setting.in_microseconds).store(call, setting.old + size);
  }
  if (!delay || *delay == 0) return delay ? Timer{} : timer;
  return started(call, setting.absolute_clock ? time_until(call, *setting.absolute_clock, *delay) : *delay,
                 *interval);
}

/// Of the calls that take an id, flags, the new setting and the old one; or only the first and the last.
Setting setting_of(const Call& call, int clock) {
  if (call.name.find("gettime") != std::string_view::npos) return {.old = call.number(1)};
  return {call.number(2), call.number(3), false,
          (call.integer(1) & TIMER_ABSTIME) != 0 ? std::optional(clock) : std::nullopt};
}

SignalTimer& interval_timer(const Call& call, int which) {
  constexpr int signals[] = {SIGALRM, SIGVTALRM, SIGPROF};
  return timers_of(call)
      .try_emplace(-1 - which, SignalTimer{.signal = {signals[which], SI_KERNEL}})
      .first->second;
}

Result set_alarm(Call& call) {
  const uint32_t seconds = call.integer(0);
  const Timer old = std::exchange(interval_timer(call, ITIMER_REAL).timer,
                                  seconds == 0 ? Timer{} : started(call, seconds * billion, 0));
  return old.due ? std::max<uint64_t>((left_of(call.state(), old) + billion / 2) / billion, 1) : 0;
}

Result set_interval_timer(Call& call) {
  const int which = call.integer(0);
  const bool sets = call.name == "setitimer";
  const Setting setting{sets ? call.number(1) : 0, call.number(sets ? 2 : 1), true};
  if (which < ITIMER_REAL || which > ITIMER_PROF) return -EINVAL;
  const std::optional<Timer> timer = exchange_setting(call, interval_timer(call, which).timer, setting);
  if (timer) interval_timer(call, which).timer = *timer;
  return timer ? 0 : -EINVAL;
}

Result create_timer(Call& call) {
  constexpr int most_timers = 1024;
  const uint64_t event = call.number(1), result = call.number(2);
  int id = 0;
  while (timers_of(call).contains(id)) ++id;
  if (id == most_timers) return -EAGAIN;
  SignalTimer timer{.signal = {.number = SIGALRM, .code = SI_TIMER, .value = Value(id, 64)},
                    .clock = call.integer(0)};
  if (event != 0) {
    const uint64_t manner = call.load(event + call.word() + 4, 4);
    timer.signal.value = Value(call.load(event, call.word()), 64);
    timer.signal.number = manner == SIGEV_NONE
                              ? 0
                              : call.abi.signals.to_host(static_cast<int>(call.load(event + call.word(), 4)));
    if (manner == SIGEV_THREAD_ID) timer.thread = call.load(event + call.word() + 8, 4);
    if (timer.signal.number < 0 || timer.signal.number > 64) return -EINVAL;
  }
  Record().field(4, id).store(call, result);
  timers_of(call)[id] = timer;
  return 0;
}

Result set_timer(Call& call) {
  const int id = call.integer(0);
  if (id < 0 || !timers_of(call).contains(id)) return -EINVAL;
  const SignalTimer before = timers_of(call)[id];
  const std::optional<Timer> timer = exchange_setting(call, before.timer, setting_of(call, before.clock));
  if (timer) timers_of(call)[id].timer = *timer;
  return timer ? 0 : -EINVAL;
}

Result delete_timer(Call& call) {
  const int id = call.integer(0);
  return id >= 0 && timers_of(call).erase(id) != 0 ? 0 : -EINVAL;
}

Result create_file_timer(Call& call) {
  const int clock = call.integer(0);
  return add_descriptor(call.state(),
                        {kernel_node(FileNode::Kind::Counter, clock), O_RDONLY | call.open_flags(1)});
}

Result set_file_timer(Call& call) {
  const int descriptor = call.integer(0);
  const OpenFile* file = open_file(call.state(), descriptor);
  if (!file || file->node->kind != FileNode::Kind::Counter) return file ? -EINVAL : -EBADF;
  const Timer before = file->timer;
  const Setting setting = setting_of(call, file->node->number);
  const std::optional<Timer> timer = exchange_setting(call, before, setting);
  if (!timer || setting.fresh == 0) return timer ? 0 : -EINVAL;
  edit_open_file(call.state(), descriptor).timer = *timer;
  return edit_open_file(call.state(), descriptor).offset = 0;
}

} // namespace

uint64_t fire_signal_timers(State& state) {
  const uint64_t now = nanoseconds(state);
  uint64_t next = ~uint64_t{0};
  for (Process& process : state.processes) {
    const std::map<int, SignalTimer> timers = process.components.find<Signals>()->timers;
    for (auto [id, entry] : timers) {
      if (entry.timer.expire(now) != 0) {
        process.components.edit<Signals>().timers[id] = entry;
        if (entry.signal.number != 0)
          send_signal(state, process, entry.signal, find_thread(process, entry.thread));
      }
      next = std::min(next, entry.timer.due.value_or(next));
    }
  }
  return next;
}

std::vector<SystemCall> timer_calls() {
  std::vector<SystemCall> calls = {{"alarm", set_alarm},
                                   {"setitimer", set_interval_timer},
                                   {"getitimer", set_interval_timer},
                                   {"timer_create", create_timer},
                                   {"timer_delete", delete_timer},
                                   {"timerfd_create", create_file_timer}};
  add_calls(calls, set_timer, {"timer_settime", "timer_settime64", "timer_gettime", "timer_gettime64"});
  add_calls(calls, set_file_timer,
            {"timerfd_settime", "timerfd_settime64", "timerfd_gettime", "timerfd_gettime64"});
  return calls;
}

} // namespace clew
