#pragma once

#include "cpu/interpreter.h"

namespace clew {

/// A symbolic condition that the running state has just decided.
struct Decision {
  Value condition;
  bool outcome = false;
  std::optional<Halt::Jump> jump; ///< if it is that of a jump, whose instruction has had its other effects

  Value taken() const { return outcome ? condition : ~condition; }
};

/// Where the block goes if it does not leave at `place`, provided that it does nothing else.
std::optional<uint64_t> plain_continuation(const ir::Block& block, unsigned place);

/// Sees chosen steps of one machine, which owns it. A machine without one pays nothing for that.
class Monitor {
public:
  virtual ~Monitor() = default;

  /// How many of the block's bytes are to be lifted and interpreted by themselves; 0 to run it as it is.
  virtual size_t admit(const ir::Block& /*block*/) { return 0; }
  /// The block is about to be interpreted. Returns a byte for each of its instructions that says whether
  /// `on_marked` is to see it, or null for none. May change the state, or end the path.
  virtual const uint8_t* on_block(const ir::Block& /*block*/, Arrival /*arrival*/) { return nullptr; }
  /// Before that instruction. May end the path, and fork states that have ended.
  virtual void on_marked(unsigned /*place*/, const Interpreter& /*operands*/) {}
  /// Whether the block may now run as generated code, of which it sees only the last departure.
  virtual bool may_compile(const ir::Block& /*block*/) { return true; }
  /// The registers are as the block has left them, and the pc has not moved yet.
  virtual void on_departure(const Departure& /*departure*/) {}

  /// `other` has been forked off for the other outcome, and the path has neither yet. Further states go to
  /// the front of `Machine::forks`.
  virtual void on_fork(const Decision& /*decision*/, State& /*other*/) {}
  /// The path allows only this outcome.
  virtual void on_forced(const Decision& /*decision*/) {}

  /// Before the kernel gets it. May change the state, or end the path.
  virtual void on_system_call() {}

  /// A hook or a system call is about to write `size` bytes.
  virtual void on_host_write(Value /*address*/, Value /*size*/) {}
  /// That hook or system call is over. May do what `on_marked` may.
  virtual void after_host() {}
  /// Before the kernel gets it.
  virtual void on_fault(MemoryFault /*fault*/) {}

  /// In place of the setup's, so that each worker has its own.
  virtual Tape* own_tape() { return nullptr; }

  /// Whether it takes conditions back, so that what a path pins must stay a term, and a path may hold
  /// conditions on variables that it has not made yet.
  bool keeps_terms = false;
};

} // namespace clew
