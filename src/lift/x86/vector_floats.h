// Floating-point instructions of SSE4 and AVX that VEX lacks or gets wrong.
#pragma once

#include "lift/x86/instruction.h"

namespace clew::lift::x86 {

void compare_floats(Instruction& in);
void multiply_and_add(Instruction& in);
void round_floats(Instruction& in);
void dot_product(Instruction& in);
void convert_from_half(Instruction& in);
void convert_to_half(Instruction& in);

} // namespace clew::lift::x86
