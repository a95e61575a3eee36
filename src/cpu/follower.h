#pragma once

#include "cpu/machine.h"

namespace clew {

/// A machine that has one never forks. It goes where its state's model leads, and adds no condition, so each
/// term still shows all the input that it comes from.
class Follower {
public:
  virtual ~Follower() = default;
  enum class Use : uint8_t {
    Taken,    ///< as the condition of a branch instruction
    NotTaken, ///< the same
    Tested,   ///< as any other condition
    Target,   ///< of a jump
    Number,   ///< that had to be concrete
  };
  /// What happens at the pc depends on the symbolic `value`.
  virtual void on_use(Machine& machine, Value value, Use use) = 0;
  /// `value` is loaded or stored through the symbolic `address`. Returns a term to move in its place, which
  /// is the same in the model.
  virtual Value on_access(Machine& machine, Value address, Value value, Access access) = 0;
};

} // namespace clew
