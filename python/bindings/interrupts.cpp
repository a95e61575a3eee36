#include "bindings/interrupts.h"

#include "bindings/errors.h"
#include "bindings/module.h"

#include <algorithm>
#include <list>
#include <memory>
#include <unistd.h>

namespace clew::python {
namespace {

std::atomic<InterruptScope*> innermost;
struct sigaction pythons_action;

std::list<const Job*> jobs; ///< guarded by the GIL
pid_t exiting_thread = 0;

void end_jobs() {
  constexpr unsigned most_milliseconds = 2000;
  exiting_thread = gettid();
  std::erase_if(jobs, [](const Job* job) { return job->process != getpid(); });
  for (const Job* job : jobs) job->stop.raise(StopCause::Interrupt);
  const auto is_native = [](const Job* job) { return job->kind == Job::Kind::Native; };
  for (unsigned waited = 0; waited < most_milliseconds ? !jobs.empty() : std::ranges::any_of(jobs, is_native);
       ++waited) {
    const nb::gil_scoped_release unlocked;
    usleep(1000);
  }
}

} // namespace

void leave_if_exiting() {
  if (exiting_thread != 0 && exiting_thread != gettid()) fail(PyExc_SystemExit, "Python is exiting");
}

Job::Job(StopFlag& flag, Kind of) : stop(flag), kind(of), process(getpid()) {
  leave_if_exiting();
  jobs.push_back(this);
}

Job::~Job() { jobs.remove(this); }

InterruptScope::InterruptScope(StopFlag& stop) : stop_(stop) {
  if (gettid() != getpid()) return;
  outer_ = innermost;
  if (!outer_) {
    sigaction(SIGINT, nullptr, &pythons_action);
    const auto handler = pythons_action.sa_handler;
    if (handler == SIG_IGN || handler == SIG_DFL || (pythons_action.sa_flags & SA_SIGINFO) != 0) return;
    struct sigaction ours = pythons_action;
    ours.sa_handler = on_interrupt;
    sigaction(SIGINT, &ours, nullptr);
  }
  listens_ = true;
  innermost = this;
}

InterruptScope::~InterruptScope() {
  if (!listens_) return;
  innermost = outer_;
  if (outer_) return;
  struct sigaction replaced {};
  sigaction(SIGINT, &pythons_action, &replaced);
  // A callback may have chosen another action meanwhile.
  if (replaced.sa_handler != on_interrupt) sigaction(SIGINT, &replaced, nullptr);
}

void InterruptScope::on_interrupt(int signal) {
  pythons_action.sa_handler(signal);
  for (const InterruptScope* scope = innermost; scope; scope = scope->outer_)
    scope->stop_.raise(StopCause::Interrupt);
}

void without_gil(StopFlag& stop, const std::function<void()>& work) {
  const Job job(stop, Job::Kind::Native);
  const InterruptScope interrupts(stop);
  std::exception_ptr error;
  try {
    const nb::gil_scoped_release unlocked;
    work();
  } catch (...) {
    error = std::current_exception();
  }
  leave_if_exiting();
  check_signals();
  if (error) std::rethrow_exception(error);
}

void end_jobs_at_exit() { nb::module_::import_("atexit").attr("register")(nb::cpp_function(end_jobs)); }

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void lower(StopFlag& stop) { std::construct_at(&stop); }

} // namespace clew::python
