// Results as people read them. Everything here is safe to show on a terminal.
#pragma once

#include "report/json.h"

namespace clew {

std::string to_text(const Solution& solution, const std::optional<SavedAnswer>& saved);
std::string to_text(const Replay& replay);
std::string to_text(const Explanation& explanation);
/// What the called function has left in its output buffers, a line for each.
std::string buffers_text(const Outcome& outcome);
std::string progress_text(const SearchStats& stats);

} // namespace clew
