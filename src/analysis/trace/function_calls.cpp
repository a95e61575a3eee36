#include "analysis/trace/function_calls.h"

#include "analysis/trace/recorder.h"
#include "cpu/calling.h"

namespace clew::tracing {

FunctionCalls::FunctionCalls(Rig& rig, const std::string& place) : hooks_(rig.hooks) {
  rig.places.add(place, PlaceWatch::Role::Goal, [this](Machine& machine) { at_entry(machine); });
}

void FunctionCalls::at_entry(Machine& machine) {
  if (machine.state().current_process != 0) return;
  const OpenCall call{CallFrame(machine).return_address().number(), stack_pointer_of(machine),
                      thread_number(machine.state())};
  if (open_) {
    // A loop may start with the function's first instruction.
    const bool is_inner =
        call.stack_pointer < open_->stack_pointer ||
        (call.stack_pointer == open_->stack_pointer && machine.arrival().jump != ir::Jump::Call);
    if (call.thread != open_->thread || is_inner) return;
    open_.reset();
    on_end(machine, false);
    if (machine.state().ending) return;
  }
  const uint64_t entry = machine.pc();
  on_begin(machine);
  if (machine.pc() != entry) return;
  open_ = call;
  if (hooked_.insert(call.return_address).second)
    hooks_.add({call.return_address, [this](Machine& returned) { at_return(returned); }, true});
}

void FunctionCalls::at_return(Machine& machine) {
  if (!open_ || machine.pc() != open_->return_address || stack_pointer_of(machine) < open_->stack_pointer ||
      machine.state().current_process != 0 || thread_number(machine.state()) != open_->thread)
    return;
  open_.reset();
  on_end(machine, true);
}

} // namespace clew::tracing
