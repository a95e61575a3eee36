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
};

} // namespace clew
