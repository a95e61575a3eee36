#pragma once

#include "analysis/engine.h"
#include "analysis/solve/solve.h"

namespace clew {

/// A sentence for each goal whose place seems to lie inside an x86 instruction, where no path would come.
std::vector<std::string> describe_misplaced(const Engine& engine, const Goals& goals);

} // namespace clew
