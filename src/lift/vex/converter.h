#pragma once

#include "lift/guest.h"
#include "lift/vex/library.h"
#include "lift/vex/wide.h"

#include <vector>

namespace clew::lift {

/// Turns VEX's statements into our IR, one guest instruction at a time. Needs `vex_mutex` from
/// `start_block` to the block's end.
class Converter {
public:
  explicit Converter(Guest& guest) : guest_(guest), builder_(guest.builder) {}

  void start_block() { block_ = nullptr; }
  /// Lifts the instruction at the start of the `size` bytes of `code`. Returns its size, or 0 if VEX
  /// cannot decode it.
  size_t convert(uint64_t address, const uint8_t* code, size_t size);
  /// Ends the block if that instruction can jump.
  void finish_instruction();

private:
  bool seek(uint64_t address);
  void statement(const IRStmt& statement);
  void compare_and_swap(const IRCAS& swap);
  void guarded_load(const IRLoadG& load);
  void guarded_store(const IRStoreG& store);
  void load_or_store_linked(const IRStmt& statement);
  void side_exit(const IRStmt& statement);
  bool only_falls_through() const;

  Wide expression(const IRExpr& expression, unsigned width);
  Wide atom(const IRExpr* atom);
  Wide constant(const IRConst& constant);
  Wide operate(IROp op, std::initializer_list<const IRExpr*> atoms, unsigned width);
  Wide load(ir::Expr address, unsigned width);
  void store(ir::Expr address, const Wide& value);
  ir::Expr guard_of_access(const IRExpr* guard);
  ir::Expr address_if(ir::Expr guard, ir::Expr address);

  Guest& guest_;
  ir::Builder& builder_;
  const IRSB* block_ = nullptr;
  int next_ = 0; ///< the statement to convert
  std::vector<Wide> temporaries_;

  // Of the current instruction:
  uint64_t address_ = 0;
  size_t length_ = 0;
  ir::Expr program_counter_;
  ir::Expr loaded_from_, loaded_;
  bool branches_ = false;
};

} // namespace clew::lift
