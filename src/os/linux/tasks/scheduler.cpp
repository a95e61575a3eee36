#include "cpu/sources.h"
#include "os/linux/channels/channels.h"
#include "os/linux/shared_memory.h"
#include "os/linux/tasks/signals.h"

#include <csignal>
#include <poll.h>

namespace clew {
namespace {

using For = Wait::For;

/// Long enough that most threads run until they wait, as they then do in a replay, whose counts differ.
constexpr uint64_t slice = 500'000;
constexpr uint64_t never = ~uint64_t{0};

struct Place {
  uint32_t process, thread;
  bool operator==(const Place&) const = default;
};

bool can_run(const Process& process, const Thread& thread) {
  return info_of(thread).wait.what == For::Nothing && !info_of(process).is_held;
}

/// The first thread after the current one that can run, which may be that one itself.
std::optional<Place> next_in_turn(const State& state) {
  const Place current{state.current_process, state.current_thread};
  Place place = current;
  do {
    if (++place.thread == state.processes[place.process].threads.size())
      place = {static_cast<uint32_t>((place.process + 1) % state.processes.size()), 0};
    const Process& process = state.processes[place.process];
    if (can_run(process, process.threads[place.thread])) return place;
  } while (place != current);
  return std::nullopt;
}

/// Wakes and signals whatever is due. Returns when something next will be.
uint64_t fire_timers(State& state) {
  const uint64_t now = nanoseconds(state);
  uint64_t next = std::min(fire_signal_timers(state), fire_file_timers(state));
  for (Process& process : state.processes)
    for (Thread& thread : process.threads) {
      const Wait& wait = info_of(thread).wait;
      if (wait.what == For::Nothing || !wait.deadline) continue;
      if (*wait.deadline <= now)
        wake(state, thread);
      else
        next = std::min(next, *wait.deadline);
    }
  return next;
}

bool anyone_waits(const State& state, For what) {
  return std::ranges::any_of(state.processes, [&](const Process& process) {
    return std::ranges::any_of(process.threads,
                               [&](const Thread& thread) { return info_of(thread).wait.what == what; });
  });
}

/// Forgets the threads and processes that are over. The first process stays, to show where it ended.
void sweep(State& state) {
  const uint32_t process_id = info_of(state.process()).id, thread_id = info_of(state.thread()).id;
  std::erase_if(state.processes, [](const Process& process) {
    return info_of(process).is_reaped && info_of(process).id != guest_pid;
  });
  for (Process& process : state.processes)
    if (!info_of(process).status) std::erase_if(process.threads, has_exited);
  state.current_process = find_process(state, process_id) - state.processes.data();
  state.current_thread = find_thread(state.process(), thread_id) - state.process().threads.data();
}

void switch_to(Machine& machine, Place place) {
  State& state = machine.state();
  const bool changes_process = place.process != state.current_process;
  if (changes_process) publish_shared_memory(state);
  if (const std::optional<Slot> reservation = machine.arch().reservation)
    machine.registers().set(*reservation, 0);
  state.current_process = place.process;
  state.current_thread = place.thread;
  sweep(state);
  machine.enter(state);
  if (changes_process) check_stdio_shortcuts(machine);
}

/// Ends the path as the first process did, or else with `otherwise`.
void finish(Machine& machine, const Ending& otherwise) {
  State& state = machine.state();
  const Schedule* schedule = state.components.find<Schedule>();
  const bool has_ended = schedule && schedule->first_ending;
  if (has_ended || has_exited(state.thread())) {
    state.current_process = 0;
    const std::vector<Thread>& threads = state.process().threads;
    state.current_thread = has_ended ? 0 : std::ranges::find_if_not(threads, has_exited) - threads.begin();
    machine.enter(state);
  }
  machine.end(has_ended ? *schedule->first_ending : otherwise);
}

Ending deadlock(const State& state) {
  const char* cause = awaits_outside(state)              ? "it waits for the network, and nothing more comes"
                      : live_threads(state) > 1          ? "every thread waits for another"
                      : anyone_waits(state, For::Signal) ? "it waits for a signal that nothing sends"
                                                         : "it waits for something that nothing does";
  return {Ending::Kind::Stuck, {}, cause};
}

/// No thread can run, so the clock moves on to `next`. Only the host's input takes real time.
void idle(Machine& machine, uint64_t next) {
  constexpr uint64_t millisecond = billion / 1000, longest_look = 20;
  State& state = machine.state();
  uint64_t length = next - nanoseconds(state);
  if (anyone_waits(state, For::HostInput)) {
    length = std::min(length, longest_look * millisecond);
    pollfd input{0, POLLIN, 0};
    if (poll(&input, 1, static_cast<int>(length / millisecond)) != 0) return wake_all(state, For::HostInput);
  } else if (next == never) {
    return finish(machine, deadlock(state));
  }
  state.components.edit<Chance>().slept += length;
  // Idling counts as work, or a timer that wakes nobody would never use up the budget.
  ++state.instructions;
}

/// Short and long slices are about equally likely.
void vary_slice(Machine& machine) {
  State& state = machine.state();
  if (const uint64_t noise = source_noise(machine, Source::Kind::Thread))
    state.components.edit<Schedule>().slice_end =
        state.instructions + 1 + (noise >> 8) % (uint64_t{16} << noise % 12);
}

bool has_lingered(const State& state) {
  const Schedule* schedule = state.components.find<Schedule>();
  return schedule && schedule->last_moment &&
         (nanoseconds(state) > *schedule->last_moment ||
          state.instructions > schedule->last_instruction.value_or(never));
}

} // namespace

Process* find_process(State& state, uint32_t id) {
  for (Process& process : state.processes)
    if (info_of(process).id == id && !info_of(process).is_reaped) return &process;
  return nullptr;
}

Thread* find_thread(Process& process, uint32_t id) {
  for (Thread& thread : process.threads)
    if (info_of(thread).id == id && !has_exited(thread)) return &thread;
  return nullptr;
}

size_t live_threads(const State& state) {
  size_t count = 0;
  for (const Process& process : state.processes)
    count += process.threads.size() - std::ranges::count_if(process.threads, has_exited);
  return count;
}

Result block(Call& call, const Patience& patience) {
  constexpr uint64_t longest_timeout = billion << 30;
  State& state = call.state();
  const uint64_t now = nanoseconds(state);
  const std::optional<SignalAction> action = next_action(state);
  Wait& wait = edit_info(state.thread()).wait;
  if (!wait.is_in_call) {
    wait.since = state.instructions;
    if (patience.timeout && *patience.timeout < longest_timeout) wait.deadline = now + *patience.timeout;
  }
  if (wait.deadline && *wait.deadline <= now) return patience.timed_out;
  if (action && (!patience.restarts || wait.written != 0 || (action->flags & SA_RESTART) == 0)) return -EINTR;
  if (action)
    wait = {};
  else
    wait.what = patience.what, wait.is_in_call = true;
  const uint64_t pc = call.machine.pc();
  call.machine.jump(
      pc - ((pc & call.system.arch.mode_bit()) != 0 ? 2 : call.system.arch.system_calls.instruction_size));
  reschedule(state);
  return std::nullopt;
}

uint64_t time_left(const State& state, uint64_t timeout) {
  const std::optional<uint64_t> deadline = info_of(state.thread()).wait.deadline;
  return deadline ? *deadline - std::min(*deadline, nanoseconds(state)) : timeout;
}

void wake(State& state, Thread& thread) {
  if (!has_exited(thread)) edit_info(thread).wait.what = For::Nothing;
  reschedule(state);
}

void wake_all(State& state, For what) {
  for (Process& process : state.processes)
    for (Thread& thread : process.threads)
      if (info_of(thread).wait.what == what) wake(state, thread);
}

void start_slice(State& state) { state.components.edit<Schedule>().slice_end = state.instructions + slice; }

void end_slice(State& state) {
  if (state.components.find<Schedule>()) state.components.edit<Schedule>().slice_end = 0;
  reschedule(state);
}

void limit_lingering(State& state) {
  constexpr uint64_t ten_minutes = 600 * billion;
  Schedule& schedule = state.components.edit<Schedule>();
  if (!schedule.last_moment) schedule.last_moment = nanoseconds(state) + ten_minutes;
}

void schedule(Machine& machine, const System& system) {
  State& state = machine.state();
  const uint64_t next_timer = fire_timers(state);
  const Schedule* turns = state.components.find<Schedule>();
  if (has_lingered(state)) {
    machine.report({Caveat::Kind::Gap,
                    "the program was cut off, as it went on long after its first process had ended or its "
                    "network had fallen silent",
                    ""});
    return finish(machine, {Ending::Kind::Stuck, {}, "it waits for the network, and nothing more comes"});
  }
  if (!can_run(state.process(), state.thread()) || (turns && state.instructions >= turns->slice_end)) {
    if (can_run(state.process(), state.thread())) wake_all(state, For::HostInput);
    const std::optional<Place> next = next_in_turn(state);
    if (!next) return idle(machine, next_timer);
    if (*next != Place{state.current_process, state.current_thread}) switch_to(machine, *next);
    if (turns) start_slice(state);
  }
  // A call that has waited finishes first.
  if (!info_of(state.thread()).wait.is_in_call && deliver_signal(machine, system)) return;

  if (state.process().threads.size() > 1) vary_slice(machine);
  turns = state.components.find<Schedule>();
  const uint64_t left = std::min(next_timer - nanoseconds(state), low_mask(60));
  state.next_interrupt = turns                 ? turns->slice_end
                         : next_timer == never ? never
                                               : state.instructions + left * instructions_a_nanosecond;
}

bool has_rival_process(const State& state) {
  return std::ranges::any_of(state.processes, [&](const Process& process) {
    return &process != &state.process() && std::ranges::any_of(process.threads, [&](const Thread& thread) {
      return can_run(process, thread) || (!has_exited(thread) && info_of(thread).wait.deadline);
    });
  });
}

void report_race(Machine& machine) {
  if (const Schedule* schedule = machine.state().components.find<Schedule>();
      schedule && schedule->has_forked)
    machine.report({Caveat::Kind::Gap,
                    "the order in which processes run may matter, and only one schedule was tried", "",
                    Caveat::Cause::Chance});
}

} // namespace clew
