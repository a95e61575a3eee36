// Calls of C functions, as the architecture's convention has them.
#pragma once

#include "cpu/machine.h"

namespace clew {

/// The running call, at the function's first instruction. What lies on the stack can throw `MemoryFault`.
class CallFrame {
public:
  explicit CallFrame(Machine& machine) : machine_(machine), convention_(machine.arch().calls) {}

  /// Counts from 0, in words.
  Value argument(unsigned index) const;
  /// The 64-bit integer at `index`, which moves past it.
  Value wide_argument(unsigned& index) const;
  void set_argument(unsigned index, Value value) const;
  Value return_address() const;
  /// Returns to the caller. A result of 32 bits is an `int`.
  void finish(Value result) const;

private:
  Value stack_place(unsigned index) const;

  Machine& machine_;
  const CallingConvention& convention_;
};

/// Calls `function`, in a frame below what the thread uses of its stack. Each argument is a word.
void begin_call(Machine& machine, uint64_t function, std::span<const Value> arguments,
                uint64_t return_address);
/// What the function that has just returned gave, as an integer of `width` bits.
Value call_result(Machine& machine, unsigned width);

} // namespace clew
