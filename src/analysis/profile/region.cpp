#include "analysis/profile/region.h"

#include "base/text.h"
#include "cpu/calling.h"
#include "os/linux/streams.h"

namespace clew::profiling {
namespace {

/// A thread's component, while it is in an outermost call.
struct OpenCall {
  uint64_t return_address = 0, stack_pointer = 0;
  auto fields() { return std::tie(return_address, stack_pointer); }
};

const OpenCall* open_call(const State& state) { return state.thread().components.find<OpenCall>(); }

Value stack_pointer(Machine& machine) { return machine.registers().get(machine.arch().stack_pointer); }

} // namespace

Region::Region(Rig& rig, const Launch& launch, const ProfileOptions& wanted)
    : rig_(rig), function_(wanted.function.empty() ? launch.call : wanted.function),
      has_start_(!launch.start.empty()), most_calls_(wanted.calls) {
  if (!function_.empty())
    rig.places.add(function_, PlaceWatch::Role::Goal, [this](Machine& machine) { at_entry(machine); });
  else if (has_start_)
    rig.places.add(launch.start, PlaceWatch::Role::Goal,
                   [](Machine& machine) { machine.state().components.edit<Account>(); });
  for (const std::string& place : wanted.end_places)
    rig.places.add(place, PlaceWatch::Role::Avoid, [this, &place](Machine& machine) {
      if (rig_.staging.since_start(machine.state()))
        machine.end({Ending::Kind::Avoided, {}, "it has come to the end, " + escaped(place)});
    });
}

std::unique_ptr<State> Region::start(Machine& machine) const {
  std::unique_ptr<State> state = rig_.staging.start(machine);
  // On a terminal, programs flush each line, and compressors refuse to work.
  if (rig_.engine.platform->system()) pipe_outputs(*state);
  if (!is_partial()) state->components.edit<Account>();
  return state;
}

bool Region::counts(const State& state) const {
  return state.current_process == 0 &&
         (function_.empty() ? state.components.find<Account>() != nullptr : open_call(state) != nullptr);
}

void Region::at_entry(Machine& machine) {
  State& state = machine.state();
  if (state.current_process != 0 || !rig_.staging.since_start(state)) return;
  const uint64_t top = machine.concretize(stack_pointer(machine));
  if (const OpenCall* open = open_call(state)) {
    if (top > open->stack_pointer)
      machine.report({Caveat::Kind::Gap, "a call has not returned, so code after it has counted", ""});
    return;
  }
  const OpenCall call{machine.concretize(CallFrame(machine).return_address()), top};
  state.thread().components.edit<OpenCall>() = call;
  ++state.components.edit<Account>().calls;
  watch_exit(call.return_address);
}

void Region::watch_exit(uint64_t address) {
  const std::lock_guard lock(mutex_);
  if (exits_.insert(address).second)
    rig_.hooks.add({address, [this](Machine& machine) { at_exit(machine); }, true});
}

void Region::at_exit(Machine& machine) const {
  State& state = machine.state();
  if (!open_call(state)) return;
  const OpenCall call = *open_call(state);
  // Where a call pushes nothing, its caller has the same stack pointer.
  if (machine.concretize(stack_pointer(machine)) < call.stack_pointer) return;
  state.thread().components.erase<OpenCall>();
  if (most_calls_ != 0 && state.components.find<Account>()->calls >= most_calls_)
    machine.end({Ending::Kind::Avoided, {}, "the last call that counts has returned"});
}

/// A long jump or an exception ends a call where it lands. Only a run-time library does that, and the first
/// time either its code or the landing is new.
void Region::on_new_code(Machine& machine, Arrival arrival) {
  const OpenCall* const open = open_call(machine.state());
  const Value top = stack_pointer(machine);
  if (!open || top.is_symbolic() || top.number() < open->stack_pointer || arrival.from == 0 ||
      arrival.jump == ir::Jump::Call || machine.pc() == open->return_address)
    return;
  const Engine& engine = rig_.engine;
  const Location from = engine.platform->locate(machine.state(), arrival.from);
  const Location to = engine.platform->locate(machine.state(), machine.pc());
  const std::string name = engine.places.function_of(from);
  const bool unwinds = name.find("longjmp") != std::string::npos || name.starts_with("_Unwind_");
  if ((top.number() > open->stack_pointer || (unwinds && machine.arch().calls.link)) &&
      (unwinds
           ? name != engine.places.function_of(to)
           : from.module && to.module && !from.module->is_program && from.module->image != to.module->image))
    watch_exit(machine.pc());
}

} // namespace clew::profiling
