#pragma once

#include "lift/guest.h"

namespace clew::lift::x86 {

/// What one of VEX's pure helpers for x86 returns, at any width. `name` lacks the architecture's prefix.
ir::Expr call_helper(Guest& guest, std::string_view name, std::span<const ir::Expr> arguments);

} // namespace clew::lift::x86
