#pragma once

#include "analysis/rig.h"

namespace clew::tracing {

/// Tells when the outermost calls of one function begin and end, in the runs of one machine.
class FunctionCalls {
public:
  FunctionCalls(Rig& rig, const std::string& place);

  /// At the first instruction. If this moves the pc, the call has not begun.
  std::function<void(Machine&)> on_begin;
  /// At the return address. After a long jump or an exception, it is at the start of the next call.
  std::function<void(Machine&, bool has_returned)> on_end;

  /// For a new process.
  void reset() { open_.reset(); }

private:
  struct OpenCall {
    uint64_t return_address, stack_pointer;
    uint32_t thread;
  };
  void at_entry(Machine& machine);
  void at_return(Machine& machine);

  HookTable& hooks_;
  std::optional<OpenCall> open_;
  std::set<uint64_t> hooked_;
};

inline uint64_t stack_pointer_of(Machine& machine) {
  return machine.registers().get(machine.arch().stack_pointer).number();
}

} // namespace clew::tracing
