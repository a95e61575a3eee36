#pragma once

#include "cli/option_parts.h"

namespace clew {

/// Adds the commands of `clew`, or of `clew vm` if the launch has a guest. Only the `chosen` one gets its
/// options, since that takes time.
void add_commands(CLI::App& app, std::string_view chosen, Invocation& into);

} // namespace clew
