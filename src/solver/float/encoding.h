#pragma once

#include "solver/float/wire.h"
#include "term/term.h"

namespace clew {

/// A floating-point term that is not opaque, as integer operations on the wires of its operands.
Wire encode_float(Term term, std::span<const Wire> operands);

} // namespace clew
