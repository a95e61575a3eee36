#pragma once

#include "lift/x86/instruction.h"

namespace clew::lift::x86 {

/// aesenc, aesenclast, aesdec, aesdeclast, aesimc or aeskeygenassist.
void lift_aes(Instruction& in);

} // namespace clew::lift::x86
