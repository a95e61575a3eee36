#pragma once

#include "solver/words.h"

namespace clew {

/// The circuit of a floating-point term. An opaque one may give any bits.
Bits float_gates(Words& words, Term term, const Bits& a, const Bits& b, const Bits& c);

/// About how many gates that takes.
uint64_t float_gate_count(Operation operation);

} // namespace clew
