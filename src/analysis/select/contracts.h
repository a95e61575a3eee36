#pragma once

#include "analysis/select/selection.h"

namespace clew {

/// For the C library and its system calls.
const std::vector<CallContract>& built_in_contracts();
/// Such as "ENOMEM".
std::string_view error_name(int error);

} // namespace clew
