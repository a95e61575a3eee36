#pragma once

#include "lift/x86/instruction.h"

namespace clew::lift::x86 {

/// pcmpistri, pcmpistrm, pcmpestri or pcmpestrm.
void compare_strings(Instruction& in);

} // namespace clew::lift::x86
