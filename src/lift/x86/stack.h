// The instructions on the stack that VEX lacks or gets wrong.
#pragma once

#include "lift/x86/instruction.h"

namespace clew::lift::x86 {

/// Returns false, having read nothing more, if the instruction is not one of them.
bool lift_stack_operation(Instruction& in);

void push(const Instruction& in, ir::Expr value);
/// Sets the flags that a process can, and returns all that was popped.
ir::Expr pop_flags(const Instruction& in);

/// eflags, as a word.
ir::Expr flags_register(const Instruction& in);

} // namespace clew::lift::x86
