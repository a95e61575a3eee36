#include "analysis/explore/checks/call_stack.h"

namespace clew {
namespace {

template <class Finished>
void drop(CallStack& stack, Finished&& is_finished) {
  while (!stack.calls.empty() && is_finished(stack.calls.back())) stack.calls.pop_back();
  while (!stack.cursors.empty() && stack.cursors.back().depth > stack.calls.size()) stack.cursors.pop_back();
}

} // namespace

const CallStack& call_stack(Machine& machine) {
  static const CallStack none;
  const CallStack* stack = machine.state().thread().components.find<CallStack>();
  return stack ? *stack : none;
}

uint64_t stack_pointer(Machine& machine) {
  const Value top = machine.registers().get(machine.arch().stack_pointer);
  return top.is_concrete() ? top.number() : 0;
}

void push_call(Machine& machine, uint64_t caller) {
  const uint64_t top = stack_pointer(machine);
  if (top == 0) return;
  const std::optional<Slot> link = machine.arch().calls.link;
  const Value back =
      link ? machine.registers().get(*link) : machine.memory().read(top, machine.arch().word_bytes());
  CallStack& stack = edit_call_stack(machine);
  // A stub of the linker's passes a call on with another.
  if (!stack.calls.empty() && stack.calls.back().stack_pointer == top && stack.calls.back().slot == 0) return;
  drop(stack, [&](const CallRecord& call) { return call.stack_pointer <= top; });
  stack.calls.push_back({top, caller, back.is_concrete() ? back.number() : 0, link ? 0 : top});
  const std::vector<Slot>& scratch = machine.arch().calls.scratch;
  for (Cursor& cursor : stack.cursors)
    if (cursor.depth + 1 == stack.calls.size() && std::ranges::count(scratch, cursor.cell.slot) != 0)
      cursor.cell = {};
}

void drop_finished_calls(Machine& machine) {
  const CallStack& stack = call_stack(machine);
  const uint64_t top = stack_pointer(machine), pc = machine.pc();
  const auto is_finished = [&](const CallRecord& call) {
    return call.stack_pointer < top || (call.stack_pointer == top && call.return_address == pc);
  };
  if (stack.receivers.empty() && (stack.calls.empty() || !is_finished(stack.calls.back()))) return;
  CallStack& edited = edit_call_stack(machine);
  edited.receivers.clear();
  drop(edited, is_finished);
}

void drop_last_call(Machine& machine) {
  CallStack& stack = edit_call_stack(machine);
  stack.calls.pop_back();
  drop(stack, [](const CallRecord&) { return false; });
}

void forget_saved_link(Machine& machine) {
  const std::vector<CallRecord>& calls = call_stack(machine).calls;
  if (machine.arch().calls.link && !calls.empty() && calls.back().slot != 0)
    edit_call_stack(machine).calls.back().slot = 0;
}

bool is_direct_call(Machine& machine) {
  const std::vector<CallRecord>& calls = call_stack(machine).calls;
  return !calls.empty() && calls.back().stack_pointer == stack_pointer(machine);
}

Trace trace_of(Machine& machine) { return trace_at(machine, machine.pc()); }

Trace trace_at(Machine& machine, uint64_t instruction) {
  constexpr size_t deepest = 32;
  const std::vector<CallRecord>& calls = call_stack(machine).calls;
  Trace trace = {instruction};
  for (auto call = calls.rbegin(); call != calls.rend() && trace.size() < deepest; ++call)
    trace.push_back(call->caller);
  return trace;
}

} // namespace clew
