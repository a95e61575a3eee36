#pragma once

#include "cpu/machine.h"

namespace clew {

/// Makes the model's inputs short and printable, as far as that is cheap. That narrows the machine's path.
void polish_inputs(Machine& machine);

} // namespace clew
