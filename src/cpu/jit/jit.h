#pragma once

#include "cpu/code_cache.h"
#include "cpu/registers.h"

namespace clew {

class Tape;

/// Turns hot blocks into host code and runs them, for one machine. That code works on numbers only: it
/// retreats to the interpreter at the instruction that would touch a term, fault or trap.
class Jit {
public:
  struct Outcome {
    uint64_t pc;
    ir::Jump jump;
    uint64_t instruction;   ///< the address of the one that jumped
    uint64_t instructions;  ///< how many ran
    Translation* retreated; ///< the block that was given up at `pc`, if any
  };

  /// Null if the host has no back end or refuses executable memory. `tape` may be null.
  static std::unique_ptr<Jit> create(const Arch& arch, CodeCache& code, Tlb& tlb, uint64_t memory_limit,
                                     Tape* tape);
  virtual ~Jit() = default;

  /// Sets `translation.compiled`, unless the block is one for the interpreter alone.
  virtual void compile(Site& site, Translation& translation, AddressSpace& memory, Registers& registers) = 0;
  /// The block's assumptions hold, and it touches no symbolic register.
  virtual Outcome run(Site& site, Translation& translation, Registers& registers, AddressSpace& memory,
                      uint64_t budget) = 0;
  /// Drops all generated code.
  virtual void flush() = 0;
};

} // namespace clew
