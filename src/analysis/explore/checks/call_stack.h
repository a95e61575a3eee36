// A thread's calls from and to the program's own code.
#pragma once

#include "cpu/machine.h"

#include <algorithm>

namespace clew {

struct CallRecord {
  uint64_t stack_pointer = 0; ///< at the callee's first instruction
  uint64_t caller = 0;        ///< the instruction
  uint64_t return_address = 0;
  uint64_t slot = 0; ///< where that is saved; 0 until it is
  bool operator==(const CallRecord&) const = default;
};

/// Where an access finds its pointer: in a register, or in memory at an offset from one.
struct PointerCell {
  enum class Kind : uint8_t { None, Register, Memory };
  Kind kind = Kind::None;
  Slot slot = 0;
  int32_t offset = 0;
  bool operator==(const PointerCell&) const = default;
};

/// What an instruction has last accessed in the current call. It must stay in that variable while it keeps
/// its base, or while its pointer only moves.
struct Cursor {
  uint64_t instruction = 0;
  uint64_t base = 0, start = 0, end = 0;
  uint32_t depth = 0;
  PointerCell cell;    ///< none once anything else has been put there
  uint8_t ordinal = 0; ///< an instruction may access several variables
  bool operator==(const Cursor&) const = default;
};

/// The thread's component.
struct CallStack {
  std::vector<CallRecord> calls;   ///< outermost first
  std::vector<Cursor> cursors;     ///< by depth
  std::vector<uint64_t> receivers; ///< where the running library function is to write
  auto fields() { return std::tie(calls, cursors, receivers); }
  bool merge(const CallStack& other, Value /*guard*/) {
    std::erase_if(cursors, [&](const Cursor& own) { return std::ranges::count(other.cursors, own) == 0; });
    return calls == other.calls && receivers == other.receivers;
  }
};

const CallStack& call_stack(Machine& machine);
inline CallStack& edit_call_stack(Machine& machine) {
  return machine.state().thread().components.edit<CallStack>();
}
/// 0 if it is symbolic.
uint64_t stack_pointer(Machine& machine);

/// The registers are as a call leaves them.
void push_call(Machine& machine, uint64_t caller);
/// Drops the calls that have returned or been unwound, now that the program's code runs at the pc.
void drop_finished_calls(Machine& machine);
void drop_last_call(Machine& machine);
/// The last call's return address is back in the link register, if there is one.
void forget_saved_link(Machine& machine);
/// Whether the program has called the function at the pc itself.
bool is_direct_call(Machine& machine);

using Trace = std::vector<uint64_t>;
/// The pc, and then the innermost callers.
Trace trace_of(Machine& machine);
/// The same with another instruction in place of the pc.
Trace trace_at(Machine& machine, uint64_t instruction);

} // namespace clew
