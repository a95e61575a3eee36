#pragma once

#include "lift/x86/instruction.h"

namespace clew::lift::x86 {

/// Lifts an instruction with an opcode from 0xd8 to 0xdf. VEX computes these in 64 bits; we keep all 80.
void lift_x87(Instruction& in);

} // namespace clew::lift::x86
