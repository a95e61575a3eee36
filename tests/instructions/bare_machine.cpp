#include "bare_machine.h"

#include <csignal>
#include <stdexcept>

namespace clew::test {
namespace {

void crash(Machine& machine, int signal) { machine.end({Ending::Kind::Crashed, Value(signal, 8)}); }

} // namespace

BareMachine::BareMachine(Translator& translator, bool compiles, const HookTable* hooks)
    : machine_({.translator = translator,
                .kernel = *this,
                .stop = stop_,
                .hooks = hooks,
                .jit = compiles,
                .jit_threshold = 0}) {}

void BareMachine::run_to_end(State& state, uint64_t slice) {
  constexpr uint64_t most_instructions = 1'000'000;
  fault_address_ = 0;
  while (!state.ending) {
    const Pause pause = machine_.run(state, slice);
    machine_.forks().clear();
    if (pause == Pause::Infeasible || state.instructions > most_instructions)
      throw std::logic_error("the guest does not come to an end");
  }
}

void BareMachine::system_call(Machine& machine, ir::Jump) { crash(machine, SIGSYS); }

void BareMachine::trap(Machine& machine, ir::Jump jump) {
  switch (jump) {
  case ir::Jump::Breakpoint: return crash(machine, SIGTRAP);
  case ir::Jump::Illegal: return crash(machine, SIGILL);
  case ir::Jump::Divide: return crash(machine, SIGFPE);
  default: return crash(machine, SIGSEGV);
  }
}

void BareMachine::fault(Machine& machine, MemoryFault fault) {
  fault_address_ = fault.address;
  crash(machine, SIGSEGV);
}

} // namespace clew::test
