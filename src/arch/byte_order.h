#pragma once

#include "arch/arch.h"
#include "term/value.h"

namespace clew {

/// Between a number and the little-endian reading of its bytes in the guest's memory, in either direction.
inline Value in_byte_order(const Arch& arch, Value value) {
  return arch.big_endian && value.width() > 8 ? apply(operation(Op::ByteSwap, value.width()), value) : value;
}

} // namespace clew
