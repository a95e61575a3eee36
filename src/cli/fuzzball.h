// FuzzBALL's spelling of the options of `solve`.
#pragma once

#include "cli/help.h"

#include <optional>

namespace clew {

/// The command line of `solve` for the words after "fuzzball"; nothing if they ask for help. Throws
/// `UserError`.
std::optional<std::vector<std::string>> translate_fuzzball(std::span<const std::string> words);

inline constexpr const char* fuzzball_summary = "Solve, with FuzzBALL's spelling of the options";
CommandHelp fuzzball_help();

} // namespace clew
