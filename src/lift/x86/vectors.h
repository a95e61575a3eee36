// The vector instructions that VEX gets wrong.
#pragma once

#include "lift/x86/instruction.h"

namespace clew::lift::x86 {

/// These return false if VEX is to lift the instruction. They may first add what it would leave out.
bool lift_sse(Instruction& in);
bool lift_avx(Instruction& in);

} // namespace clew::lift::x86
