#pragma once

#include "cpu/jit/values.h"

namespace clew::jit {

/// Emits the IR's pure operations. What has no code of its own here calls `evaluate`.
class Operations {
public:
  Operations(Assembler& code, const Plan& plan, Values& values) : code_(code), plan_(plan), values_(values) {}

  void emit(unsigned place);
  /// Sets the host's flags, and returns the condition under which the one-bit value is 1.
  unsigned test(ir::Ref ref);

private:
  unsigned compare(const ir::Instruction& comparison);
  void copy_signed(const Reg64& to, ir::Ref ref);
  void finish(const Reg64& result, unsigned valid_bits);
  void finish_from_rax(unsigned valid_bits);
  void call_evaluate();

  void arithmetic();
  void shift_by_constant(unsigned amount);
  void shift();
  void high_product();
  void divide();
  void count_zeros();
  void reshape();
  void choose();
  bool float_operation();
  bool lane_operation();

  Assembler& code_;
  const Plan& plan_;
  Values& values_;
  unsigned place_ = 0;
  ir::Instruction at_{};
  int bits_ = 0; ///< 32 or 64: the size of the host's instruction
};

} // namespace clew::jit
