#pragma once

#include "cpu/machine.h"

namespace clew {

/// Narrows the machine's path to inputs that are short and printable, as far as that is cheap.
void polish_inputs(Machine& machine);

} // namespace clew
