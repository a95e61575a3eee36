#pragma once

#include "analysis/vm/job.h"
#include "os/input/inputs.h"

namespace clew::vm {

/// Forks for each length of `chunk`.
uint64_t longest_first(Machine& machine, const Chunk& chunk);
/// The path's next input of that name. A concrete run gets what it was given, which may be less or nothing.
/// Past the limits this ends the path.
std::vector<Value> take_mark(Machine& machine, const std::string& name, uint64_t size);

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
