#pragma once

#include "cpu/machine.h"
#include "os/linux/modules.h"

#include <map>

namespace clew::libc {

/// A summary of the x86 routine that binds an import at its first call. That takes about 700 instructions,
/// which each path would run again for a function that is first called after a fork.
class LazyBinding {
public:
  /// Whether the machine has just come to that routine, given that it is in the dynamic loader.
  static bool is_entered(Machine& machine, Arrival arrival);

  /// Only the modules that every path has are bound: those that the program starts with.
  explicit LazyBinding(std::vector<Module> modules) : modules_(std::move(modules)) {}
  /// At the routine's first instruction.
  void run(Machine& machine);

private:
  struct Binding {
    uint64_t slot, function;
  };
  /// The link map and the number of the relocation, which the caller has pushed.
  using Import = std::pair<uint64_t, uint64_t>;

  std::optional<Binding> try_binding(Machine& machine, uint64_t stack_pointer) const;
  bool is_lasting(uint64_t address) const;

  std::vector<Module> modules_;
  std::mutex mutex_;
  std::map<Import, std::optional<Binding>> bindings_;
};

} // namespace clew::libc
