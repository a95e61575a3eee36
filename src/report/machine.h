// What `clew vm snapshot` and `clew vm info` print.
#pragma once

#include "analysis/vm/vm.h"

namespace clew {

std::string to_json(const vm::Description& snapshot);
/// The processes are listed only `in_full`.
std::string to_text(const vm::Description& snapshot, bool in_full = true);

} // namespace clew
