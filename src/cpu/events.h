// How the layers above take part in execution. Every worker calls the same objects, so what they
// remember about a path belongs in a component, and anything else needs a lock.
#pragma once

#include "ir/block.h"
#include "memory/page.h"
#include "term/value.h"

#include <string>

namespace clew {

class Machine;

/// A bad access by the guest. Thrown by `Machine::load` and `store`; the machine hands one that nobody
/// catches to the kernel.
struct MemoryFault {
  uint64_t address;
  Access access;
};

/// The operating system under the guest.
class Kernel {
public:
  virtual ~Kernel() = default;
  /// The pc is already past the instruction. `jump` is SystemCall, ForeignSystemCall or System.
  virtual void system_call(Machine& machine, ir::Jump jump) = 0;
  /// `jump` is Breakpoint, Illegal, Protection or Divide. Must end the path or move the pc, as must `fault`.
  virtual void trap(Machine& machine, ir::Jump jump) = 0;
  virtual void fault(Machine& machine, MemoryFault fault) = 0;
  /// Between two instructions, once `State::next_interrupt` is due. It may make another thread the current
  /// one, and must then enter the state again.
  virtual void interrupt(Machine& /*machine*/) {}
  /// The time stamp counter.
  virtual uint64_t ticks(Machine& machine) = 0;
  /// With paging, these serve the physical addresses that have no RAM.
  virtual Value load_device(Machine& /*machine*/, uint64_t /*physical*/, unsigned size) {
    return {0, 8 * size};
  }
  virtual void store_device(Machine& /*machine*/, uint64_t /*physical*/, Value /*value*/) {}
};

/// Something that a verdict rests on.
struct Caveat {
  enum class Kind : uint8_t {
    Assumption, ///< is listed with the verdict
    Gap,        ///< may have hidden a path, so it also turns `unreachable` into `unknown`
  };
  Kind kind;
  std::string what;   ///< guest text in it is already escaped
  std::string advice; ///< what the user can try, for a gap
  enum class Cause : uint8_t {
    Other,
    Shortcut, ///< a search without summaries would not have the gap
    Chance,   ///< one seed or one schedule stands for all
  };
  Cause cause = Cause::Other;
};

/// How execution came to the pc.
struct Arrival {
  ir::Jump jump = ir::Jump::Plain;
  uint64_t from = 0; ///< the instruction that jumped, if that is known
};

class Observer {
public:
  virtual ~Observer() = default;
  /// This machine is about to run the code at the pc for the first time, or comes to it from such code.
  /// A hook that is added now takes effect at once. Must not fork.
  virtual void on_new_code(Machine& /*machine*/, Arrival /*arrival*/) {}
  /// The guest has written the first `count` of `bytes` to standard output (1), error (2) or its network peer
  /// (3). It is told last of all that the write does, and may end the path.
  virtual void on_output(Machine& /*machine*/, int /*stream*/, std::span<const Value> /*bytes*/,
                         Value /*count*/) {}
  /// The block at the pc reads the exception flags of floats. Returns whether it matters there; if it does
  /// to nobody, the block may be compiled, and then runs unannounced.
  virtual bool on_float_flags(Machine& /*machine*/, bool /*are_stale*/) { return false; }
  /// Whether a fault in a forked copy of the program is to end the path, as one in its first process does.
  virtual bool seeks_crashes_of_children() const { return false; }
  virtual void on_caveat(Machine& /*machine*/, const Caveat& /*caveat*/) {}
};

} // namespace clew
