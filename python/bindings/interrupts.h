#pragma once

#include "base/stop.h"

#include <csignal>
#include <functional>
#include <sys/types.h>

namespace clew::python {

/// While it lives on the main thread, Ctrl-C raises the flag as well as reaching Python. It is made
/// with the GIL held, and costs a few system calls. Scopes nest, and Ctrl-C raises the flags of all.
class InterruptScope {
public:
  explicit InterruptScope(StopFlag& stop);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

private:
  static void on_interrupt(int signal);

  StopFlag& stop_;
  InterruptScope* outer_ = nullptr;
  bool listens_ = false;
};

/// Work that Python's exit stops and awaits, since the engine would run on while its static data is
/// destroyed. It is made and ended with the GIL held.
struct Job {
  /// A callback may never return, so the second kind is awaited only for a while.
  enum class Kind : uint8_t { Native, CallsPython };

  Job(StopFlag& flag, Kind of);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  StopFlag& stop;
  Kind kind;
  pid_t process; ///< a child of `fork` has none of its parent's jobs
};

/// Raises `SystemExit` if another thread is ending Python.
void leave_if_exiting();

/// Does `work` without the GIL. Ctrl-C raises the flag, and then `KeyboardInterrupt`. If Python exits while
/// another thread is here, the flag is raised, the work awaited, and that thread gets `SystemExit`.
void without_gil(StopFlag& stop, const std::function<void()>& work);

/// Runs the handlers of signals that have come, which after Ctrl-C raises `KeyboardInterrupt`.
void check_signals();

/// Makes a raised flag serve again. Nothing may be using it.
void lower(StopFlag& stop);

} // namespace clew::python
