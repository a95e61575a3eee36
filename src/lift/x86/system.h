// The instructions that mean more in a whole machine than in a process.
#pragma once

#include "lift/x86/instruction.h"

namespace clew::lift::x86 {

/// Returns false, having read nothing more, if the instruction is not one of them.
bool lift_system_instruction(Instruction& in);

} // namespace clew::lift::x86
