#pragma once

#include "lift/guest.h"

namespace clew::lift::x86 {

/// `Guest::decode` for x86: the instructions that VEX lacks, gets wrong or leaves to its run time.
size_t supplement(Guest& guest, uint64_t address, const uint8_t* code);

} // namespace clew::lift::x86
