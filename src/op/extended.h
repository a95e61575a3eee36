#pragma once

#include "op/op.h"

namespace clew {

/// `evaluate` for the Extended operations.
uint64_t evaluate_extended(Operation operation, uint64_t a, uint64_t b, uint64_t c);

} // namespace clew
