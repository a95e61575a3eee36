// Raising exceptions, and finding and reaching their handlers.
//
// Stand-ins have no frames on the guest's stack. A walk that comes to a return into one goes on from what its
// `Frame` says: its caller, or if it deals with an exception itself, the context in its room.
#pragma once

#include "os/windows/exceptions/context.h"

namespace clew::windows {

/// What a frame's handler returns.
inline constexpr int continue_execution = 0, continue_search = 1;

/// These start the dispatch of what the processor has raised.
void raise_fault(Machine& machine, const Library& library, MemoryFault fault);
void raise_trap(Machine& machine, const Library& library, ir::Jump jump);

/// As if the running stand-in's caller had raised it.
Value raise_exception(Call& call, Call::Word code, Call::Word flags, const Call::Words& parameters);

/// Calls the handlers of the frames inside `frame`, and on 64 bits perhaps its own. The room's `current` is
/// then that frame's context. `record` may be null.
void unwind_to(Call& call, uint64_t frame, uint64_t target_pc, uint64_t record, bool tells_target);
/// Calls a function as if from the frame that `unwind_to` has reached, but without giving up the stack.
inline Value call_from_target(Call& call, uint64_t function, uint64_t argument, uint64_t frame) {
  return call.perform(".from_target", {function, argument, frame});
}

} // namespace clew::windows
