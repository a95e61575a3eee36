#pragma once

#include "cpu/code_cache.h"
#include "cpu/halt.h"
#include "cpu/interpreter.h"
#include "cpu/jit/jit.h"
#include "cpu/monitor.h"
#include "cpu/steward.h"
#include "memory/tlb.h"

namespace clew {

/// Ends a step at the branch that a state with a `Halt` stands before, or at a device that ends its path.
struct Halted {};

struct Machine::Parts {
  /// What runs at one privilege.
  struct Mode {
    Mode(const MachineSetup& setup, Tlb& tlb) : code(setup.translator, setup.hooks, &tlb) {}
    CodeCache code;
    std::unique_ptr<Jit> jit; ///< made when the first block is hot
  };

  explicit Parts(Machine& machine)
      : user(machine.setup(), tlb), interpreter(machine, tlb), may_compile(machine.setup().jit) {}
  CodeCache& code() const { return mode->code; }
  std::unique_ptr<Jit>& jit() const { return mode->jit; }

  Tlb tlb;
  const AddressSpace* attached = nullptr; ///< to `tlb`; it may no longer exist
  Mode user;
  std::unique_ptr<Mode> privileged; ///< only in a whole machine
  Mode* mode = &user;
  Interpreter interpreter;
  bool may_compile;
  std::unique_ptr<Monitor> monitor;
  bool keeps_terms = false; ///< as the monitor says
  Arrival arrival;
  bool was_new = false; ///< the last site
  /// Set when generated code has just given up, on the block `retreated` if that still exists.
  bool must_interpret = false;
  Translation* retreated = nullptr;
  /// Ends the step. A whole machine has too many of them to throw each one.
  std::optional<MemoryFault> page_fault;
  bool may_halt = false;
  std::optional<Halt::Jump> open_jump; ///< while its condition is being decided
  SolverStats former_solvers;
};

} // namespace clew
