#pragma once

#include "cpu/state.h"

namespace clew {

/// Whether a live word holds the addresses of different code in the two: a return address, or a slot that
/// lazy binding has filled in one. Merging them would make a jump symbolic.
bool differ_in_code_pointers(const State& first, const State& second, const Arch& arch);

/// The addresses of the aligned eight bytes that differ. The two have the same mappings.
std::vector<uint64_t> differing_words(const AddressSpace& a, const AddressSpace& b);

} // namespace clew
