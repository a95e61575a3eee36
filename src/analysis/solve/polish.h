#pragma once

#include "cpu/machine.h"

namespace clew {

/// Makes the model's inputs short and printable, as far as that is cheap. That narrows the machine's path.
void polish_inputs(Machine& machine);

std::string without_blank_lines(std::string_view text);
/// "+007 -01" becomes "7 -1". The zeros of "1.05" and "0x0f" stay.
std::string without_leading_zeros(std::string_view text);

} // namespace clew
