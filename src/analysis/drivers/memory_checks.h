#pragma once

#include "analysis/drivers/hardware.h"

namespace clew::drivers {

/// Holds the driver's accesses to what it has allocated, and to its variables.
class MemoryChecks {
public:
  explicit MemoryChecks(Bench& bench) : bench_(bench) {}

  /// The allocation that has `address` in it or in its slack, with its start.
  std::pair<const uint64_t, Allocation>* allocation_at(uint64_t address) const;
  /// Reports the access if it can be wrong, and goes on where it is not. `is_copy` says that its size is an
  /// argument, so that it cannot be a compiler's wide access to several variables.
  void check(Value address, Value size, Access access, bool is_copy = false);

private:
  struct Object {
    uint64_t start = 0, size = 0;
    std::string name;
  };
  std::optional<Object> object_at(uint64_t address, bool with_variables) const;
  std::optional<Object> object_of(Value address, bool is_copy) const;
  void check_bounds(const Object& object, Value address, Value size, Access access);

  Bench& bench_;
};

} // namespace clew::drivers
