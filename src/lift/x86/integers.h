// The integer instructions that VEX lacks or gets wrong.
#pragma once

#include "lift/x86/instruction.h"

namespace clew::lift::x86 {

/// Returns false, having read nothing more, if the instruction is not one of them.
bool lift_integers(Instruction& in);

} // namespace clew::lift::x86
