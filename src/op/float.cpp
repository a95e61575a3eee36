#include "op/evaluate.h"

#include <stdexcept>

namespace clew {

uint64_t evaluate_float(Operation, uint64_t, uint64_t, uint64_t) {
  throw std::logic_error("not a floating-point operation");
}

} // namespace clew
