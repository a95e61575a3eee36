#pragma once

#include "term/value.h"

#include <optional>
#include <tuple>

namespace clew {

/// The thread's component for a fault at a symbolic address. The machine raises it at one address, which
/// stands for all unless the kernel shows it to the guest.
struct FaultOrigin {
  std::optional<Value> address;
  uint64_t chosen = 0; ///< the address under the model
  uint64_t pc = 0;     ///< at which the fault is raised
  auto fields() { return std::tie(address, chosen, pc); }
};

} // namespace clew
