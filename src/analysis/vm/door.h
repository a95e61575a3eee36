#pragma once

#include "analysis/vm/job.h"
#include "cpu/machine.h"

namespace clew::vm {

/// Answers the requests of guests/clew/guest.h in Clew's own machine.
class Door {
public:
  /// Throws `UserError`.
  Door(const Launch& launch, const Snapshot& snapshot);

  /// Gives the machine's state the inputs of `launch`, and declares the symbolic ones.
  void begin(Machine& machine, const Launch& launch) const;
  /// The hook.
  void answer(Machine& machine) const;

private:
  uint64_t describe(Machine& machine, uint64_t index, uint64_t address) const;
  uint64_t fetch(Machine& machine, uint64_t index, uint64_t address) const;

  const Snapshot& snapshot_;
  std::vector<Item> host_items_;
};

} // namespace clew::vm
