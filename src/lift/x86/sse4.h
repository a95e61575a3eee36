#pragma once

#include "lift/x86/instruction.h"

namespace clew::lift::x86 {

/// What VEX lacks of SSE4, AES and pclmulqdq: a few instructions in 64-bit code, and most in 32-bit code.
/// False, with nothing read, for any other.
bool lift_sse4(Instruction& in);

} // namespace clew::lift::x86
