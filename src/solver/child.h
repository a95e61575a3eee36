// Running the program that the user has named as a solver. No shell is involved.
#pragma once

#include "base/stop.h"

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace clew {

/// Splits at blanks outside quotes, up to a word that starts with #. Nothing if a quote is not closed.
std::optional<std::vector<std::string>> split_words(std::string_view line);
/// The same. Throws `UserError` unless the first word names a program.
std::vector<std::string> parse_command(const std::string& command);

/// Gives the program `input`, and returns its standard output, or its standard error if that is all it wrote.
/// Nothing if it had to be killed, when `stop` was raised or `patience` ran out.
std::optional<std::string> run_child(const std::vector<std::string>& words, const std::string& input,
                                     std::chrono::milliseconds patience, const StopFlag& stop);

} // namespace clew
