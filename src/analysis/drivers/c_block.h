#pragma once

#include "analysis/drivers/unit.h"
#include "ir/block.h"

namespace clew::drivers {

/// The statement that leaves a block for `target`, which is a C expression and may be a known number.
using ExitWriter =
    std::function<std::string(ir::Jump jump, const std::string& target, std::optional<uint64_t> known)>;

/// The block as C statements, one on each line. The flags are set only if it `keeps_flags`.
std::string block_as_c(const Unit& unit, const ir::Block& block, bool keeps_flags, const ExitWriter& leave);

} // namespace clew::drivers
