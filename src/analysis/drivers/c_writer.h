#pragma once

#include "analysis/drivers/unit.h"
#include "ir/block.h"

namespace clew::drivers {

using BlockSet = std::unordered_set<const ir::Block*>;

/// A C function for each of the unit's that has run, made of `blocks`. It needs guests/host.h.
std::string as_c(const Unit& unit, const BlockSet& blocks);

} // namespace clew::drivers
