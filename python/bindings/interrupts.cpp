#include "bindings/interrupts.h"

#include "bindings/errors.h"

#include <memory>
#include <unistd.h>

namespace clew::python {
namespace {

std::atomic<InterruptScope*> innermost;
struct sigaction pythons_action;

} // namespace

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

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void lower(StopFlag& stop) { std::construct_at(&stop); }

} // namespace clew::python
