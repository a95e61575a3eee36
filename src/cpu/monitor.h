#pragma once

#include "cpu/interpreter.h"

namespace clew {

/// Sees chosen steps of one machine, which owns it. A machine without one pays nothing for that.
class Monitor {
public:
  virtual ~Monitor() = default;

  /// How many of the block's bytes are to be lifted and interpreted by themselves; 0 to run it as it is.
  virtual size_t admit(const ir::Block& /*block*/) { return 0; }
  /// The block is about to be interpreted. Returns a byte for each of its instructions that says whether
  /// `on_marked` is to see it, or null for none.
  virtual const uint8_t* on_block(const ir::Block& block, Arrival arrival) = 0;
  /// Before that instruction. May end the path, and fork states that have ended.
  virtual void on_marked(unsigned place, const Interpreter& operands) = 0;
  /// Whether the block may now run as generated code, of which it sees only the last departure.
  virtual bool may_compile(const ir::Block& block) = 0;
  /// The registers are as the block has left them, and the pc has not moved yet.
  virtual void on_departure(const Departure& departure) = 0;

  /// A hook or a system call is about to write `size` bytes.
  virtual void on_host_write(Value address, Value size) = 0;
  /// That hook or system call is over. May do what `on_marked` may.
  virtual void after_host() = 0;
  /// Before the kernel gets it.
  virtual void on_fault(MemoryFault fault) = 0;
};

} // namespace clew
