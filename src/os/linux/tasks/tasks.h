// Threads and processes. One thread runs at a time, until it waits or its slice of instructions is used up.
#pragma once

#include "os/linux/call.h"

namespace clew {

inline constexpr uint64_t billion = 1'000'000'000;
/// The process that adopts orphans.
inline constexpr uint32_t init_pid = 1;

/// What threads wait on: an address of one process, or a place in memory that processes share.
struct FutexKey {
  uint32_t process = 0, shared_object = 0;
  uint64_t place = 0;
  bool operator==(const FutexKey&) const = default;
};

/// Why a thread does not run. One that is woken makes its system call again, which may wait again.
struct Wait {
  enum class For : uint8_t { Nothing, Signal, Futex, Descriptor, HostInput, Child, Exited };
  For what = For::Nothing;
  bool is_in_call = false; ///< whether the pc is at a call that has waited
  std::optional<uint64_t> deadline;
  uint64_t written = 0; ///< by the call's earlier tries
  FutexKey futex;
  uint32_t futex_bits = 0;
  uint64_t since = 0;     ///< in instructions
  bool was_woken = false; ///< by a futex's waker
  auto fields() { return std::tie(what, is_in_call, deadline, written, futex, futex_bits, since, was_woken); }
};

/// The thread's component.
struct ThreadInfo {
  uint32_t id = guest_pid;
  uint64_t exit_word = 0; ///< is cleared and woken when the thread exits
  uint64_t robust_list = 0;
  Wait wait;
  auto fields() { return std::tie(id, exit_word, robust_list, wait); }
};

/// The state's component, once there is a second thread or process.
struct Schedule {
  uint32_t last_id = guest_pid;
  uint64_t slice_end = 0; ///< in instructions
  bool has_forked = false;
  /// How the first process ended, while others live on.
  std::optional<Ending> first_ending;
  /// Once all that is left may be a daemon's idle loop: the time and instruction at which the path is cut
  /// off.
  std::optional<uint64_t> last_moment, last_instruction;
  auto fields() {
    return std::tie(last_id, slice_end, has_forked, first_ending, last_moment, last_instruction);
  }
};

inline const ThreadInfo& info_of(const Thread& thread) { return *thread.components.find<ThreadInfo>(); }
inline ThreadInfo& edit_info(Thread& thread) { return thread.components.edit<ThreadInfo>(); }
inline const ProcessInfo& info_of(const Process& process) { return *process.components.find<ProcessInfo>(); }
inline ProcessInfo& edit_info(Process& process) { return process.components.edit<ProcessInfo>(); }
inline bool has_exited(const Thread& thread) { return info_of(thread).wait.what == Wait::For::Exited; }

/// Null if there is none, or it has been waited for.
Process* find_process(State& state, uint32_t id);
Thread* find_thread(Process& process, uint32_t id);
size_t live_threads(const State& state);

/// How a call that cannot finish yet waits.
struct Patience {
  Wait::For what;
  std::optional<uint64_t> timeout; ///< in nanoseconds; only that of the first try counts
  int timed_out = 0;               ///< the call's result then
  bool restarts = false;           ///< whether SA_RESTART applies to it
};
/// Gives nothing if the call will be made again; or else `timed_out`, or -EINTR.
Result block(Call& call, const Patience& patience);
/// Until the deadline of a call that has waited; or else `timeout`.
uint64_t time_left(const State& state, uint64_t timeout);
void wake(State& state, Thread& thread);
void wake_all(State& state, Wait::For what);
/// Wakes up to `most` of the threads that wait on the word, and returns how many.
int wake_futex(State& state, uint64_t address, int most);

/// Fires timers, chooses the thread that runs next, and gives it its signals.
void schedule(Machine& machine, const System& system);
inline void reschedule(State& state) { state.next_interrupt = 0; }
void start_slice(State& state);
void end_slice(State& state);
/// From now on, the path has only a limited time to run.
void limit_lingering(State& state);

/// Ends every thread of the running process. The path ends with the first process, once the others are done.
void end_process(Machine& machine, const System& system, Ending ending);
void keep_only_current_thread(State& state);
/// Gives the parent of a `vfork` its memory back.
void release_parent(State& state);

/// Whether another process could be running just now on a real machine.
bool has_rival_process(const State& state);
/// Reports that the order in which processes run may matter, if there has been a second one.
void report_race(Machine& machine);

/// A `timespec` or `timeval`, in nanoseconds. Nothing if it is out of range.
std::optional<uint64_t> load_time(const Call& call, uint64_t address, bool in_microseconds = false);
Record time_record(const Call& call, uint64_t time, bool in_microseconds = false);
/// How long it is until `clock` shows `time`.
uint64_t time_until(const Call& call, int clock, uint64_t time);

} // namespace clew
