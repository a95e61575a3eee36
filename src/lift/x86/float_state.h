// The instructions that move the floating-point units' state to and from memory.
#pragma once

#include "lift/x86/instruction.h"

namespace clew::lift::x86 {

/// An 80-bit number.
struct Extended {
  ir::Expr significand;
  ir::Expr exponent; ///< with the sign
};

Extended load_extended(ir::Expr address);
void store_extended(ir::Expr address, Extended value);

ir::Expr status_word(Guest& guest);
void set_control_word(const Instruction& in, ir::Expr word);
void reset_x87(ir::Builder& builder);

/// fnstenv and fldenv, or `with_registers` fnsave and frstor.
void store_environment(const Instruction& in, ir::Expr address, bool with_registers);
void load_environment(const Instruction& in, ir::Expr address, bool with_registers);

/// fxsave, fxrstor, ldmxcsr or stmxcsr.
void lift_sse_state(Instruction& in);

} // namespace clew::lift::x86
