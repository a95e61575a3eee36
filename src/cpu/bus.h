#pragma once

#include "cpu/machine.h"

namespace clew {

/// Serves loads and stores that are not of plain memory. The pages that it claims allow neither.
class Bus {
public:
  virtual ~Bus() = default;
  /// The condition that it claims `address`.
  virtual Value claims(Value address) const = 0;
  /// Values have their first byte lowest. Both may throw `MemoryFault`.
  virtual Value load(Machine& machine, uint64_t address, unsigned size) = 0;
  virtual void store(Machine& machine, uint64_t address, Value value) = 0;
  /// `other` has just been forked off `state` over `condition`.
  virtual void on_fork(State& state, State& other, Value condition) = 0;
};

/// The state's component: how often the path has done again what it had done before.
struct Repeats {
  uint64_t retries = 0; ///< of a device that was not ready
  uint64_t rounds = 0;  ///< of a loop that reads input and then looks at it
  auto fields() { return std::tie(retries, rounds); }
};

} // namespace clew
