#pragma once

#include "os/launch.h"

namespace clew {

/// The names in the output of nm, in a table that Ghidra has exported as CSV, or in IDA's map. The launch has
/// its program, board and image base. Throws `UserError`.
std::vector<UserSymbol> read_symbols(const std::string& path, const Launch& launch);

} // namespace clew
