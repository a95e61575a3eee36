#pragma once

#include "arch/arch.h"

namespace clew {

/// By number; empty where there is no such call.
std::vector<std::string_view> system_call_names(const Arch& arch);

} // namespace clew
