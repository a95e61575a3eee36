#pragma once

#include "cpu/halt.h"
#include "cpu/machine.h"

namespace clew {

/// How execution left a block.
struct Departure {
  Value target;
  ir::Jump jump = ir::Jump::Plain;
  uint64_t instruction = 0; ///< the address of the one that jumped
  /// Whether that instruction was about to change the block itself or watched memory, and has still to run.
  bool rewrites_block = false;
};

/// Executes blocks on numbers, and on terms from the first one that a block meets.
class Interpreter {
public:
  Interpreter(Machine& machine, Tlb& tlb) : machine_(machine), tlb_(tlb) {}

  /// With `settle`, each symbolic value that is read is simplified in full and stored back, in the hope
  /// that generated code can take over. Throws `MemoryFault`, with the pc at the instruction.
  Departure run(const ir::Block& block, bool settle);
  /// Whether it is taken. A fork goes on at the other target.
  bool decide_jump(const Halt::Jump& jump);
  /// What an instruction of the running block has given.
  Value value(ir::Ref ref) const;

private:
  /// How far into the block execution is.
  struct Progress {
    unsigned place = 0;
    unsigned mark = 0;    ///< the place of the last Mark
    unsigned started = 0; ///< guest instructions
  };

  template <bool Symbolic, bool Monitored>
  Departure run_from(Progress progress);

  void define(unsigned place, Value result);
  void publish(Progress progress);
  Departure depart(Progress progress, Value target, ir::Jump jump);
  Value refreshed(Value read) const;

  void apply_to_terms(Progress progress);
  Value get_term(Slot slot);
  Value load(Progress progress, Value address);
  bool store(Progress progress, Value address, Value stored);
  bool takes_exit(Progress progress);

  Machine& machine_;
  Tlb& tlb_;
  const ir::Block* block_ = nullptr;
  const uint8_t* marks_ = nullptr; ///< the monitor's
  bool settle_ = false;
  uint64_t instructions_before_ = 0;
  /// Each instruction's result: a number, or a term where `is_term_` says so.
  std::array<uint64_t, ir::max_instructions> results_;
  std::array<bool, ir::max_instructions> is_term_;
};

} // namespace clew
