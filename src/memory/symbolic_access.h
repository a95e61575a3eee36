// Loads and stores through a symbolic address that is known to be one of a few.
#pragma once

#include "memory/address_space.h"

namespace clew {

/// `size` bytes at `address`, which is one of the sorted `places`.
Value read_among(const AddressSpace& memory, std::span<const uint64_t> places, Value address, unsigned size);

/// Makes each of `places` hold `value` if `address` is that place, and otherwise what it held.
void write_among(AddressSpace& memory, std::span<const uint64_t> places, Value address, Value value);

} // namespace clew
