// Variables by the names that DWARF gives them, as in `config`, `*request` or `table[2].next->length`. These
// throw `UserError`.
#pragma once

#include "analysis/platform.h"

namespace clew {

/// Where it is now, as the code at the pc names it. May fork.
AddressRange find_variable(const Platform& platform, Machine& machine, std::string_view expression);

/// An input for each of its parts that is not a pointer, as the code at `pc` of the image names it.
std::vector<MemoryInput> symbolic_parts(const Image& image, uint64_t pc, std::string_view expression);

} // namespace clew
