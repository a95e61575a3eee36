// FuzzBALL's spelling of the options of `solve`.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace clew {

/// The command line of `solve` for the words after "fuzzball"; nothing if they ask for help. Throws
/// `UserError`.
std::optional<std::vector<std::string>> translate_fuzzball(std::span<const std::string> words);
std::string fuzzball_help();

} // namespace clew
